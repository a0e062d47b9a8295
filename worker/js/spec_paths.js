// `spec.paths`: plain objects with every light member. A heavy member is expanded when it is first read.

import { define, defineProperty } from "./builtins.js";
import { ops } from "./ops.js";

/**
 * Gives `object` a member that is computed when it is first read.
 * @param {object} object
 * @param {string} name
 * @param {() => unknown} compute
 */
export function defineLazy(object, name, compute) {
  /** @type {unknown} */
  let value;
  const descriptor = {
    __proto__: null,
    enumerable: true,
    configurable: true,
    get: () => (value ??= compute()),
    /** @param {unknown} replacement */
    set(replacement) {
      define(this, name, replacement);
    },
  };
  defineProperty(object, name, descriptor);
}

export function loadPaths() {
  const { paths, lazy } = ops.op_spec_paths();
  for (let index = 0; index < lazy.length; index++) {
    const row = lazy[index];
    const operation = paths[row[0]][row[1]];
    for (let at = 2; at < row.length; at++) defineLazy(operation, row[at], () => ops.op_spec_member(index, row[at]));
  }
  return paths;
}

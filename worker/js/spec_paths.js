// `spec.paths`: a path's operations are made when it is first read, as plain objects with every light member. So no
// field is dearer to scan than another. A heavy member is expanded when it is itself first read.

import { bareArray, bareTable, define, defineProperty, push } from "./builtins.js";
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
  const listed = ops.op_spec_paths();
  const paths = {};
  /** @type {Record<string, number[]>} */
  const indexes = bareTable();
  for (let index = 0; index < listed.length; index++) push((indexes[listed[index]] ??= bareArray()), index);
  for (const path in indexes) defineLazy(paths, path, () => loadOperations(indexes[path]));
  return paths;
}

/** @param {number[]} indexes */
function loadOperations(indexes) {
  const byMethod = {};
  for (let position = 0; position < indexes.length; position++) {
    const index = indexes[position];
    const head = ops.op_spec_head(index);
    define(byMethod, head[0], head[1]);
    for (let at = 2; at < head.length; at++) {
      const name = /** @type {string} */ (head[at]);
      defineLazy(head[1], name, () => ops.op_spec_member(index, name));
    }
  }
  return byMethod;
}

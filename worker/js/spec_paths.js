// `spec.paths`: each operation is a plain object with every light member, so no field is dearer to scan than another.
// A heavy member is expanded when it is first read.

import { ObjectPrototype, TypeError, bareTable, create, define, defineProperty, setPrototypeOf } from "./builtins.js";
import { ops } from "./ops.js";

/** An operation's number among the contracts. As a hidden member, it is also found through a proxy or an heir. */
const INDEX = Symbol("index");

/** @type {Record<string, unknown>} For the latest listing, by an operation's index and a member's name. */
let expanded = bareTable();
/**
 * By a member's name. Operations that share their getters share their layout in V8, which makes them far cheaper.
 * @type {Record<string, PropertyDescriptor>}
 */
const heavyMembers = bareTable();

/**
 * A member that `get` computes, until it is set.
 * @param {string} name
 * @param {(this: any) => unknown} get
 */
export function computedMember(name, get) {
  return {
    __proto__: null,
    enumerable: true,
    configurable: true,
    get,
    /** @param {unknown} replacement */
    set(replacement) {
      define(this, name, replacement);
    },
  };
}

/** @param {string} name */
function heavyMember(name) {
  return computedMember(name, function () {
    if (this[INDEX] === undefined) throw new TypeError(`Copy an operation's \`${name}\` by its value, as {...operation} does.`);
    return (expanded[`${this[INDEX]} ${name}`] ??= ops.op_spec_member(this[INDEX], name));
  });
}

export function loadPaths() {
  const heads = ops.op_spec_heads();
  expanded = bareTable();
  /** @type {Record<string, object>} Without a prototype, V8 makes no new layout for each key. */
  const paths = create(null);
  for (let index = 0; index < heads.length; index++) {
    const head = heads[index];
    const { 0: path, 1: method, 2: operation } = head;
    define(operation, INDEX, index, false);
    for (let at = 3; at < head.length; at++) {
      const name = /** @type {string} */ (head[at]);
      defineProperty(operation, name, (heavyMembers[name] ??= heavyMember(name)));
    }
    define((paths[path] ??= {}), method, operation);
  }
  return setPrototypeOf(paths, ObjectPrototype);
}

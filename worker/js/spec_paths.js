// `spec.paths`: plain-looking objects that read their contract only as far as the program does.
//
// An operation starts as an empty proxy that knows its id and summary. Any other use fills in its
// light members and takes the traps away. The heavy ones then expand when they are first read.

import {
  ObjectPrototype, Proxy, SafeWeakMap, define, defineProperty, getPrototypeOf, isArray, isObject, keys,
  setPrototypeOf,
} from "./builtins.js";
import { ops } from "./ops.js";

const { get: reflectGet } = Reflect;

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

/** The traps of an operation that is not filled in yet. */
class LazyOperationHandler {
  #row;

  /** @param {IndexRow} row */
  constructor(row) {
    this.#row = row;
  }

  /**
   * @param {object} target
   * @param {PropertyKey} key
   * @param {unknown} receiver
   */
  get(target, key, receiver) {
    const column = key === "summary" ? 5 : key === "operationId" ? 4 : key === "api" ? 3 : 0;
    return column === 0 ? reflectGet(this.#fill(target), key, receiver) : (this.#row[column] ?? undefined);
  }

  /** @param {object} target */
  #fill(target) {
    const index = this.#row[0];
    const { head, lazy } = ops.op_spec_head(index);
    const names = keys(head);
    for (let at = 0, nextLazy = 0; at < names.length; at++) {
      const name = names[at];
      if (nextLazy < lazy.length && name === lazy[nextLazy]) {
        nextLazy++;
        defineLazy(target, name, () => ops.op_spec_member(index, name));
      } else define(target, name, head[name]);
    }
    setPrototypeOf(this, null);
    return target;
  }

  static {
    setPrototypeOf(this.prototype, null);
    const traps = [
      "defineProperty",
      "deleteProperty",
      "getOwnPropertyDescriptor",
      "has",
      "ownKeys",
      "preventExtensions",
    ];
    for (const trap of traps) {
      const forward = reflectGet(Reflect, trap);
      /** @type {(this: LazyOperationHandler, target: object, key: unknown, descriptor: unknown) => unknown} */
      const fillAndForward = function (target, key, descriptor) {
        return forward(this.#fill(target), key, descriptor);
      };
      define(this.prototype, trap, fillAndForward);
    }
  }
}

export function loadPaths() {
  const rows = ops.op_spec_index();
  /** @type {Record<string, Record<string, object>>} */
  const paths = setPrototypeOf({}, null);
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    (paths[row[1]] ??= {})[row[2]] = new Proxy({}, new LazyOperationHandler(row));
  }
  return setPrototypeOf(paths, ObjectPrototype);
}

/**
 * A copy of plain objects and arrays in which operations are no longer proxies, which V8 can't clone.
 * @param {unknown} value
 * @param {WeakMap<object, object>} copies
 */
export function withoutProxies(value, copies = new SafeWeakMap()) {
  if (!isObject(value) || !(isArray(value) || getPrototypeOf(value) === ObjectPrototype)) return value;
  let copy = copies.get(value);
  if (copy) return copy;
  copies.set(value, (copy = isArray(value) ? [] : {}));
  const names = keys(value);
  for (let at = 0; at < names.length; at++)
    define(copy, names[at], withoutProxies(reflectGet(value, names[at]), copies));
  return copy;
}

// `structuredClone`. Unlike the web's, it also copies a proxy of a plain object or array, as release 0.1.0 did.

import { webGlobals } from "ext:scapi_web/globals.js";
import { ObjectPrototype, SafeWeakMap, define, getPrototypeOf, isArray, isObject, keys } from "./builtins.js";

const { get: reflectGet } = Reflect;

/** @param {unknown} value */
export function structuredClone(value) {
  try {
    return webGlobals.structuredClone(value);
  } catch {
    return webGlobals.structuredClone(withoutProxies(value));
  }
}

/**
 * @param {unknown} value
 * @param {WeakMap<object, object>} copies
 */
function withoutProxies(value, copies = new SafeWeakMap()) {
  if (!isObject(value) || !(isArray(value) || getPrototypeOf(value) === ObjectPrototype)) return value;
  let copy = copies.get(value);
  if (copy) return copy;
  copies.set(value, (copy = isArray(value) ? [] : {}));
  const names = keys(value);
  for (let at = 0; at < names.length; at++)
    define(copy, names[at], withoutProxies(reflectGet(value, names[at]), copies));
  return copy;
}

// What the globals that handle bytes have in common.

import { op_is_any_array_buffer } from "ext:core/ops";
import {
  Error, TypeError, Uint8Array, dataViewGetters, defineProperty, isView, typedArrayGetters, typedArrayName,
} from "./builtins.js";

/**
 * The memory behind a buffer or a view, not a copy.
 * @param {unknown} source
 * @returns {Uint8Array}
 */
export function bytesOf(source) {
  if (op_is_any_array_buffer(source)) return new Uint8Array(source);
  if (!isView(source)) throw new TypeError("Expected bytes: an ArrayBuffer, a typed array or a DataView.");
  const { buffer, byteOffset, byteLength } = typedArrayName(source) ? typedArrayGetters : dataViewGetters;
  return new Uint8Array(buffer(source), byteOffset(source), byteLength(source));
}

/**
 * Stands in for a `DOMException`.
 * @param {string} name
 * @param {string} message
 */
export function namedError(name, message) {
  const descriptor = { __proto__: null, value: name, writable: true, configurable: true };
  return defineProperty(new Error(message), "name", descriptor);
}

// The part of Node's `Buffer` that converts between text and bytes.

import { op_is_any_array_buffer, op_web_bytes_from_text, op_web_text_from_bytes } from "ext:core/ops";
import {
  TypeError, Uint8Array, indexOf, isArray, isPrototypeOf, isView, lastIndexOf, max, min, push, setBytes, toLowerCase,
} from "./builtins.js";
import { bytesOf } from "./bytes.js";

/** @type {Record<string, WebEncoding | undefined>} */
const ENCODINGS = Object.assign(Object.create(null), {
  ascii: "ascii",
  base64: "base64",
  base64url: "base64url",
  binary: "latin1",
  hex: "hex",
  latin1: "latin1",
  "ucs-2": "utf16le",
  ucs2: "utf16le",
  "utf-16le": "utf16le",
  "utf-8": "utf8",
  utf16le: "utf16le",
  utf8: "utf8",
});

/** @param {unknown} label */
function encodingOf(label) {
  const encoding = ENCODINGS[toLowerCase(`${label || "utf8"}`)];
  if (encoding === undefined) throw new TypeError(`Unknown encoding: ${label}`);
  return encoding;
}

/**
 * @param {string} text
 * @param {unknown} label
 */
const encode = (text, label) => op_web_bytes_from_text(text, encodingOf(typeof label === "string" && label));

/**
 * A byte, bytes or text that a method was given.
 * @param {unknown} value
 * @param {unknown} encoding
 */
const bytesFrom = (value, encoding) =>
  typeof value === "string" ? new Buffer(value, encoding) : new Buffer(typeof value === "number" ? [value] : value);

/**
 * Searches bytes as text with one character for each.
 * @param {typeof indexOf} search
 * @param {Buffer} buffer
 * @param {any} value
 * @param {any} [offset] Or the encoding.
 * @param {unknown} [encoding]
 */
function find(search, buffer, value, offset, encoding) {
  const wanted = bytesFrom(value, typeof offset === "string" ? offset : encoding);
  const start = typeof offset !== "number" ? undefined : offset < 0 ? buffer.length + offset : offset;
  return search(buffer.toString("latin1"), wanted.toString("latin1"), start);
}

/** @typedef {"fill" | "includes" | "indexOf" | "lastIndexOf" | "slice" | "toString"} Replaced */

/** @type {new (source: any, offset?: number, length?: number) => Omit<Uint8Array, Replaced>} */
const Bytes = Uint8Array;

export class Buffer extends Bytes {
  /**
   * @param {any} source
   * @param {any} [encodingOrOffset]
   * @param {number} [length]
   */
  constructor(source, encodingOrOffset, length) {
    if (typeof source === "string") super(encode(source, encodingOrOffset).buffer);
    else super(source, encodingOrOffset, length);
  }

  /**
   * @param {any} source
   * @param {unknown} [encodingOrOffset]
   * @param {number} [length]
   */
  static from(source, encodingOrOffset, length) {
    if (typeof source === "string" || op_is_any_array_buffer(source)) {
      return new Buffer(source, encodingOrOffset, length);
    }
    if (source?.type === "Buffer" && isArray(source.data)) return new Buffer(source.data);
    if (typeof source === "object" && typeof source?.length === "number") return new Buffer(source);
    throw new TypeError("Buffer.from takes a string, an array or bytes. Pass an object through JSON.stringify.");
  }

  /**
   * @param {number} size
   * @param {any} [fill]
   * @param {string} [encoding]
   */
  static alloc(size, fill, encoding) {
    if (typeof size !== "number") throw new TypeError("The size of a buffer must be a number.");
    return fill === undefined ? new Buffer(size) : new Buffer(size).fill(fill, 0, size, encoding);
  }

  /** @param {number} size */
  static allocUnsafe(size) {
    return Buffer.alloc(size);
  }

  /**
   * @param {unknown} source
   * @param {string} [encoding]
   */
  static byteLength(source, encoding) {
    return (typeof source === "string" ? encode(source, encoding) : bytesOf(source)).length;
  }

  /**
   * @param {unknown[]} parts
   * @param {number} [totalLength]
   */
  static concat(parts, totalLength) {
    let length = 0;
    for (let index = 0; index < parts.length; index++) length += bytesOf(parts[index]).length;
    const joined = new Buffer(max(length, totalLength ?? 0));
    for (let index = 0, offset = 0; index < parts.length; index++) {
      const bytes = bytesOf(parts[index]);
      setBytes(joined, bytes, offset);
      offset += bytes.length;
    }
    return new Buffer(joined.buffer, 0, totalLength);
  }

  /**
   * @param {unknown} first
   * @param {unknown} second
   */
  static compare(first, second) {
    const left = bytesOf(first);
    const right = bytesOf(second);
    for (let index = 0; index < max(left.length, right.length); index++) {
      if (left[index] !== right[index]) return (left[index] ?? -1) < (right[index] ?? -1) ? -1 : 1;
    }
    return 0;
  }

  /** @param {any} value */
  static isBuffer(value) {
    return isView(value) && isPrototypeOf(Buffer.prototype, value);
  }

  /** @param {unknown} label */
  static isEncoding(label) {
    return typeof label === "string" && toLowerCase(label) in ENCODINGS;
  }

  /** @param {unknown} other */
  equals(other) {
    return Buffer.compare(this, other) === 0;
  }

  /**
   * @param {any} value
   * @param {any[]} rest A start and an end, if any, and then an encoding.
   */
  fill(value, ...rest) {
    const encoding = rest[rest.length - 1];
    const pattern = bytesFrom(value ?? 0, encoding);
    const bound = (/** @type {unknown} */ given) => (typeof given === "number" ? given : undefined);
    const part = this.subarray(bound(rest[0]), bound(rest[1]));
    for (let index = 0; index < part.length; index++) part[index] = pattern[index % pattern.length] ?? 0;
    return this;
  }

  /** @type {(value: unknown, offset?: unknown, encoding?: unknown) => boolean} */
  includes(value, offset, encoding) {
    return find(indexOf, this, value, offset, encoding) >= 0;
  }

  /** @type {(value: unknown, offset?: unknown, encoding?: unknown) => number} */
  indexOf(value, offset, encoding) {
    return find(indexOf, this, value, offset, encoding);
  }

  /** @type {(value: unknown, offset?: unknown, encoding?: unknown) => number} */
  lastIndexOf(value, offset, encoding) {
    return find(lastIndexOf, this, value, offset, encoding);
  }

  /**
   * Shares its memory with this buffer, as in Node.
   * @param {number} [start]
   * @param {number} [end]
   */
  slice(start, end) {
    return this.subarray(start, end);
  }

  /**
   * @param {string} [encoding]
   * @param {number} [start]
   * @param {number} [end]
   */
  toString(encoding, start = 0, end = this.length) {
    const first = min(max(start, 0), this.length);
    const length = max(min(end, this.length) - first, 0);
    const bytes = new Uint8Array(this.buffer, this.byteOffset + first, length);
    return op_web_text_from_bytes(bytes, encodingOf(encoding));
  }

  toJSON() {
    /** @type {unknown[]} */
    const data = [];
    for (let index = 0; index < this.length; index++) push(data, this[index]);
    return { type: "Buffer", data };
  }
}

// `TextEncoder`, `TextDecoder`, `atob` and `btoa`.

import {
  op_web_atob, op_web_bytes_from_text, op_web_decoder_name, op_web_decoder_open, op_web_decoder_read,
  op_web_text_from_bytes,
} from "ext:core/ops";
import { RangeError, TypeError, Uint8Array, charCodeAt, min, setBytes, slice } from "./builtins.js";
import { bytesOf, namedError } from "./bytes.js";

export class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  /** @param {unknown} [text] */
  encode(text = "") {
    return op_web_bytes_from_text(`${text}`, "utf8");
  }

  /**
   * @param {unknown} text
   * @param {Uint8Array} target
   */
  encodeInto(text, target) {
    const bytes = op_web_bytes_from_text(slice(`${text}`, 0, target.length + 1), "utf8");
    let written = min(bytes.length, target.length);
    // A character is written whole or not at all.
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    const kept = new Uint8Array(bytes.buffer, 0, written);
    setBytes(target, kept);
    return { read: op_web_text_from_bytes(kept, "utf8").length, written };
  }
}

export class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  /** @type {number | undefined} */
  #stream;

  /**
   * @param {unknown} [label]
   * @param {{ fatal?: unknown, ignoreBOM?: unknown } | null} [options]
   */
  constructor(label = "utf-8", options = null) {
    const encoding = op_web_decoder_name(`${label}`);
    if (encoding === null) throw new RangeError(`The encoding "${label}" is not supported.`);
    this.#encoding = encoding;
    this.#fatal = !!options?.fatal;
    this.#ignoreBOM = !!options?.ignoreBOM;
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /**
   * @param {unknown} [source]
   * @param {{ stream?: unknown } | null} [options]
   */
  decode(source = new Uint8Array(), options = null) {
    const bytes = bytesOf(source);
    const isLast = !options?.stream;
    const stream = this.#stream ?? op_web_decoder_open(this.#encoding, this.#ignoreBOM);
    this.#stream = isLast ? undefined : stream;
    const text = op_web_decoder_read(stream, bytes, this.#fatal, isLast);
    if (text === null) throw new TypeError(`The bytes are not valid ${this.#encoding}.`);
    return text;
  }
}

/** @param {unknown} base64 */
export function atob(base64) {
  const text = op_web_atob(`${base64}`);
  if (text !== null) return text;
  const message = 'atob was given invalid base64. For base64url, use Buffer.from(text, "base64url").';
  throw namedError("InvalidCharacterError", message);
}

/** @param {unknown} latin1 */
export function btoa(latin1) {
  const text = `${latin1}`;
  for (let index = 0; index < text.length; index++) {
    if (charCodeAt(text, index) > 0xff) {
      const message = 'btoa takes Latin-1 only. For any text, use Buffer.from(text).toString("base64").';
      throw namedError("InvalidCharacterError", message);
    }
  }
  return op_web_text_from_bytes(op_web_bytes_from_text(text, "latin1"), "base64");
}

// `URL`.

import { op_web_url_parse, op_web_url_set } from "ext:core/ops";
import { TypeError, slice, stringify } from "./builtins.js";
import { URLSearchParams, attach, queryOf } from "./search_params.js";

/** @type {WebUrlPart[]} */
const PARTS = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

/**
 * @param {unknown} text
 * @param {unknown} base
 */
const tryParse = (text, base) => op_web_url_parse(`${text}`, base === undefined ? null : `${base}`);

/**
 * @param {unknown} text
 * @param {unknown} [base]
 */
function parse(text, base) {
  const parts = tryParse(text, base);
  if (parts === null) throw new TypeError(`Invalid URL: ${stringify(slice(`${text}`, 0, 200))}`);
  return parts;
}

/**
 * The address of a `URL`, and `undefined` for any other object.
 * @type {(value: object) => string | undefined}
 */
export let hrefOf;

export class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;
  /** Whether `#params` has changes that `#parts` lacks. Writing each at once would take quadratic time. */
  #isStale = false;

  static {
    hrefOf = (value) => (#parts in value ? value.#current.href : undefined);
    for (const part of PARTS) {
      Object.defineProperty(this.prototype, part, {
        configurable: true,
        /** @this {URL} */
        get() {
          return this.#current[part];
        },
        /** @this {URL} */
        set(value) {
          this.#set(part, `${value}`);
          if (part === "search") this.#refreshParams();
        },
      });
    }
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  constructor(text, base) {
    this.#parts = parse(text, base);
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  static canParse(text, base) {
    return tryParse(text, base) !== null;
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  static parse(text, base) {
    return tryParse(text, base) && new URL(text, base);
  }

  get #current() {
    if (this.#isStale && this.#params) {
      this.#isStale = false;
      this.#set("search", queryOf(this.#params) ?? "");
    }
    return this.#parts;
  }

  /**
   * @param {WebUrlPart} part
   * @param {string} value
   */
  #set(part, value) {
    this.#parts = op_web_url_set(this.#current.href, part, value) ?? this.#parts;
  }

  #refreshParams() {
    if (this.#params) attach(this.#params, this.#parts.search, () => (this.#isStale = true));
  }

  get href() {
    return this.#current.href;
  }

  set href(text) {
    this.#parts = parse(text);
    this.#isStale = false;
    this.#refreshParams();
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    if (this.#params === undefined) {
      this.#params = new URLSearchParams();
      this.#refreshParams();
    }
    return this.#params;
  }

  toString() {
    return this.#current.href;
  }

  toJSON() {
    return this.#current.href;
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }
}

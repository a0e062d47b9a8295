// `URLSearchParams`.

import { op_web_query_parse, op_web_query_print } from "ext:core/ops";
import { ITERATOR, TypeError, apply, bareArray, keys, push, sort, toWellFormed } from "./builtins.js";

/** @typedef {[name: string, value: string]} Pair */

/** @param {unknown} value */
const textOf = (value) => toWellFormed(`${value}`);

/**
 * Gives `params` the query of its URL, and tells `onChange` of each later change.
 * @type {(params: URLSearchParams, query: string, onChange: () => void) => void}
 */
export let attach;

/**
 * The query of a `URLSearchParams`, and `undefined` for any other object.
 * @type {(value: object) => string | undefined}
 */
export let queryOf;

export class URLSearchParams {
  /** @type {Pair[]} */
  #pairs = bareArray();
  /** @type {(() => void) | undefined} */
  #onChange;

  static {
    attach = (params, query, onChange) => {
      params.#pairs = op_web_query_parse(query);
      params.#onChange = onChange;
    };
    queryOf = (value) => (#pairs in value ? op_web_query_print(value.#pairs) : undefined);
  }

  /** @param {any} [init] */
  constructor(init) {
    if (typeof init !== "object" || init === null) {
      this.#pairs = op_web_query_parse(`${init ?? ""}`);
    } else if (init[ITERATOR] === undefined) {
      const names = keys(init);
      for (let index = 0; index < names.length; index++) this.#add(names[index], init[names[index] ?? ""]);
    } else {
      for (const entry of init) {
        const pair = typeof entry === "object" ? [...entry] : [];
        if (pair.length !== 2) throw new TypeError("Each entry of a query must be a [name, value] pair.");
        this.#add(pair[0], pair[1]);
      }
    }
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  #add(name, value) {
    push(this.#pairs, [textOf(name), textOf(value)]);
  }

  #changed() {
    this.#onChange?.();
  }

  /** @param {(pair: Pair) => boolean} test */
  #filter(test) {
    /** @type {Pair[]} */
    const kept = bareArray();
    for (let index = 0, pair; (pair = this.#pairs[index]); index++) {
      if (test(pair)) push(kept, pair);
    }
    return kept;
  }

  /**
   * Sees the changes that are made on the way, as the standard asks.
   * @template Item
   * @param {(pair: Pair) => Item} pick
   */
  *#each(pick) {
    for (let index = 0, pair; (pair = this.#pairs[index]); index++) yield pick(pair);
  }

  get size() {
    return this.#pairs.length;
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  append(name, value) {
    this.#add(name, value);
    this.#changed();
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  delete(name, value) {
    const matches = matcher(name, value);
    this.#pairs = this.#filter((pair) => !matches(pair));
    this.#changed();
  }

  /** @param {unknown} name */
  get(name) {
    return this.#filter(matcher(name))[0]?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    const pairs = this.#filter(matcher(name));
    /** @type {string[]} */
    const values = [];
    for (let index = 0, pair; (pair = pairs[index]); index++) push(values, pair[1]);
    return values;
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   */
  has(name, value) {
    return this.#filter(matcher(name, value)).length > 0;
  }

  /**
   * @param {unknown} name
   * @param {unknown} value
   */
  set(name, value) {
    const matches = matcher(name);
    const first = this.#filter(matches)[0];
    if (first === undefined) {
      this.#add(name, value);
    } else {
      first[1] = textOf(value);
      this.#pairs = this.#filter((pair) => pair === first || !matches(pair));
    }
    this.#changed();
  }

  sort() {
    sort(this.#pairs, (left, right) => (left[0] < right[0] ? -1 : +(left[0] > right[0])));
    this.#changed();
  }

  /**
   * @param {(value: string, name: string, params: URLSearchParams) => void} visit
   * @param {unknown} [self]
   */
  forEach(visit, self) {
    for (let index = 0, pair; (pair = this.#pairs[index]); index++) apply(visit, self, [pair[1], pair[0], this]);
  }

  keys() {
    return this.#each((pair) => pair[0]);
  }

  values() {
    return this.#each((pair) => pair[1]);
  }

  entries() {
    return this.#each((pair) => [pair[0], pair[1]]);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return op_web_query_print(this.#pairs);
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}

/**
 * @param {unknown} name
 * @param {unknown} [value]
 * @returns {(pair: Pair) => boolean}
 */
function matcher(name, value) {
  const wantedName = textOf(name);
  const wantedValue = value === undefined ? undefined : textOf(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

// Shows one value in the style of Node's `util.inspect`, within fixed bounds.

import {
  op_get_constructor_name, op_get_promise_details, op_is_any_array_buffer, op_is_boxed_primitive, op_is_map,
  op_is_promise, op_is_reg_exp, op_is_set, op_web_text_from_bytes,
} from "ext:core/ops";
import { Buffer } from "./buffer.js";
import {
  ObjectPrototype, String, bareArray, functionText, getPrototypeOf, hasOwn, includes, indexOf, is, isArray,
  isEnumerable, isIdentifier, join, keys, mapForEach, mapSize, min, push, regExpText, repeat, setForEach, setSize,
  slice, stringify, typedArrayLength, typedArrayName,
} from "./builtins.js";
import { bytesOf } from "./bytes.js";
import { dateForm, isError } from "./json_forms.js";
import { queryOf } from "./search_params.js";
import { hrefOf } from "./url.js";

/** Deeper than Node's 2, which would hide most of a response. */
const MAX_DEPTH = 4;
const MAX_ENTRIES = 100;
const MAX_STRING_CHARS = 10_000;
/** Once this much is written, every open object ends with a count of what is left. */
const MAX_CHARS = 100_000;
const LINE_WIDTH = 80;
/** A getter or a proxy that throws is no reason for logging to fail. */
const UNREADABLE = "[Unreadable]";
const { isBuffer } = Buffer;

/**
 * @param {number} count
 * @param {string} noun
 */
export const more = (count, noun) => `... ${count} more ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} text */
function quote(text) {
  const json = stringify(slice(text, 0, MAX_STRING_CHARS));
  const rest = text.length > MAX_STRING_CHARS ? more(text.length - MAX_STRING_CHARS, "character") : "";
  if (includes(json, "'")) return json + rest;
  // Between single quotes, a double one needs no backslash.
  const body = slice(json, 1, -1);
  let quoted = "'";
  let done = 0;
  for (let at = indexOf(body, '"'); at >= 0; at = indexOf(body, '"', at + 1)) {
    quoted += slice(body, done, at - 1);
    done = at;
  }
  return `${quoted}${slice(body, done)}'${rest}`;
}

/** @param {unknown} value */
function primitiveText(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return is(value, -0) ? "-0" : String(value);
}

/** @param {Function} callable */
function functionLabel(callable) {
  const name = typeof callable.name === "string" ? callable.name : "";
  if (slice(functionText(callable), 0, 6) === "class ") return `[class ${name || "(anonymous)"}]`;
  return `[${op_get_constructor_name(callable)}${name ? `: ${name}` : " (anonymous)"}]`;
}

/** @param {object} value */
function className(value) {
  if (isArray(value)) return "Array";
  return getPrototypeOf(value) === ObjectPrototype ? "Object" : op_get_constructor_name(value);
}

/** @param {Uint8Array} bytes */
function bufferText(bytes) {
  const shown = min(bytes.length, MAX_ENTRIES / 2);
  const hex = op_web_text_from_bytes(bytes.subarray(0, shown), "hex");
  let text = "<Buffer";
  for (let index = 0; index < shown; index++) text += ` ${slice(hex, index * 2, index * 2 + 2)}`;
  return `${text}${bytes.length > shown ? ` ${more(bytes.length - shown, "byte")}` : ""}>`;
}

/**
 * The text of an object that has no entries to list.
 * @param {any} value
 */
function leafText(value) {
  if (typeof value === "function") return functionLabel(value);
  if (isBuffer(value)) return bufferText(bytesOf(value));
  if (op_is_reg_exp(value)) return regExpText(value);
  if (op_is_boxed_primitive(value)) return `[${op_get_constructor_name(value)}: ${primitiveText(value.valueOf())}]`;
  if (op_is_any_array_buffer(value)) return `ArrayBuffer { byteLength: ${bytesOf(value).length} }`;
  const address = hrefOf(value) ?? queryOf(value);
  if (address !== undefined) return `${op_get_constructor_name(value)} { ${quote(address)} }`;
  const date = dateForm(value);
  return date === null ? "Invalid Date" : date;
}

/**
 * Puts entries on one line if they fit. Otherwise a long list of short ones fills its lines, and others
 * get a line each.
 * @param {string} open
 * @param {string[]} entries
 * @param {"]" | "}"} close
 * @param {number} depth
 */
function layOut(open, entries, close, depth) {
  if (entries.length === 0) return open + close;
  const indent = repeat("  ", depth);
  const line = `${open} ${join(entries, ", ")} ${close}`;
  const isFlat = !includes(line, "\n");
  if (isFlat && indent.length + line.length <= LINE_WIDTH) return line;
  const fills = isFlat && close === "]" && line.length / entries.length <= LINE_WIDTH / 4;
  let text = open;
  for (let index = 0, width = LINE_WIDTH, entry; (entry = entries[index]) !== undefined; index++) {
    const joins = fills && width + entry.length + 2 <= LINE_WIDTH;
    width = (joins ? width : indent.length + 1) + entry.length + 2;
    text += `${joins ? " " : `\n${indent}  `}${entry}${index + 1 < entries.length ? "," : ""}`;
  }
  return `${text}\n${indent}${close}`;
}

/** Shows the values of one console line, which share a budget. */
export class Inspector {
  /** @type {unknown[]} */
  #ancestors = bareArray();
  #written = 0;

  /**
   * @param {any} value
   * @param {number} [depth]
   * @returns {string}
   */
  show(value, depth = 0) {
    const isObject = (typeof value === "object" && value !== null) || typeof value === "function";
    try {
      const text = isObject ? leafText(value) : primitiveText(value);
      this.#written += (text?.length ?? 0) + 2 * depth + 4;
      return text ?? this.#container(value, depth);
    } catch {
      return UNREADABLE;
    }
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  #container(value, depth) {
    for (let level = 0; level < depth; level++) {
      if (this.#ancestors[level] === value) return "[Circular]";
    }
    this.#ancestors[depth] = value;
    const name = className(value);
    if (depth > MAX_DEPTH) return `[${name}]`;
    /** @param {unknown} member */
    const show = (member) => this.show(member, depth + 1);

    if (isArray(value) || typedArrayName(value)) {
      const length = isArray(value) ? value.length : typedArrayLength(value);
      const entries = this.#entries(length, (index) => show(value[index]));
      return layOut(isArray(value) ? "[" : `${name}(${length}) [`, entries, "]", depth);
    }
    if (op_is_map(value) || op_is_set(value)) {
      const isMap = op_is_map(value);
      const size = isMap ? mapSize(value) : setSize(value);
      /** @type {(() => string)[]} */
      const first = bareArray();
      (isMap ? mapForEach : setForEach)(value, (item, key) => {
        if (first.length < MAX_ENTRIES) push(first, () => (isMap ? `${show(key)} => ` : "") + show(item));
      });
      return layOut(`${name}(${size}) {`, this.#entries(size, (index) => first[index]?.() ?? ""), "}", depth);
    }
    if (op_is_promise(value)) {
      const { 0: state, 1: outcome } = op_get_promise_details(value);
      const text = state === 0 ? "<pending>" : (state === 2 ? "<rejected> " : "") + show(outcome);
      return layOut("Promise {", [text], "}", depth);
    }
    return this.#fields(value, name, depth);
  }

  /**
   * @param {any} object
   * @param {string} name
   * @param {number} depth
   */
  #fields(object, name, depth) {
    const names = keys(object);
    let open = name === "Object" ? "{" : `${name} {`;
    if (isError(object)) {
      // The stack would count lines in the wrapped program, so it is left out.
      const message = slice(String(object.message), 0, MAX_STRING_CHARS);
      const title = `${String(object.name)}${message && ": "}${message}`;
      this.#written += title.length;
      if (hasOwn(object, "cause") && !isEnumerable(object, "cause")) push(names, "cause");
      if (hasOwn(object, "errors") && !isEnumerable(object, "errors")) push(names, "errors");
      open = depth > 0 ? `[${title}]` : title;
      if (names.length === 0) return open;
      open += " {";
    }
    const entries = this.#entries(names.length, (index) => {
      const key = names[index] ?? "";
      const label = key.length <= MAX_STRING_CHARS && isIdentifier(key) ? key : quote(key);
      this.#written += label.length;
      try {
        return `${label}: ${this.show(object[key], depth + 1)}`;
      } catch {
        return `${label}: ${UNREADABLE}`;
      }
    });
    return layOut(open, entries, "}", depth);
  }

  /**
   * @param {number} count
   * @param {(index: number) => string} entry
   */
  #entries(count, entry) {
    /** @type {string[]} */
    const entries = bareArray();
    while (entries.length < min(count, MAX_ENTRIES) && this.#written < MAX_CHARS) {
      push(entries, entry(entries.length));
    }
    if (entries.length < count) push(entries, more(count - entries.length, "item"));
    return entries;
  }
}

// What stands in JSON for the objects that `JSON.stringify` would turn into `{}`.

import {
  op_get_constructor_name, op_is_any_array_buffer, op_is_boxed_primitive, op_is_date, op_is_map,
  op_is_native_error, op_is_reg_exp, op_is_set,
} from "ext:core/ops";
import {
  ErrorPrototype, IteratorPrototype, assign, bareArray, create, getTime, hasOwn, isNaN, isPrototypeOf, isView,
  keys, mapForEach, push, regExpText, setForEach, toISOString, typedArrayLength, typedArrayName,
} from "./builtins.js";
import { bytesOf } from "./bytes.js";
import { queryOf } from "./search_params.js";

/** V8 keeps objects with this prototype in their fast form, unlike those with none. */
const NOTHING = Object.freeze(Object.create(null));

/**
 * An empty object that inherits no setter and no `toJSON`.
 * @returns {Record<string, unknown>}
 */
export const bareObject = () => create(NOTHING);

/** @param {object} value */
export const isError = (value) => op_is_native_error(value) || isPrototypeOf(ErrorPrototype, value);

/**
 * A date in ISO 8601, `null` for an invalid one, and `undefined` for any other object.
 * @param {object} value
 */
export function dateForm(value) {
  if (!op_is_date(value)) return undefined;
  return isNaN(getTime(value)) ? null : toISOString(value);
}

/**
 * The stand-in for an instance of some class. Its members may need stand-ins too.
 * @param {any} value
 * @returns {unknown}
 */
export function formOf(value) {
  if (isError(value)) return errorForm(value);
  if (op_is_map(value)) return mapForm(value);
  if (op_is_reg_exp(value)) return regExpText(value);
  if (op_is_boxed_primitive(value)) return value.valueOf();
  const items = bareArray();
  if (op_is_set(value)) {
    setForEach(value, (item) => push(items, item));
  } else if (isView(value) || op_is_any_array_buffer(value)) {
    const numbers = /** @type {Uint8Array} */ (typedArrayName(value) ? value : bytesOf(value));
    for (let index = 0, length = typedArrayLength(numbers); index < length; index++) items[index] = numbers[index];
  } else if (isPrototypeOf(IteratorPrototype, value)) {
    for (const item of value) push(items, item);
  } else {
    return queryOf(value) ?? instanceForm(value);
  }
  return items;
}

/** @param {any} error */
function errorForm(error) {
  const form = bareObject();
  form.name = error.name;
  form.message = error.message;
  assign(form, error);
  // These two are not enumerable.
  if (hasOwn(error, "cause")) form.cause = error.cause;
  if (hasOwn(error, "errors")) form.errors = error.errors;
  return form;
}

/** @param {unknown} map */
function mapForm(map) {
  let hasOtherKeys = false;
  mapForEach(map, (_, key) => (hasOtherKeys ||= typeof key !== "string"));
  if (hasOtherKeys) {
    const pairs = bareArray();
    mapForEach(map, (value, key) => push(pairs, [key, value]));
    return pairs;
  }
  const object = bareObject();
  mapForEach(map, (value, key) => (object[key] = value));
  return object;
}

/**
 * An instance's own fields, or the name of its class if it shows none.
 * @param {object} instance
 */
function instanceForm(instance) {
  const name = keys(instance).length === 0 ? op_get_constructor_name(instance) : "Object";
  return name === "Object" ? assign(bareObject(), instance) : `[${name}]`;
}

// The web and Node globals that a program can use. `queueMicrotask` comes with deno_core.

import { op_structured_clone, op_web_now, op_web_random_uuid } from "ext:core/ops";
import { Buffer } from "./buffer.js";
import { includes, now, typedArrayName } from "./builtins.js";
import { bytesOf, namedError } from "./bytes.js";
import { fillRandomly } from "./random.js";
import { URLSearchParams } from "./search_params.js";
import { TextDecoder, TextEncoder, atob, btoa } from "./text.js";
import { URL } from "./url.js";

/** The web's limit for one call. */
const MAX_RANDOM_BYTES = 65536;

const crypto = {
  randomUUID: () => op_web_random_uuid(),

  /** @param {unknown} array */
  getRandomValues(array) {
    if (includes(typedArrayName(array) ?? "Float", "Float")) {
      throw namedError("TypeMismatchError", "getRandomValues takes an integer array, such as a Uint8Array.");
    }
    const bytes = bytesOf(array);
    if (bytes.length > MAX_RANDOM_BYTES) {
      throw namedError("QuotaExceededError", `getRandomValues fills at most ${MAX_RANDOM_BYTES} bytes a call.`);
    }
    fillRandomly(bytes);
    return array;
  },
};

/** @type {number | undefined} */
let timeOrigin;

const performance = {
  now: () => op_web_now(),

  get timeOrigin() {
    return (timeOrigin ??= now() - op_web_now());
  },
};

/** @param {unknown} value */
const structuredClone = (value) => op_structured_clone(value);

export const webGlobals = {
  Buffer,
  TextDecoder,
  TextEncoder,
  URL,
  URLSearchParams,
  atob,
  btoa,
  crypto,
  performance,
  structuredClone,
};

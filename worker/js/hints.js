// The way out of the errors that V8 itself throws, above all for what other runtimes have and this one lacks.

import { ReferenceError, define, defineProperty, includes, slice } from "./builtins.js";

export const NETWORK_HINT =
  "Call the Commerce API with `await scapi.request({method, path})`. No other host is reachable.";
export const MODULE_HINT = "There are no modules. URL, Buffer, TextEncoder, crypto and the timers are globals.";
const GLOBALS_HINT =
  "Check the spelling, or declare it. The globals are scapi, spec, codemode, input, organizationId, siteId, " +
  "console, sleep, the timers, URL, URLSearchParams, Buffer, TextEncoder, TextDecoder, atob, btoa, crypto, " +
  "performance and structuredClone.";
const HOST_HINT =
  "A program has no environment, files or processes. Read values from `input`, and print with `console.log`.";
const RESULT_HINT = "Return the result from the program; there is nothing to export.";
const ENGINE_HINT = "Programs run plain JavaScript on one thread, without WebAssembly or shared memory.";

/** @type {Record<string, string | null>} Left undefined, so that `typeof` tells the truth. */
const HINTS = {
  __proto__: null,
  require: MODULE_HINT,
  module: RESULT_HINT,
  exports: RESULT_HINT,
  process: HOST_HINT,
  Deno: HOST_HINT,
  Bun: HOST_HINT,
  fs: HOST_HINT,
  __dirname: HOST_HINT,
  __filename: HOST_HINT,
  WebAssembly: ENGINE_HINT,
  SharedArrayBuffer: ENGINE_HINT,
  Atomics: ENGINE_HINT,
  Worker: ENGINE_HINT,
  Temporal: "Use Date, and Intl.DateTimeFormat for time zones.",
};

const AUTH_HINT =
  "`auth` is defined only when a SLAS client id is configured or token export is allowed. scapi.request needs no token.";
const DATA_HINT = "A response is {status, ok, data, headers}, and `data` is parsed already.";

/** Parts of V8's messages for common slips. The first that matches wins. */
const SLIPS = [
  ["Maximum call stack size exceeded", "A function calls itself without end, or too deeply. Use a loop."],
  ["spec.apis is not a function", "spec.apis is an array."],
  ["scapi.paginate", "Read it with `for await (const item of scapi.paginate(request))`."],
  ["(reading 'slas')", AUTH_HINT],
  ["(reading 'accountManager')", AUTH_HINT],
  [".json is not a function", DATA_HINT],
];

/**
 * The hint for an error with this message, if it is a common slip.
 * @param {string} message
 */
export function hintFor(message) {
  for (let index = 0; index < SLIPS.length; index++) {
    if (includes(message, SLIPS[index][0])) return SLIPS[index][1];
  }
  const isUnknownMethod =
    slice(message, 0, "scapi.".length) === "scapi." && includes(message, " is not a function");
  return isUnknownMethod
    ? "scapi has request({method, path}), call(operationId, options) and paginate(request)."
    : undefined;
}

const SUFFIX = " is not defined";

/**
 * The code and hint for a `ReferenceError` with this message, if it is about an unknown name.
 * @param {unknown} message
 */
export function missingGlobal(message) {
  if (typeof message !== "string" || slice(message, -SUFFIX.length) !== SUFFIX) return undefined;
  const hint = HINTS[slice(message, 0, -SUFFIX.length)];
  return hint ? { code: "SCAPI_RUNTIME_RESTRICTED", hint } : { code: "SCAPI_PROGRAM_ERROR", hint: GLOBALS_HINT };
}

// V8 makes these errors itself, so a program that catches one finds `code` and `hint` on the prototype.
for (const key of /** @type {const} */ (["code", "hint"])) {
  defineProperty(ReferenceError.prototype, key, {
    configurable: true,
    get() {
      return missingGlobal(this.message)?.[key];
    },
    set(value) {
      define(this, key, value);
    },
  });
}

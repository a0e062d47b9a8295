// The way out of the errors that V8 itself throws, above all for what other runtimes have and this one lacks.

import { ReferenceError, define, defineProperty, includes, slice } from "./builtins.js";

export const NETWORK_HINT =
  "Call the Commerce API with `await scapi.request({method, path})`. No other host is reachable.";
export const MODULE_HINT =
  "Only a program that is run as a file can import, with `import ... from \"./file.js\"`. There are no modules " +
  "of Node or npm. URL, Buffer, TextEncoder, crypto and the timers are globals.";
export const PAGINATE_HINT =
  "scapi.paginate gives its items one by one, and `await` alone reads none. Write `for await (const item of " +
  "scapi.paginate(request))`, or `await Array.fromAsync(scapi.paginate(request))` for an array.";
/** How many results of `scapi.paginate` nothing has begun to read. One that is left explains many a `TypeError`. */
export const unreadLists = { count: 0 };

const GLOBALS_HINT =
  "Check the spelling, or declare it. The globals are scapi, spec, codemode, input, organizationId, siteId, " +
  "console, sleep, the timers, URL, URLSearchParams, Buffer, TextEncoder, TextDecoder, atob, btoa, crypto, " +
  "performance, structuredClone, files and setExitCode.";
const HOST_HINT =
  "A program has no environment or processes. Read values from `input` and tables with `files.read`, print with " +
  "`console.log`, and end with `setExitCode`.";
const RESULT_HINT = "Return the result from the program; there is nothing to export.";
const HTML_HINT = "The program was escaped for HTML on its way here. Send `>`, `<` and `&` as they are.";
const ROOT_HINT = "The global object is `globalThis`.";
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
  global: ROOT_HINT,
  self: ROOT_HINT,
  window: ROOT_HINT,
  axios: NETWORK_HINT,
  Headers: NETWORK_HINT,
  Request: NETWORK_HINT,
  AbortController: "A request can't be aborted. The run's own timeout bounds it.",
  dw: `The \`dw\` Script API exists only in cartridges. ${NETWORK_HINT}`,
  WebAssembly: ENGINE_HINT,
  SharedArrayBuffer: ENGINE_HINT,
  Atomics: ENGINE_HINT,
  Worker: ENGINE_HINT,
  Temporal: "Use Date, and Intl.DateTimeFormat for time zones.",
};

const AUTH_HINT =
  "`auth` is defined only when a SLAS client id is configured or token export is allowed. scapi.request needs no token.";
const DATA_HINT = "A response is {status, ok, data, headers}, and `data` is parsed already.";
const LIST_HINT = "A list's items are in the response's `data.data`, and a search's in `data.hits`.";
const CRYPTO_HINT = "crypto has only randomUUID and getRandomValues.";
const PATHS_HINT =
  "If this reads spec.paths, it has no such key. `await spec.search(words)` gives the nearest paths and methods.";
const INPUT_HINT = "A program's function gets only `input`, which is undefined unless one is given.";
const UNDEFINED_HINT =
  "If the value is from a request: `await` the call, check `ok`, and read the body from `data`. " +
  "`input` is undefined unless one is given.";

/** Parts of V8's messages for common mistakes. The first that matches wins. */
const COMMON_MISTAKES = [
  ["Maximum call stack size exceeded", "A function calls itself without end, or too deeply. Use a loop."],
  ["spec.apis is not a function", "spec.apis is an array."],
  ["scapi.paginate", PAGINATE_HINT],
  ["files.read", "Write `for await (const row of files.read(path))`, or `await Array.fromAsync(files.read(path))`."],
  ["(reading 'slas')", AUTH_HINT],
  ["(reading 'accountManager')", AUTH_HINT],
  ["spec.search(...)", "spec.search gives a promise. Write `(await spec.search(words))`."],
  [".json is not a function", DATA_HINT],
  [".text is not a function", DATA_HINT],
  ['"[object Object]" is not valid JSON', DATA_HINT],
  ["headers.get is not a function", "A response's `headers` is a plain object with names in lower case."],
  ...[".map is", ".filter is", ".find is", ".forEach is", ".reduce is", ".slice is", " is not iterable"].map(
    (use) => [`data${use}`, LIST_HINT],
  ),
  ["crypto.", CRYPTO_HINT],
  ["(reading 'digest')", CRYPTO_HINT],
  ...["get", "post", "put", "patch", "delete"].map((method) => [`undefined (reading '${method}')`, PATHS_HINT]),
  ["(reading 'request')", `scapi is a global. ${INPUT_HINT}`],
  ["of 'undefined' as it is undefined", INPUT_HINT],
  ["of 'input' as it is undefined", INPUT_HINT],
  ["Cannot read properties of undefined", UNDEFINED_HINT],
];

/**
 * The hint for an error with this message, if it is a common mistake.
 * @param {string} message
 */
export function hintFor(message) {
  for (let index = 0; index < COMMON_MISTAKES.length; index++) {
    if (includes(message, COMMON_MISTAKES[index][0])) return COMMON_MISTAKES[index][1];
  }
  const isUnknownMethod =
    slice(message, 0, "scapi.".length) === "scapi." && includes(message, " is not a function");
  return isUnknownMethod
    ? "scapi has request({method, path}), call(operationId, options), paginate(request), instance(name) and " +
        "shopper({login, password})."
    : undefined;
}

const SUFFIX = " is not defined";

/**
 * The code and hint for a `ReferenceError` with this message, if it is about an unknown name.
 * @param {unknown} message
 */
export function missingGlobal(message) {
  if (typeof message !== "string" || slice(message, -SUFFIX.length) !== SUFFIX) return undefined;
  const name = slice(message, 0, -SUFFIX.length);
  // `a &gt; b` is valid JavaScript: `a & gt; b`.
  if (name === "gt" || name === "lt" || name === "amp") return { code: "SCAPI_PROGRAM_ERROR", hint: HTML_HINT };
  const hint = HINTS[name];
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

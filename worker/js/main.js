// Sets up the globals, and the hooks through which Rust drives a program. All but `connect` and the
// hooks runs at build time, into the snapshot.

import { webGlobals } from "ext:scapi_web/globals.js";
import { checkAllAnswered, rejectCall, resetCalls, resolveCall } from "./bridge.js";
import { global, parse } from "./builtins.js";
import { console } from "./console.js";
import { coded, fail, serialize } from "./failure.js";
import { MODULE_HINT, NETWORK_HINT } from "./hints.js";
import { setNatives } from "./natives.js";
import { withoutProxies } from "./operations.js";
import { callersGlobals } from "./snippets.js";
import { readAhead, resetSpec, spec } from "./spec.js";
import { fireTimer, timerGlobals, warnOfDroppedTimers } from "./timers.js";

/** V8 adds some of these to every new context, and deno_core needs its own until it has booted. */
const REMOVED = ["connect", "Deno", "__bootstrap", "WebAssembly", "SharedArrayBuffer", "Atomics", "Temporal"];

let hasAuth = false;
const { scapi, codemode, auth } = callersGlobals({ readsOnly: false }, () => hasAuth);

/**
 * Starts the program.
 * @param {Function} program
 * @param {string} inputJson Empty when there is no input.
 * @param {string | undefined} organizationId
 * @param {string | undefined} siteId
 * @param {boolean} isAuthDefined
 * @param {boolean} isAsExpected Whether `spec` shows what `readAhead` saw.
 */
export async function start(program, inputJson, organizationId, siteId, isAuthDefined, isAsExpected) {
  hasAuth = isAuthDefined;
  resetCalls();
  resetSpec(isAsExpected);
  global.auth = hasAuth ? auth : undefined;
  global.organizationId = organizationId;
  global.siteId = siteId;
  global.input = inputJson === "" ? undefined : parse(inputJson);
  return await program(global.input);
}

/**
 * The JSON of what the program returned.
 * @param {unknown} result
 */
export function serializeResult(result) {
  checkAllAnswered();
  if (typeof result === "function") {
    const hint = "End the program with a call of it, such as `return run(input)`.";
    throw coded({ code: "SCAPI_RESULT_INVALID", message: "The result is a function, which nothing called.", hint });
  }
  warnOfDroppedTimers();
  return serialize(result, "result", "SCAPI_RESULT_INVALID");
}

/** The error for an `import()`. */
const refuseImport = () =>
  coded({ code: "SCAPI_RUNTIME_RESTRICTED", message: "A program can't import.", hint: MODULE_HINT });

/**
 * Called once, at boot. The hooks are in the order of `Hook` in worker/src/hooks.rs.
 * @param {Natives} natives
 * @param {string[]} removed The globals to delete.
 */
export function connect(natives, removed = REMOVED) {
  setNatives(natives);
  for (let index = 0; index < removed.length; index++) delete global[removed[index]];
  return [start, resolveCall, rejectCall, fireTimer, serializeResult, fail, refuseImport, readAhead];
}

for (const name of ["fetch", "WebSocket", "EventSource", "XMLHttpRequest"]) {
  // Not an arrow, so that `new` gets the same answer.
  global[name] = function () {
    throw coded({
      code: "SCAPI_DIRECT_NETWORK_DISABLED",
      message: `A program can't use ${name}.`,
      hint: NETWORK_HINT,
    });
  };
}

/** @param {unknown} value */
function structuredClone(value) {
  try {
    return webGlobals.structuredClone(value);
  } catch {
    return webGlobals.structuredClone(withoutProxies(value));
  }
}

Object.assign(global, webGlobals, timerGlobals, { scapi, codemode, spec, console, structuredClone });
Object.assign(global, { auth: undefined, organizationId: undefined, siteId: undefined, input: undefined });

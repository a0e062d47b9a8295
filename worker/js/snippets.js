// The `codemode` global: saved programs, which run in this worker.

import { call, encoded } from "./bridge.js";
import { parse } from "./builtins.js";
import { blame, coded, here } from "./failure.js";
import { natives } from "./natives.js";
import { authFor, scapiFor } from "./scapi.js";

const MAX_ACTIVE_RUNS = 16;
let activeRuns = 0;

/**
 * The globals that make calls, for a program or for a snippet.
 * @param {Caller} caller
 * @param {() => boolean} hasAuth
 */
export function callersGlobals(caller, hasAuth) {
  const codemode = {
    /** @param {unknown} [query] */
    search: (query) => call(caller, "SnippetSearch", () => encoded(query, "query")),
    /** @param {unknown} name */
    describe: (name) => call(caller, "SnippetDescribe", () => encoded(name, "name")),
    /**
     * @param {string} name
     * @param {unknown} [input]
     */
    run: (name, input) => run(caller, hasAuth, name, input),
  };
  return { scapi: scapiFor(caller), auth: authFor(caller), codemode };
}

/**
 * @param {Caller} caller
 * @param {() => boolean} hasAuth
 * @param {string} name
 * @param {unknown} input
 */
async function run(caller, hasAuth, name, input) {
  const site = here();
  if (activeRuns >= MAX_ACTIVE_RUNS) {
    const message = `More than ${MAX_ACTIVE_RUNS} snippets would be running at once.`;
    const hint = "Await some before starting others, and check that no snippet runs itself.";
    throw coded({ code: "SCAPI_SNIPPET_LIMIT", message, hint }, site);
  }
  activeRuns++;
  try {
    const request = encoded(name, "name", input, "input");
    const { code, effect } = await call(caller, "SnippetLoad", () => request, site);
    const snippet = compile(name, code, site);
    const { scapi, codemode, auth } = callersGlobals({ readsOnly: caller.readsOnly || effect === "read" }, hasAuth);
    // The snippet gets the input that was validated, and can't change the caller's.
    const validated = request.payload === "" ? undefined : parse(request.payload);
    return await snippet(validated, scapi, codemode, hasAuth() ? auth : undefined);
  } catch (thrown) {
    blame(thrown, site);
    throw thrown;
  } finally {
    activeRuns--;
  }
}

/**
 * @param {string} name
 * @param {string} code
 * @param {Error} site
 */
function compile(name, code, site) {
  const compiled = natives.compileSnippet(name, code);
  if (typeof compiled !== "string") return compiled;
  /** @type {Failure} */
  const { message, location } = parse(compiled);
  const place = location ? ` at line ${location.line}, column ${location.column}` : "";
  throw coded({ code: "SCAPI_SNIPPET_INVALID", message: `${name} has an error${place}: ${message}` }, site);
}

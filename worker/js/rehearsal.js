// Runs the common paths once at build time, against stand-ins for Rust. V8 compiles a function when it
// is first called and the snapshot keeps the result, so no worker has to compile these.

import { resolveCall } from "./bridge.js";
import { global } from "./builtins.js";
import { connect, serializeResult, start } from "./main.js";

/** @type {Record<string, string>} */
const CONTRACTS = {
  apis: "[]",
  index: '[[0, "/path", "get", "api", "id", "summary"]]',
  head: '{"head": {"api": "api", "responses": null}, "lazy": ["responses"]}',
  member: "{}",
  search: "[]",
  paging: "null",
};

/** @type {Partial<Natives>} */
const standIns = {
  call(id) {
    void Promise.resolve().then(() => resolveCall(id, '{"status": 200, "ok": true}', '{"total": 1, "data": [1]}'));
    return undefined;
  },
  log() {},
  askContracts: (question) => CONTRACTS[question],
};

async function program() {
  const { scapi, spec, console } = /** @type {any} */ (global);
  console.log("text", 1);
  const responses = [await scapi.request({ query: {}, body: [{}] }), await scapi.call("id")];
  for await (const item of scapi.paginate({})) responses.push(item);
  const operation = spec.paths["/path"].get;
  return [responses, spec.apis, operation.summary, { ...operation }, await spec.search("words")];
}

connect(/** @type {Natives} */ (standIns), []);
void start(program, "", undefined, undefined, false, false).then((result) => {
  serializeResult(result);
  // Rust looks for this global at boot. The build fails without it.
  global.connect = connect;
});

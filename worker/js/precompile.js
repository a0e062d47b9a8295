// Runs the common paths once at build time, against stand-ins for Rust. V8 compiles a function when it
// is first called and the snapshot keeps the result, so no worker has to compile these.

import { global } from "./builtins.js";
import { hook_connect } from "./main.js";

let lastCallId = 0;
/** @type {Partial<Ops>} */
const standIns = {
  op_send_call() {
    const id = ++lastCallId;
    const answer = () => hooks.hook_resolve_call(id, '{"status": 200, "ok": true}', '{"total": 1, "data": [1]}');
    void Promise.resolve().then(answer);
    return id;
  },
  op_log() {},
  op_spec_apis: () => [],
  op_spec_heads: () => [["/path", "get", {}, "responses"]],
  op_spec_member: () => ({}),
  op_spec_search: () => [],
  op_spec_paging: () => undefined,
};
const hooks = hook_connect(/** @type {Ops} */ (standIns), []);

async function program() {
  const { scapi, spec, console } = /** @type {any} */ (global);
  console.log("text", 1);
  const responses = [await scapi.request({ query: {}, body: [{}] }), await scapi.call("id")];
  for await (const item of scapi.paginate({})) responses.push(item);
  const operation = spec.paths["/path"].get;
  return [responses, spec.apis, { ...operation }, await spec.search("words")];
}

void hooks.hook_start(program, "", undefined, undefined, false, false, false).then((result) => {
  hooks.hook_serialize_result(result);
  // Rust looks for this global at boot. The build fails without it.
  global.hook_connect = hook_connect;
});

// A new QuickJS runtime and context for each program, in process, in one WebAssembly module that is loaded ahead.

import { getQuickJS } from "quickjs-emscripten";
import { versionOf } from "./installed.js";

export async function start() {
  const quickjs = await getQuickJS();
  return {
    version: versionOf("quickjs-emscripten"),
    run(code) {
      const context = quickjs.newContext();
      const promise = context.unwrapResult(context.evalCode(`(${code}\n)().then(JSON.stringify)`));
      context.runtime.executePendingJobs();
      const json = context.unwrapResult(context.getPromiseState(promise));
      const cleanUp = () => [json, promise, context].forEach((handle) => handle.dispose());
      return { result: JSON.parse(context.getString(json)), cleanUp };
    },
  };
}

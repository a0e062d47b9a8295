// A new QuickJS runtime and context for each program, in process, in one WebAssembly module that is loaded ahead.

import { getQuickJS } from "quickjs-emscripten";
import { hostFor } from "./host.js";
import { versionOf } from "./installed.js";

/** Gives the context `askHost`, which adds to `calls` a promise for each answer's delivery. */
function connectHost(context, host, calls) {
  const askHost = context.newFunction("askHost", (json) => {
    const deferred = context.newPromise();
    calls.push(host.answer(context.getString(json)).then((answer) => context.newString(answer).consume(deferred.resolve)));
    return deferred.handle;
  });
  askHost.consume((handle) => context.setProp(context.global, "askHost", handle));
}

export async function start(options) {
  const [quickjs, host] = [await getQuickJS(), hostFor(options)];
  return {
    version: versionOf("quickjs-emscripten"),
    async run(code) {
      const [context, hosted, calls] = [quickjs.newContext(), host.withGlobals(code), []];
      if (hosted) connectHost(context, host, calls);
      const promise = context.unwrapResult(context.evalCode(`(${hosted ?? code}\n)().then(JSON.stringify)`));
      context.runtime.executePendingJobs();
      for (const call of calls) {
        await call;
        context.runtime.executePendingJobs();
      }
      const json = context.unwrapResult(context.getPromiseState(promise));
      const cleanUp = () => [json, promise, context].forEach((handle) => handle.dispose());
      return { result: JSON.parse(context.getString(json)), cleanUp };
    },
  };
}

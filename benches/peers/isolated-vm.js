// A new isolate and context for each program, in process, through the synchronous calls: they are the fastest.

import ivm from "isolated-vm";
import { hostFor } from "./host.js";
import { versionOf } from "./installed.js";

const ASK_HOST = "globalThis.askHost = (json) => $0.apply(undefined, [json], { result: { promise: true } })";

export function start(options) {
  const host = hostFor(options);
  const answer = new ivm.Reference(host.answer);
  return {
    version: versionOf("isolated-vm"),
    async run(code) {
      const isolate = new ivm.Isolate({ memoryLimit: 128 });
      const context = isolate.createContextSync();
      const hosted = host.withGlobals(code);
      if (hosted) context.evalClosureSync(ASK_HOST, [answer]);
      const json = await context.evalSync(`(${hosted ?? code}\n)().then(JSON.stringify)`, { promise: true });
      return { result: JSON.parse(json), cleanUp: () => isolate.dispose() };
    },
  };
}

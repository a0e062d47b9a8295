// A new isolate and context for each program, in process, through the synchronous calls: they are the fastest.

import ivm from "isolated-vm";
import { versionOf } from "./installed.js";

export const start = () => ({
  version: versionOf("isolated-vm"),
  async run(code) {
    const isolate = new ivm.Isolate({ memoryLimit: 128 });
    const json = await isolate.createContextSync().evalSync(`(${code}\n)().then(JSON.stringify)`, { promise: true });
    return { result: JSON.parse(json), cleanUp: () => isolate.dispose() };
  },
});

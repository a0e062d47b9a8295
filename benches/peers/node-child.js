// A Node child for each program, as in the last version of Salesforce's server that had one: no permissions, an
// empty environment, the program over IPC, and SIGKILL at the end. With `sendsContracts`, every child is sent all of them.

import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { hostFor, readContracts } from "./host.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const PERMISSION = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";

export function start(options) {
  const contracts = options.sendsContracts ? readContracts(options.contracts) : undefined;
  const host = hostFor(options);
  return {
    version: process.versions.node,
    async run(code) {
      const child = fork(join(FOLDER, "child/main.cjs"), {
        execArgv: [PERMISSION, `--allow-fs-read=${FOLDER}*`, "--no-warnings", "--max-old-space-size=512"],
        env: {},
        stdio: ["ignore", "ignore", "inherit", "ipc"],
      });
      const exited = once(child, "exit");
      const replied = new Promise((resolve) => {
        child.on("message", async (message) => (message.call ? child.send(await host.answer(message.call)) : resolve(message)));
      });
      child.send({ code: (!contracts && host.withGlobals(code)) || code, contracts });
      const reply = await Promise.race([replied, exited]);
      child.kill("SIGKILL");
      return { result: reply.result, cleanUp: () => exited };
    },
  };
}

// A Node child for each program, as in Salesforce's server: no permissions, an empty environment, the
// program over IPC, and SIGKILL at the end. With `contracts`, every child is sent all of them.

import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const PERMISSION = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";

function readContracts(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => /\.(json|yaml)$/.test(file));
  return files.map((file) => ({
    id: file.replace(/\.\w+$/, ""),
    document: parse(readFileSync(join(folder, file), "utf8")),
  }));
}

export function start(options) {
  const contracts = options.contracts && readContracts(options.contracts);
  return {
    version: process.versions.node,
    async run(code) {
      const child = fork(join(FOLDER, "child/main.cjs"), {
        execArgv: [PERMISSION, `--allow-fs-read=${FOLDER}*`, "--no-warnings", "--max-old-space-size=512"],
        env: {},
        stdio: ["ignore", "ignore", "inherit", "ipc"],
      });
      const exited = once(child, "exit");
      child.send({ code, contracts });
      const [reply] = await Promise.race([once(child, "message"), exited]);
      child.kill("SIGKILL");
      return { result: reply?.result, cleanUp: () => exited };
    },
  };
}

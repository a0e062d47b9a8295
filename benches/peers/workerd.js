// A new isolate for each program, from workerd's worker loader, over one kept-alive HTTP connection on loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { versionOf } from "./installed.js";

export async function start() {
  const executable = createRequire(import.meta.url)("workerd").default;
  const config = fileURLToPath(new URL("workerd/config.capnp", import.meta.url));
  const server = spawn(executable, ["serve", "--experimental", "--control-fd=3", config], {
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  const exited = once(server, "exit");
  const [listening] = await Promise.race([once(server.stdio[3], "data"), exited]);
  const { port } = JSON.parse(listening);
  const agent = new Agent({ keepAlive: true, noDelay: true });
  return {
    version: versionOf("workerd"),
    async run(code) {
      const [response] = await once(request({ host: "127.0.0.1", port, method: "POST", agent }).end(code), "response");
      return { result: await json(response) };
    },
    stop() {
      server.kill("SIGKILL");
      return exited;
    },
  };
}

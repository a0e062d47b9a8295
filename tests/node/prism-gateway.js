// Serves each contract with its own Prism, behind one origin that routes by the API's id. SLAS goes to the simulated
// tenant. Prints its origin. Arguments: the tenant's origin, the folder of contracts, then the APIs' ids.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import http from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const PRISM = fileURLToPath(import.meta.resolve("@stoplight/prism-cli/dist/index.js"));
const [tenant, folder, ...apis] = process.argv.slice(2);
const origins = new Map();
const children = [];

process.on("exit", () => children.forEach((child) => child.kill()));
// The test holds this input open for as long as it needs the gateway.
process.stdin.on("end", () => process.exit()).resume();

async function startPrism(api) {
  const file = ["json", "yaml"].map((extension) => `${folder}/${api}.${extension}`).find(existsSync);
  const options = ["mock", "--host", "127.0.0.1", "--port", "0", "--multiprocess=false", file];
  const prism = spawn(process.execPath, [PRISM, ...options], { stdio: ["ignore", "pipe", "inherit"] });
  children.push(prism);
  for await (const line of createInterface(prism.stdout)) {
    const origin = line.match(/listening on (http:\/\/[\d.:]+)/)?.[1];
    if (origin) {
      origins.set(`/${api}`, origin);
      break;
    }
  }
  prism.stdout.resume();
}

for (const api of apis) await startPrism(api);

const gateway = http.createServer((request, response) => {
  const prefix = request.url.match(/^(\/[^/]+){3}/)[0];
  const url = origins.has(prefix) ? origins.get(prefix) + request.url.slice(prefix.length) : tenant + request.url;
  const forwarded = http.request(url, { method: request.method, headers: request.headers }, (answer) => {
    if (!origins.has(prefix)) return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    // Prism's verdict on the request takes the place of its made-up response.
    const violations = JSON.parse(answer.headers["sl-violations"]?.replace(/^[^[]*/, "") ?? "[]");
    const verdict = { status: answer.statusCode, violations: violations.filter(({ location }) => location[0] === "request") };
    answer.resume();
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(verdict));
  });
  request.pipe(forwarded);
});
await once(gateway.listen(0, "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${gateway.address().port}`);

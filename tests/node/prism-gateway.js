// Serves each contract with its own Prism, behind one origin that routes by the API's id. SLAS goes to the simulated
// tenant. Prints its origin. Arguments: the tenant's origin, the folder of contracts, then the APIs' ids.
import { once } from "node:events";
import { existsSync } from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";

// Prism's libraries, in the versions that its command uses.
const fromPrism = createRequire(import.meta.resolve("@stoplight/prism-cli/dist/index.js"));
const { createLogger } = fromPrism("@stoplight/prism-core");
const { getHttpOperationsFromSpec } = fromPrism("@stoplight/prism-http");
const { createServer } = fromPrism("@stoplight/prism-http-server");

const [tenant, folder, ...apis] = process.argv.slice(2);
const origins = new Map();

// The test holds this input open for as long as it needs the gateway.
process.stdin.on("end", () => process.exit()).resume();

// The server of `prism mock`, with its checks. They share this process, because loading Prism takes seconds.
async function startPrism(api) {
  const file = ["json", "yaml"].map((extension) => `${folder}/${api}.${extension}`).find(existsSync);
  const prism = createServer(await getHttpOperationsFromSpec(file), {
    cors: true,
    config: { validateRequest: true, validateResponse: true, checkSecurity: true, errors: false, isProxy: false, mock: { dynamic: false } },
    components: { logger: createLogger(api, { level: "silent" }) },
  });
  origins.set(`/${api}`, await prism.listen(0, "127.0.0.1"));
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

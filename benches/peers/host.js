// What a sandbox's host does for a program: requests by a bare `fetch` with a ready token, and searches of an index
// that is built once. Both are set up at their first use.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { specOf } from "./child/spec.cjs";

const BUILT_IN = fileURLToPath(new URL("../../spec-bundle/bundle/scapi", import.meta.url));

/** As scapi-run has them: those in `folder`, and the built-in ones for every other API. */
export function readContracts(folder) {
  const contractsIn = (root) =>
    readdirSync(root, { recursive: true })
      .filter((file) => /\.(json|yaml)$/.test(file))
      .map((file) => [file.replace(/\.\w+$/, ""), join(root, file)]);
  const files = new Map([BUILT_IN, folder].flatMap(contractsIn));
  return [...files].map(([id, file]) => ({ id, document: parse(readFileSync(file, "utf8")) }));
}

export async function connect(environment) {
  const { SFCC_SCAPI_BASE_URL: origin, SFCC_TENANT_ID: tenant, SFCC_CLIENT_ID: id, SFCC_CLIENT_SECRET: secret } = environment;
  const grant = await fetch(`${origin}/dwsso/oauth2/access_token`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${id}:${secret}`)}` },
    body: new URLSearchParams({
      grant_type: "client_credentials",
      scope: `SALESFORCE_COMMERCE_API:${tenant} sfcc.products.rw sfcc.orders`,
    }),
  });
  const headers = { authorization: `Bearer ${(await grant.json()).access_token}` };
  // Like ours, the connection must outlast the rests between programs. Node has no other door to its `Agent`.
  const dispatcher = (version) => globalThis[Symbol.for(`undici.globalDispatcher.${version}`)];
  const Agent = (dispatcher(2) ?? dispatcher(1)).constructor;
  const options = { headers, dispatcher: new Agent({ keepAliveTimeout: 90_000 }) };
  return async ({ method, path, query, body }) => {
    const content = body && { body: JSON.stringify(body), headers: { ...headers, "content-type": "application/json" } };
    const response = await fetch(origin + path + (query ? `?${new URLSearchParams(query)}` : ""), { method, ...options, ...content });
    return { status: response.status, ok: response.ok, data: await response.json() };
  };
}

export function hostFor({ environment, contracts }) {
  let request, spec;
  const calls = {
    request: async (options) => (request ??= await connect(environment))(options),
    search: (words, options) => (spec ??= specOf(readContracts(contracts))).search(words, options),
  };
  const globals = `
    const organizationId = "f_ecom_${environment.SFCC_TENANT_ID}", siteId = "${environment.SFCC_SITE_ID}";
    const ask = (name) => async (...given) => JSON.parse(await askHost(JSON.stringify([name, ...given])));
    const scapi = { request: ask("request") }, spec = { search: ask("search") };`;
  return {
    /** The program with its globals, which call the sandbox's `askHost`. Nothing, for one that needs no host. */
    withGlobals: (code) => (/\b(scapi|spec)\./.test(code) ? `() => { ${globals} return (${code}\n)() }` : undefined),
    /** Answers `askHost`, from JSON to JSON. */
    async answer(json) {
      const [name, ...given] = JSON.parse(json);
      return JSON.stringify(await calls[name](...given));
    },
  };
}

// Writes ../bundle. Run `npm install && npm run generate` in this folder.

import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readClient } from "./client.js";
import { document, ORIGIN } from "./document.js";
import { smallApis } from "./small-apis.js";

const sdk = join(import.meta.dirname, "node_modules/commerce-sdk");
const bundle = join(import.meta.dirname, "../bundle");
const DEPRECATED = new Set(["checkout/shopper-baskets/v1"]);

/**
 * JSON with one line for each operation and model, so that a diff shows which changed.
 * @param {unknown} value
 * @param {number} levels How many levels get a line for each member.
 * @returns {string}
 */
function format(value, levels, indent = "") {
  if (levels === 0 || value?.constructor !== Object) return JSON.stringify(value);
  const lines = Object.entries(value).map(
    ([key, member]) => `${indent} ${JSON.stringify(key)}: ${format(member, levels - 1, `${indent} `)}`,
  );
  return `{\n${lines.join(",\n")}\n${indent}}`;
}

const clients = readdirSync(join(sdk, "dist"))
  .map((name) => join(sdk, "dist", name))
  .filter((folder) => existsSync(join(folder, "apis")))
  .map(readClient);
const apis = [...clients, ...smallApis(clients.find(({ id }) => id === "product/products/v1").schemas)];
// The SDK doesn't record each contract's own version, so its release stands in.
const sdkVersion = `commerce-sdk-${JSON.parse(readFileSync(join(sdk, "package.json"), "utf8")).version}`;

const documents = apis
  .toSorted((a, b) => (a.id < b.id ? -1 : 1))
  .map((api) => document(api, clients.includes(api) ? sdkVersion : "1.0.0"));

rmSync(join(bundle, "scapi"), { recursive: true, force: true });
const schemas = documents.map((contract) => {
  const { title: id, version } = contract.info;
  const [apiFamily, apiName, apiVersion] = id.split("/");
  const file = `scapi/${id}.json`;
  mkdirSync(dirname(join(bundle, file)), { recursive: true });
  writeFileSync(join(bundle, file), `${format(contract, 3)}\n`);
  return {
    id,
    apiFamily,
    apiName,
    apiVersion,
    schemaVersion: version,
    status: DEPRECATED.has(id) ? "deprecated" : "current",
    file,
    source: `${ORIGIN}/dx/scapi-schemas/v1/organizations/{organizationId}/schemas/${id}`,
  };
});
const manifest = { formatVersion: 1, customProperties: false, schemas };
writeFileSync(join(bundle, "manifest.json"), `${JSON.stringify(manifest, null, 1)}\n`);
copyFileSync(join(sdk, "LICENSE.txt"), join(bundle, "LICENSE-commerce-sdk.txt"));
console.log(`${apis.length} APIs, ${apis.flatMap((api) => api.operations).length} operations`);

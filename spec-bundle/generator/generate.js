// Writes the manifest of ../bundle and 43 of its contracts. The other 18 are edited in place.
// Run `npm install && npm run generate` in this folder.

import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readClient } from "./client.js";
import { developerApis } from "./developer-apis.js";
import { document, ORIGIN } from "./document.js";
import { operatorApis } from "./operator-apis.js";
import { shopperApis } from "./shopper-apis.js";
import { searchGrammar } from "./shorthand.js";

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
const grammar = searchGrammar(clients.find(({ id }) => id === "product/products/v1").schemas);
const apis = [...clients, ...developerApis(grammar), ...operatorApis(grammar), ...shopperApis];
// The SDK doesn't record each contract's own version, so its release stands in.
const sdkVersion = `commerce-sdk-${JSON.parse(readFileSync(join(sdk, "package.json"), "utf8")).version}`;

for (const api of apis) {
  const file = join(bundle, `scapi/${api.id}.json`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${format(document(api, clients.includes(api) ? sdkVersion : "1.0.0"), 3)}\n`);
}

const ids = readdirSync(join(bundle, "scapi"), { recursive: true })
  .filter((name) => name.endsWith(".json"))
  .map((name) => name.slice(0, -".json".length));
const schemas = ids.toSorted().map((id) => {
  const [apiFamily, apiName, apiVersion] = id.split("/");
  const file = `scapi/${id}.json`;
  const { version } = JSON.parse(readFileSync(join(bundle, file), "utf8")).info;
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
console.log(`Wrote ${apis.length} of ${schemas.length} contracts`);

// Writes an API as an OpenAPI document.

import { isBodyRequired, maxPageSize, successStatus } from "./details.js";
import { schemes, security } from "./security.js";
import { summary } from "./summaries.js";

/**
 * @typedef {import("./client.js").Api} Api
 * @typedef {import("./client.js").Operation} Operation
 */

export const ORIGIN = "https://{shortCode}.api.commercecloud.salesforce.com";

/**
 * @param {Api} api
 * @param {string} version
 */
export function document(api, version) {
  /** @type {Record<string, Record<string, any>>} */
  const paths = {};
  for (const operation of api.operations.toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)))) {
    paths[operation.path] ??= {};
    paths[operation.path][operation.method] = describe(api, operation);
  }
  const requirements = api.operations.flatMap((operation) => security(api.id, operation));
  return {
    openapi: "3.0.3",
    info: { title: api.id, version },
    servers: [{ url: `${ORIGIN}/${api.id}`, variables: { shortCode: { default: "shortCode" } } }],
    paths,
    components: { securitySchemes: schemes(requirements), schemas: api.schemas },
  };
}

/**
 * @param {Api} api
 * @param {Operation} operation
 */
function describe(api, operation) {
  const { body, mediaType = "application/json", response } = operation;
  const limit = { type: "integer", maximum: maxPageSize(operation) };
  const bodyFields = api.schemas[body?.$ref?.split("/").at(-1)]?.properties;
  if (bodyFields?.limit && bodyFields.query) bodyFields.limit = limit;

  const inPath = [...operation.path.matchAll(/\{(.+?)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: operation.parameters.find((parameter) => parameter.name === name)?.schema ?? { type: "string" },
  }));
  const others = operation.parameters.filter(({ name }) => !operation.path.includes(`{${name}}`));
  const inQuery = others.map(({ name, required, schema }) => ({
    name,
    in: "query",
    required: required || undefined,
    // The service wants lists joined with commas, and only `refine` repeated.
    ...(schema.type === "array" && { style: "form", explode: name === "refine" }),
    schema: name === "limit" ? limit : schema,
  }));
  return {
    operationId: operation.id,
    summary: summary(api.id, operation),
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: isBodyRequired(api.id, operation), content: { [mediaType]: { schema: body } } },
    responses: {
      [successStatus(api.id, operation)]: { description: "", content: response && { "application/json": { schema: response } } },
    },
    security: security(api.id, operation),
  };
}

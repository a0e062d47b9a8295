// Short ways to write the operations and models of an API that the SDK lacks.

/** @typedef {import("./models.js").Schema} Schema */

export const string = { type: "string" };
export const integer = { type: "integer" };
export const number = { type: "number" };
export const boolean = { type: "boolean" };
export const time = { type: "string", format: "date-time" };
export const localized = { type: "object", additionalProperties: string };
/** @param {string} names */
export const oneOf = (names) => ({ type: "string", enum: names.split(" ") });
/** @param {Schema} items */
export const list = (items) => ({ type: "array", items });
/** @param {string} name */
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
/** @type {(properties: Record<string, Schema>, required?: string[]) => Schema} */
export const object = (properties, required) => ({ type: "object", required, properties });
/** @type {(schema: Schema, names: string) => Record<string, Schema>} */
export const each = (schema, names) => Object.fromEntries(names.split(" ").map((name) => [name, schema]));
/** @type {(item: string, more?: Record<string, Schema>) => Schema} */
export const page = (item, more) => object({ limit: integer, total: integer, ...more, data: list(ref(item)) }, ["limit", "total"]);
/** @param {string} item */
export const hits = (item) =>
  object({ ...each(integer, "limit offset total"), query: ref("Query"), sorts: list(ref("Sort")), hits: list(ref(item)) }, [
    "limit",
    "offset",
    "total",
    "hits",
  ]);

/**
 * @param {string} route The method, the path after the organization, and the operation id.
 * @param {{query?: Record<string, Schema>, body?: Schema, mediaType?: string, response?: Schema}} [parts]
 * A name in `query` ends in `!` if the parameter is required.
 */
export function operation(route, { query = {}, ...parts } = {}) {
  const [method, path, id] = route.split(" ");
  const parameters = Object.entries(query).map(([name, schema]) => ({
    name: name.replace("!", ""),
    required: name.endsWith("!"),
    schema,
  }));
  return { id, method, path: `/organizations/{organizationId}${path}`, parameters, ...parts };
}

/**
 * The models of a search request.
 * @param {Record<string, Schema>} shared The models of an SDK client that has them.
 */
export const searchGrammar = (shared) => ({
  ...Object.fromEntries(Object.entries(shared).filter(([name]) => /(Query|Filter|^Sort)$/.test(name))),
  SearchRequest: object({ ...each(integer, "limit offset"), query: ref("Query"), sorts: list(ref("Sort")) }, ["query"]),
});

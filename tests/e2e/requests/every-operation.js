// Calls every Admin and guest operation of `input.apis`, with values made from its contract, and returns Prism's verdicts.
async ({ apis }) => {
  // The first needs a trusted system. The second's published schema forbids every field that it also requires.
  const LEFT_OUT = ["createOrders", "publishItems"];
  const merged = (schema) =>
    [...(schema.allOf ?? []), ...(schema.oneOf ?? schema.anyOf ?? []).slice(0, 1)].map(merged).reduce(
      (all, part) => ({ ...part, ...all, properties: { ...part.properties, ...all.properties }, required: [...(part.required ?? []), ...(all.required ?? [])] }),
      schema,
    );
  // For a contract that gives a pattern and no example.
  const TEXTS = ["abc", "US", "USD", "en-US", "/abc", "12345", "a.example.com", "12:00", "(**)", "a@example.com", "a1b2c3d4-0000-4000-8000-000000000000"];
  const FORMATS = { uuid: TEXTS.at(-1), date: "2026-01-02", email: "a@example.com", uri: "https://a.example/" };
  const fitting = ({ pattern = "", format, minLength = 0 }) =>
    FORMATS[format] ?? TEXTS.map((text) => text.padEnd(minLength, "c")).find((text) => new RegExp(pattern, "u").test(text));
  const sample = (given, name) => {
    const schema = merged(given);
    if (name === "query" && schema.properties) return { matchAllQuery: {} };
    if (schema.enum) return schema.enum[0];
    if (schema.type === "array") return (merged(schema.items).enum?.slice(0, 2) ?? [sample(schema.items), sample(schema.items)]).slice(0, schema.maxItems);
    if (schema.type === "boolean") return true;
    if (schema.type === "integer" || schema.type === "number") return Math.max(schema.minimum ?? 1, 1);
    if (schema.format === "date-time") return "2026-01-02T03:04:05.000+01:00";
    if (schema.type === "string") return schema.pattern || schema.format ? (schema.example ?? fitting(schema)) : "a bü".padEnd(schema.minLength ?? 0, "c").slice(0, schema.maxLength);
    return Object.fromEntries((schema.required?.length || !schema.minProperties ? (schema.required ?? []) : [Object.keys(schema.properties ?? {})[0] ?? "ABC"]).map((key) => [key, sample(schema.properties?.[key] ?? schema.additionalProperties ?? {}, key)]));
  };

  const verdicts = [];
  for (const [path, methods] of Object.entries(spec.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      if (!apis.includes(operation.api) || !operation.auth.executable || LEFT_OUT.includes(operation.operationId)) continue;
      const values = (place) =>
        Object.fromEntries(
          operation.parameters
            .filter((parameter) => parameter.in === place && parameter.name !== "organizationId" && (place === "path" || parameter.name !== "siteId"))
            .map((parameter) => [parameter.name, merged(parameter.schema).pattern && typeof parameter.example === "string" ? parameter.example : sample(parameter.schema)]),
        );
      const schema = operation.requestBody?.content["application/json"]?.schema;
      const { data } = await scapi.request({ method, path, params: values("path"), query: values("query"), body: schema && sample(schema) });
      verdicts.push({ api: operation.api, operation: operation.operationId, ...data });
    }
  }
  const control = await scapi.call(apis.includes("product/catalogs/v1") ? "getCatalogs" : "getPriceBooks", { query: { limit: "many" } });
  return { verdicts, control: control.data };
};

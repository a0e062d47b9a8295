// Calls every executable operation of `input.apis`, with values made from its contract, and returns Prism's verdicts.
async ({ apis }) => {
  const merged = (schema) =>
    [...(schema.allOf ?? []), ...(schema.oneOf ?? schema.anyOf ?? []).slice(0, 1)].map(merged).reduce(
      (all, part) => ({ ...part, ...all, properties: { ...part.properties, ...all.properties }, required: [...(part.required ?? []), ...(all.required ?? [])] }),
      schema,
    );
  const sample = (given, name) => {
    const schema = merged(given);
    if (name === "query" && schema.properties) return { matchAllQuery: {} };
    if (schema.enum) return schema.enum[0];
    if (schema.type === "array") return (merged(schema.items).enum?.slice(0, 2) ?? [sample(schema.items), sample(schema.items)]).slice(0, schema.maxItems);
    if (schema.type === "boolean") return true;
    if (schema.type === "integer" || schema.type === "number") return Math.max(schema.minimum ?? 1, 1);
    if (schema.format === "date-time") return "2026-01-02T03:04:05.000+01:00";
    if (schema.type === "string") return schema.pattern || schema.format ? schema.example : "a bü".padEnd(schema.minLength ?? 0, "c").slice(0, schema.maxLength);
    return Object.fromEntries((schema.required ?? []).map((key) => [key, sample(schema.properties?.[key] ?? {}, key)]));
  };

  const verdicts = [];
  for (const [path, methods] of Object.entries(spec.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      if (!apis.includes(operation.api) || !operation.auth.executable) continue;
      const values = (place) =>
        Object.fromEntries(
          operation.parameters
            .filter((parameter) => parameter.in === place && parameter.name !== "organizationId" && (place === "path" || parameter.name !== "siteId"))
            .map((parameter) => [parameter.name, sample(parameter.schema) ?? parameter.example]),
        );
      const schema = operation.requestBody?.content["application/json"]?.schema;
      const { data } = await scapi.request({ method, path, params: values("path"), query: values("query"), body: schema && sample(schema) });
      verdicts.push({ api: operation.api, operation: operation.operationId, ...data });
    }
  }
  const control = await scapi.call("product/catalogs/getCatalogs", { query: { limit: "many" } });
  return { verdicts, control: control.data };
};

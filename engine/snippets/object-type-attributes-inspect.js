async ({ objectType, custom, ids, text, offset = 0, limit = 25 }) => {
  // Only the search gives enum values. It needs the scope sfcc.object-definitions.rw, although it only reads.
  const must = [];
  if (custom !== undefined) must.push({ termQuery: { fields: ["system"], operator: "is", values: [!custom] } });
  if (ids?.length) {
    const values = ids.map((id) => id.replace(/^c_/, ""));
    must.push({ termQuery: { fields: ["id"], operator: values.length === 1 ? "is" : "one_of", values } });
  }
  if (text) must.push({ textQuery: { fields: ["id", "display_name"], searchPhrase: text } });
  const query = must.length > 0 ? { boolQuery: { must } } : { matchAllQuery: {} };
  const found = await scapi.call("dx/object-definitions/searchAttributeDefinitionForSystemObject", {
    params: { objectType },
    body: { query, offset, limit },
  });
  if (!found.ok) return { stage: "search", ...found };

  const { hits = [], total } = found.data;
  return {
    ok: true,
    objectType,
    total,
    attributes: hits.map((attribute) => ({
      id: attribute.id,
      field: attribute.effectiveId,
      name: attribute.displayName?.default,
      valueType: attribute.valueType,
      flags: ["system", "mandatory", "localizable", "siteSpecific", "searchable", "readOnly"].filter(
        (flag) => attribute[flag],
      ),
      values: attribute.valueDefinitions?.map(({ value }) => value),
    })),
    nextOffset: hits.length > 0 && offset + hits.length < total ? offset + hits.length : null,
  };
};

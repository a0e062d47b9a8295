async ({ siteId, kind, typeIds, group }) => {
  const summary = (type) => ({
    id: type.id,
    name: type.name?.default,
    group: type.group?.id,
    regions: type.regionDefinitions?.map(({ id, maxComponents, componentTypeExclusions }) => ({
      id,
      maxComponents,
      excludes: componentTypeExclusions?.map(({ typeId }) => typeId),
    })),
    attributes: type.attributeDefinitionGroups
      ?.flatMap(({ attributeDefinitions = [] }) => attributeDefinitions)
      .map(({ id, type, required, defaultValue, values }) => ({ id, type, required, defaultValue, values })),
  });
  const lists = [
    ["page", "getPageTypes"],
    ["component", "getComponentTypes"],
  ];
  const result = { ok: true };
  const found = new Set();
  for (const [listKind, operation] of lists) {
    // Only component types have a group.
    if ((kind ?? listKind) !== listKind || (group !== undefined && listKind === "page")) continue;
    const types = (result[`${listKind}Types`] = []);
    try {
      for await (const type of scapi.paginate(`experience/experiences/${operation}`, { query: { siteId } })) {
        found.add(type.id);
        const isWanted = (typeIds?.includes(type.id) ?? true) && (group === undefined || type.group?.id === group);
        if (isWanted) types.push(summary(type));
      }
    } catch (error) {
      if (error.response) return { stage: `${listKind}Types`, ...error.response };
      throw error;
    }
  }
  return { ...result, missing: typeIds?.filter((id) => !found.has(id)) };
};

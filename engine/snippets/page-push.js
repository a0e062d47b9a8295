async ({ siteId, page, dryRun = false }) => {
  const query = { siteId };
  const typesOf = async (operation) => {
    const types = await Array.fromAsync(scapi.paginate(`experience/experiences/${operation}`, { query }));
    return new Map(types.map((type) => [type.id, type]));
  };
  let pageTypes, componentTypes;
  try {
    pageTypes = await typesOf("getPageTypes");
    componentTypes = await typesOf("getComponentTypes");
  } catch (error) {
    if (error.response) return { stage: "types", ...error.response };
    throw error;
  }

  // The service drops an unknown attribute and accepts a missing one, both in silence, and a page can't be read back.
  const problems = [];
  const isText = (value) => typeof value === "string";
  const shapes = {
    ...Object.fromEntries(["string", "text", "markup", "url", "product", "category", "page"].map((it) => [it, isText])),
    boolean: (value) => typeof value === "boolean",
    integer: Number.isInteger,
    image: (value) => isText(value.path),
  };
  const checkData = (data, type, where) => {
    const definitions = (type.attributeDefinitionGroups ?? []).flatMap((group) => group.attributeDefinitions ?? []);
    for (const [key, value] of Object.entries(data)) {
      const definition = definitions.find(({ id }) => id === key);
      if (!definition) {
        if (key !== "visibilityRule") problems.push(`${where}: ${type.id} has no attribute ${key}.`);
      } else if (value === null) {
        problems.push(`${where}: ${key} is null, and a value can't be cleared.`);
      } else if (definition.type === "enum" && definition.values?.includes(value) === false) {
        problems.push(`${where}: ${key} must be one of ${JSON.stringify(definition.values)}.`);
      } else if (shapes[definition.type]?.(value) === false) {
        problems.push(`${where}: ${key} is no value of the type ${definition.type}.`);
      }
    }
    for (const { id, required, defaultValue } of definitions) {
      if (required && defaultValue === undefined && !(id in data)) problems.push(`${where}: ${id} is required.`);
    }
  };
  const componentIds = new Set();
  const check = ({ typeId, data, regions }, types, where) => {
    const type = types.get(typeId);
    if (!type) return problems.push(`${where}: the site has no type ${typeId}.`);
    checkData(data ?? {}, type, where);
    for (const { id: regionId, components = [] } of regions ?? []) {
      const region = type.regionDefinitions?.find((definition) => definition.id === regionId);
      if (!region) problems.push(`${where}: ${typeId} has no region ${regionId}.`);
      if (components.length > region?.maxComponents) {
        problems.push(`${where}: the region ${regionId} holds at most ${region.maxComponents}.`);
      }
      for (const component of components) {
        const inner = `${where}/${regionId}/${component.id}`;
        if (!isText(component.id) || componentIds.has(component.id)) problems.push(`${inner}: it needs a new id.`);
        componentIds.add(component.id);
        if (region?.componentTypeExclusions?.some((excluded) => excluded.typeId === component.typeId)) {
          problems.push(`${inner}: the region excludes ${component.typeId}.`);
        }
        check(component, componentTypes, inner);
      }
    }
  };
  check(page, pageTypes, page.id);
  if (problems.length > 0) return { stage: "check", ok: false, saved: false, problems };
  if (dryRun) return { ok: true, dryRun, saved: false, id: page.id };

  const params = { pageId: page.id };
  const written = await scapi.call("experience/experiences/createOrUpdatePage", { params, query, body: page });
  if (!written.ok) return { stage: "write", ...written };
  if (written.dryRun) return { ok: true, dryRun: true, saved: false, id: page.id };
  const created = written.status === 201;
  const note = created ? "A new page is a draft. Publish it in Business Manager." : undefined;
  return { ok: true, saved: true, created, id: page.id, online: written.data?.online, note };
};

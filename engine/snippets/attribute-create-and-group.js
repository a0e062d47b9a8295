async ({ objectType, attributeId, valueType, displayName, properties = {}, groupId, groupDisplayName }) => {
  if ("valueDefinitions" in properties) {
    throw new RangeError("The service ignores `valueDefinitions`. Enum values need a site import of metadata.");
  }
  const call = (operation, params, rest) =>
    scapi.call(`dx/object-definitions/${operation}`, { params: { objectType, ...params }, ...rest });
  const localized = (name) => (typeof name === "string" ? { default: name } : name);
  // `c_color` is the field's name in a document. The attribute's own id is `color`.
  const id = attributeId.replace(/^c_/, "");
  const readAttribute = () => call("getAttributeDefinition", { id }, { query: { select: "(**)" } });
  const withMembers = { query: { select: "(**)", expand: "definition" } };
  const readGroup = () => call("getAttributeGroup", { id: groupId }, withMembers);
  const isMember = (group) => group.ok && (group.data.attributeDefinitions ?? []).some((member) => member.id === id);

  // Each PUT also replaces what exists, and a replaced group loses its members. So look first.
  const attribute = await readAttribute();
  if (!attribute.ok && attribute.status !== 404) return { stage: "check", ...attribute };
  if (attribute.ok && attribute.data.valueType !== valueType) {
    return { stage: "exists", ok: false, created: false, id, valueType: attribute.data.valueType };
  }
  const group = groupId && (await readGroup());
  if (group && !group.ok && group.status !== 404) return { stage: "checkGroup", ...group };

  const body = { ...properties, id, valueType };
  if (displayName !== undefined) body.displayName = localized(displayName);
  const done = { created: false, groupCreated: false, assigned: false };
  let written;
  if (!attribute.ok) {
    written = await call("createOrReplaceAttributeDefinition", { id }, { body });
    if (!written.ok) return { stage: "create", ...done, ...written };
    done.created = !written.dryRun;
  }
  if (group && !group.ok) {
    const newGroup = { id: groupId, displayName: localized(groupDisplayName ?? groupId) };
    written = await call("createOrReplaceAttributeGroup", { id: groupId }, { body: newGroup });
    if (!written.ok) return { stage: "group", ...done, ...written };
    done.groupCreated = !written.dryRun;
  }
  if (group && !isMember(group)) {
    written = await call("assignAttributeDefinitionToGroup", { groupId, defId: id });
    if (!written.ok) return { stage: "assign", ...done, ...written };
    done.assigned = !written.dryRun;
  }
  if (written?.dryRun) return { ok: true, dryRun: true, ...done, id };

  const stored = await readAttribute();
  if (!stored.ok) return { stage: "verify", ...done, ...stored };
  const holds = (have, wanted) =>
    wanted instanceof Object ? Object.keys(wanted).every((key) => holds(have?.[key], wanted[key])) : have === wanted;
  // An attribute that was there already is left as it is, so only a new one must match.
  const differs = Object.keys(body).filter((key) => !holds(stored.data[key], body[key]));
  const storedGroup = groupId && (await readGroup());
  if (storedGroup && !storedGroup.ok) return { stage: "verify", ...done, ...storedGroup };
  if (storedGroup && !isMember(storedGroup)) return { stage: "verify", ok: false, ...done, id, differs: ["group"] };
  if (done.created && differs.length > 0) return { stage: "verify", ok: false, ...done, id, differs };
  return { ok: true, ...done, id, field: stored.data.effectiveId, valueType, groupId, differs };
};

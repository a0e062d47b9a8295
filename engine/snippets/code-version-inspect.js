async ({ offset = 0, limit = 10 }) => {
  const response = await scapi.call("dx/scripts/getCodeVersions");
  if (!response.ok) return { stage: "list", ...response };
  const all = response.data.data ?? [];
  return {
    active: all.find((version) => version.active)?.id ?? null,
    rollback: all.find((version) => version.rollback)?.id ?? null,
    total: all.length,
    versions: all.slice(offset, offset + limit),
    nextOffset: offset + limit < all.length ? offset + limit : null,
  };
};

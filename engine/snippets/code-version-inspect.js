async ({ offset = 0, limit = 10 }) => {
  const response = await scapi.call("dx/scripts/getCodeVersions");
  if (!response.ok) return { stage: "list", ...response };

  const { data: versions = [] } = response.data;
  return {
    ok: true,
    active: versions.find((version) => version.active)?.id ?? null,
    rollback: versions.find((version) => version.rollback)?.id ?? null,
    total: versions.length,
    versions: versions.slice(offset, offset + limit).map((version) => ({
      id: version.id,
      compatibilityMode: version.compatibilityMode,
      activationTime: version.activationTime,
      lastModificationTime: version.lastModificationTime,
      cartridgeCount: version.cartridges?.length,
    })),
    nextOffset: offset + limit < versions.length ? offset + limit : null,
  };
};

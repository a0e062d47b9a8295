async ({ siteId, expectedCartridges = [] }) => {
  const response = await scapi.call("site/sites/getSiteById", { params: { siteId } });
  if (!response.ok) return { stage: "site", ...response };

  const site = response.data;
  const names = (path = "") => path.split(":").map((name) => name.trim()).filter(Boolean);
  const cartridges = names(site.cartridges ?? site.customCartridges);
  return {
    ok: true,
    siteId: site.id,
    status: site.storefrontStatus,
    catalogId: site.siteCatalogId,
    cartridges,
    customCartridges: names(site.customCartridges),
    missing: expectedCartridges.filter((name) => !cartridges.includes(name)),
  };
};

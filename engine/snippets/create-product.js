async ({ productId, catalogId, name, offline = true, category }) => {
  const params = { productId };
  // The PUT that creates a product also overwrites one, so look first.
  const before = await scapi.call("product/products/getProduct", { params });
  if (before.ok) return { stage: "exists", ok: false, created: false, productId };
  if (before.status !== 404) return { stage: "check", ...before };
  if (category) {
    const found = await scapi.call("product/catalogs/getCategoryFromCatalog", { params: category });
    if (!found.ok) return { stage: "category", ...found };
  }

  const body = { id: productId, owningCatalogId: catalogId, onlineFlag: { default: !offline } };
  if (name !== undefined) body.name = { default: name };
  const written = await scapi.call("product/products/createProduct", { params, body });
  if (!written.ok) return { stage: "create", ...written };
  // 200 in place of 201 means that someone else made the product between the two requests.
  if (written.status === 200 && !written.dryRun) return { stage: "overwritten", ok: false, created: false, productId };
  const link = category && { ...category, productId };
  if (link) {
    const assigned = await scapi.call("product/catalogs/assignProductToCategory", { params: link, body: link });
    if (!assigned.ok) return { stage: "assign", created: true, ...assigned };
  }
  if (written.dryRun) return { ok: true, dryRun: true, created: false, productId };

  const readBack = await Promise.all([
    scapi.call("product/products/getProduct", { params }),
    link && scapi.call("product/catalogs/getAssignedProductFromCategory", { params: link }),
  ]);
  const failed = readBack.find((response) => response && !response.ok);
  if (failed) return { stage: "verify", created: true, ...failed };
  const [{ data: product }, assignment] = readBack;
  // The service answers 2xx even where it ignores a field.
  const differs = [
    product.owningCatalogId !== catalogId && "catalogId",
    name !== undefined && product.name?.default !== name && "name",
    Boolean(product.onlineFlag?.default) === offline && "offline",
  ].filter(Boolean);
  return {
    ...(differs.length > 0 ? { stage: "verify", ok: false, differs } : { ok: true }),
    created: true,
    product: { id: product.id, name: product.name, catalogId: product.owningCatalogId, onlineFlag: product.onlineFlag },
    category: assignment && { catalogId: assignment.data.catalogId, categoryId: assignment.data.categoryId },
  };
};

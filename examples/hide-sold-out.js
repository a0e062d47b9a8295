// Takes a category's sold-out products offline. It writes: see the plan first with --dry-run.
// It sets the default online flag, so a site that has a flag of its own keeps it.
// Input: {"catalogId": "storefront", "categoryId": "accessories"}. Scope: sfcc.products.rw.
async (input) => {
  const { catalogId = "storefront", categoryId = "accessories" } = input ?? {};
  const is = (field, value) => ({ termQuery: { fields: [field], operator: "is", values: [value] } });

  // Read everything before writing: each write would shift the later pages of this search.
  const soldOut = [];
  for await (const product of scapi.paginate({
    operation: "product/products/searchProducts",
    query: { siteId },
    body: {
      query: { boolQuery: { must: [is("catalogId", catalogId), is("categoryId", categoryId), is("online", true)] } },
      limit: 100,
    },
  })) {
    if (product.ats === 0) soldOut.push(product.id);
  }

  const hidden = [];
  const failed = [];
  for (const productId of soldOut) {
    const response = await scapi.call("product/products/updateProduct", {
      params: { productId },
      body: { id: productId, onlineFlag: { default: false } },
    });
    if (response.ok) hidden.push(productId);
    else failed.push({ productId, status: response.status, detail: response.data?.detail });
  }
  return { hidden, failed };
};

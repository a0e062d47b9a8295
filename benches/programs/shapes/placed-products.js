async (size) => {
  const [catalogId, categoryId] = ["storefront", "sale"];
  for (let position = 1; position <= size; position++) {
    const productId = `SKU-${String(position).padStart(5, "0")}`;
    const params = { catalogId, categoryId, productId };
    await scapi.call("assignProductToCategory", { params, body: { ...params, position } });
  }
  return size;
}

async () => {
  let count = 0;
  for await (const product of scapi.paginate({ operation: "searchProducts", body: { query: { matchAllQuery: {} } } })) {
    if (product.brand === "Rebranded") count++;
  }
  return count;
}

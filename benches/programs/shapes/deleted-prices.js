async () => {
  const priceBookId = "usd-list-prices";
  let writes = 0;
  for await (const { productId } of scapi.paginate("getPriceBookEntries", { params: { priceBookId } })) {
    await scapi.call("deletePriceBookEntry", { params: { priceBookId, productId } });
    writes++;
  }
  return writes;
}

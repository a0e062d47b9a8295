async () => {
  let next = 1;
  const updateInTurn = async () => {
    while (next <= input.count) {
      const productId = `SKU-${String(next++).padStart(5, "0")}`;
      await scapi.call("updateProduct", { params: { productId }, body: { brand: "Rebranded" } });
    }
  };
  await Promise.all(Array.from({ length: input.concurrency }, updateInTurn));
  return input.count;
}

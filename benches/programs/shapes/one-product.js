async (size) => {
  for (let number = 1; number <= size; number++) {
    await scapi.call("updateProduct", { params: { productId: "SKU-00001" }, body: { brand: `Brand ${number}` } });
  }
  return size;
}

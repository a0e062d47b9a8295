async () => {
  let next = 0;
  let correct = 0;
  const readInTurn = async () => {
    while (next < 1000) {
      const id = `SKU-${String(1 + (next++ % 200)).padStart(5, "0")}`;
      const path = `/product/products/v1/organizations/${organizationId}/products/${id}`;
      const { data } = await scapi.request({ method: "GET", path });
      if (data.id === id) correct++;
    }
  };
  // The harness puts a number in place of this name.
  await Promise.all(Array.from({ length: atOnce }, readInTurn));
  return correct;
}

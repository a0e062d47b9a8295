async () => {
  let correct = 0;
  for (let n = 0; n < 1000; n++) {
    const id = `SKU-${String(1 + (n % 200)).padStart(5, "0")}`;
    const path = `/product/products/v1/organizations/${organizationId}/products/${id}`;
    const { data } = await scapi.request({ method: "GET", path });
    if (data.id === id) correct++;
  }
  return correct;
}

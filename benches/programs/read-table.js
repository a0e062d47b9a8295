async () => {
  const columns = { sku: "text", name: "text", price: "number", stock: "number", online: "boolean" };
  let [count, stock] = [0, 0];
  for await (const row of files.read(input.file, { columns })) {
    count++;
    stock += row.stock;
  }
  return [count, stock];
}

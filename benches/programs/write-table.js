async () => {
  let stock = 0;
  async function* rows() {
    for (let row = 0; row < input.rows; row++) {
      stock += row % 500;
      yield { sku: `SKU-${row}`, name: `Rain Shell, size ${row % 60}`, price: (row % 30000) / 100, stock: row % 500, online: row % 3 > 0 };
    }
  }
  await files.write(input.file, rows());
  return [input.rows, stock];
}

// Writes one month's orders to a workbook, a row for each order. The month is counted in UTC.
// Input: {"month": "2026-03", "file": "orders.xlsx"}; by default the last whole month. Scope: sfcc.orders.
// Guide: docs/guides/orders-to-excel.md
export default async function (input) {
  const lastMonth = new Date(new Date().setUTCDate(0)).toISOString().slice(0, 7);
  const { month = lastMonth, file = "orders.xlsx" } = input ?? {};
  if (!/^\d{4}-(0[1-9]|1[0-2])$/.test(month)) throw new Error("Give the month as 2026-03.");
  const from = new Date(`${month}-01T00:00:00Z`);
  const to = new Date(new Date(from).setUTCMonth(from.getUTCMonth() + 1));
  const query = { creationDateFrom: from.toISOString(), creationDateTo: to.toISOString(), sortOrder: /** @type {const} */ ("asc") };

  // A generator holds one page at a time, however many orders the month has.
  async function* rows() {
    for await (const order of scapi.paginate("checkout/orders/getOrders", { query })) {
      yield {
        orderNo: order.orderNo,
        created: order.creationDate && new Date(order.creationDate),
        status: order.status,
        email: order.customerInfo?.email,
        units: (order.productItems ?? []).reduce((sum, item) => sum + (item.quantity ?? 0), 0),
        total: order.orderTotal,
        currency: order.currency,
      };
    }
  }
  return files.write(file, rows(), { sheet: month });
}

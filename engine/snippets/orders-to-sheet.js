async ({ month, file, siteId, status } = {}) => {
  const now = new Date();
  const from = month ? new Date(`${month}-01T00:00:00Z`) : new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - 1));
  const to = new Date(Date.UTC(from.getUTCFullYear(), from.getUTCMonth() + 1));
  const name = from.toISOString().slice(0, 7);
  const range = { creationDateFrom: from.toISOString(), creationDateTo: to.toISOString() };
  const query = { siteId, status, ...range, sortBy: "creation_date", sortOrder: "asc" };

  const columns = [
    "orderNo", "creationDate", "status", "paymentStatus", "shippingStatus", "customerNo", "email", "country", "postalCode",
    "units", "coupons", "currency", "productTotal", "shippingTotal", "taxTotal", "orderTotal",
  ];
  async function* rows() {
    for await (const order of scapi.paginate("checkout/orders/getOrders", { query })) {
      // An order at the very end of the range belongs to the next month.
      if (new Date(order.creationDate) >= to) continue;
      const { customerInfo: customer, billingAddress: address, productItems = [], couponItems = [] } = order;
      yield {
        ...Object.fromEntries(columns.map((column) => [column, order[column]])),
        customerNo: customer?.customerNo,
        email: customer?.email,
        country: address?.countryCode,
        postalCode: address?.postalCode,
        units: productItems.reduce((sum, item) => sum + item.quantity, 0),
        coupons: couponItems.map((coupon) => coupon.code).join(" "),
      };
    }
  }
  const { path, rows: orders } = await files.write(file ?? `orders-${name}.xlsx`, rows(), { columns, sheet: name });
  return { ok: true, month: name, orders, path };
};

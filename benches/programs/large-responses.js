async () => {
  let orders = 0;
  for (let offset = 0; offset < 20; offset++) {
    const path = `/checkout/orders/v1/organizations/${organizationId}/orders`;
    // This many of the simulated tenant's orders take 250 KiB.
    const { data } = await scapi.request({ method: "GET", path, query: { siteId, offset, limit: 171 } });
    orders += data.data.filter((order) => order.orderNo).length;
  }
  return orders;
}

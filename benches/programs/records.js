async () => {
  const regions = ["north", "east", "south", "west", "centre"];
  const text = JSON.stringify(
    Array.from({ length: 4000 }, (_, n) => ({
      orderNo: `order-${n}`,
      status: n % 4 === 0 ? "cancelled" : "completed",
      customer: { id: `customer-${n % 500}`, region: regions[n % 5] },
      cents: (n * 7919) % 10007,
      items: [{ productId: `SKU-${n % 300}`, quantity: 1 + (n % 3) }],
    })),
  );
  let checksum = 0;
  for (let round = 0; round < 20; round++) {
    const completed = JSON.parse(text).filter((order) => order.status === "completed");
    const byRegion = new Map(regions.map((region) => [region, []]));
    for (const order of completed) byRegion.get(order.customer.region).push(order);
    for (const orders of byRegion.values()) checksum += orders.sort((a, b) => b.cents - a.cents)[round].cents;
  }
  return checksum;
}

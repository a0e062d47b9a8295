// What sold in the last 30 whole days (UTC), and which of those products need attention.
// Input: {"days": 30, "top": 5}. Scopes: sfcc.orders and sfcc.products.
async (input) => {
  const { days = 30, top = 5 } = input ?? {};
  const to = new Date().setUTCHours(0, 0, 0, 0);
  const from = to - days * 86_400_000;
  const money = (amount) => Math.round(amount * 100) / 100;

  // Page through the orders, keeping only sums. Amounts in different currencies are never added.
  const markets = new Map();
  for await (const order of scapi.paginate({
    operation: "checkout/orders/getOrders",
    query: {
      status: "new,completed",
      creationDateFrom: new Date(from).toISOString(),
      creationDateTo: new Date(to).toISOString(),
      limit: 100,
    },
  })) {
    if (!markets.has(order.currency)) markets.set(order.currency, { orders: 0, sold: new Map() });
    const market = markets.get(order.currency);
    market.orders += 1;
    for (const line of order.productItems ?? []) {
      const sale = market.sold.get(line.productId) ?? { id: line.productId, units: 0, revenue: 0 };
      sale.units += line.quantity;
      sale.revenue += line.priceAfterOrderDiscount;
      market.sold.set(sale.id, sale);
    }
  }

  // Look up what was sold, a hundred products to a search.
  const ids = [...new Set([...markets.values()].flatMap((market) => [...market.sold.keys()]))];
  const products = new Map();
  for (let start = 0; start < ids.length; start += 100) {
    const values = ids.slice(start, start + 100);
    for await (const product of scapi.paginate({
      operation: "product/products/searchProducts",
      body: { query: { termQuery: { fields: ["id"], operator: "one_of", values } }, limit: 100 },
    })) {
      products.set(product.id, product);
    }
  }

  const nameOf = (id) => products.get(id)?.name?.default ?? id;
  const problemOf = ({ id, units }) => {
    const product = products.get(id);
    if (!product) return "no longer in the catalog";
    if (product.online === false) return "offline";
    if (product.ats === 0) return "sold out";
    return product.ats < (units / days) * 14 ? `only ${product.ats} left` : undefined;
  };

  const report = {};
  for (const [currency, { orders, sold }] of markets) {
    const sales = [...sold.values()].sort((a, b) => b.revenue - a.revenue);
    const revenue = sales.reduce((sum, sale) => sum + sale.revenue, 0);
    const categories = new Map();
    for (const sale of sales) {
      const category = products.get(sale.id)?.primaryCategoryId ?? "uncategorized";
      categories.set(category, (categories.get(category) ?? 0) + sale.revenue);
    }
    const topCategories = [...categories].sort((a, b) => b[1] - a[1]).slice(0, top);
    report[currency] = {
      orders,
      revenue: money(revenue),
      averageOrder: money(revenue / orders),
      topCategories: Object.fromEntries(topCategories.map(([id, sum]) => [id, money(sum)])),
      bestSellers: sales
        .slice(0, top)
        .map((sale) => `${nameOf(sale.id)} (${sale.id}): ${sale.units} sold for ${sale.revenue.toFixed(2)}`),
      needAttention: sales
        .filter(problemOf)
        .slice(0, top)
        .map((sale) => `${nameOf(sale.id)} (${sale.id}): ${sale.units} sold, ${problemOf(sale)}`),
    };
  }
  return { days, ...report };
};

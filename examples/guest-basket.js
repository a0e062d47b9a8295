// Shops as a guest: searches, puts the first hits in a basket, prices it and throws it away.
// Input: {"q": "tent", "items": 2}. Needs a SLAS client with sfcc.shopper-standard.
async (input) => {
  const { q = "tent", items = 2 } = input ?? {};
  const call = async (operation, request) => {
    const { ok, status, data } = await scapi.call(operation, request);
    if (!ok) throw new Error(`${operation} gave ${status}: ${data?.detail}`);
    return data;
  };

  const { hits = [], total } = await call("search/shopper-search/productSearch", {
    query: { q, refine: ["orderable_only=true"], limit: items },
  });
  if (hits.length === 0) return { found: 0 };

  const { basketId } = await call("checkout/shopper-baskets/v2/createBasket", { body: {} });
  try {
    const basket = await call("checkout/shopper-baskets/v2/addItemToBasket", {
      params: { basketId },
      // A hit can be a master product, which is bought through one of its variants.
      body: hits.map((hit) => ({ productId: hit.representedProduct?.id ?? hit.productId, quantity: 1 })),
    });
    return {
      found: total,
      items: basket.productItems?.map(({ productName, price }) => ({ productName, price })),
      total: basket.productTotal,
      currency: basket.currency,
    };
  } finally {
    await scapi.call("checkout/shopper-baskets/v2/deleteBasket", { params: { basketId } });
  }
};

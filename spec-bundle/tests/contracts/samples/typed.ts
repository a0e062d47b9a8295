type Update = ScapiOperations["product/products/updateProduct"];

export const params: Update["params"] = { productId: "a" };
export const body: Update["body"] = { onlineFlag: { default: false }, brand: null, c_season: "summer" };
// @ts-expect-error: no such field
export const typo: Update["body"] = { onlineFlg: { default: false } };
// @ts-expect-error: no such nested field
export const nested: Update["body"] = { longDescription: { default: { sauce: "" } } };
// @ts-expect-error: the wrong type
export const wrong: Update["body"] = { brand: 1 };
// @ts-expect-error: a missing path parameter
export const missing: Update["params"] = {};

export const search: ScapiOperations["searchProducts"]["body"] = {
  limit: 5,
  query: { boolQuery: { must: [{ matchAllQuery: {} }, { termQuery: { fields: ["id"], operator: "is", values: ["a"] } }] } },
};
const term = { termQuery: { fields: ["id"], operator: "is", values: ["a"] } };
export const assembled: typeof search = { query: { boolQuery: { must: [term] } } };
// @ts-expect-error: an enum of strings takes no number
export const operator: typeof search = { query: { termQuery: { operator: 1 } } };
declare const found: ScapiOperations["searchProducts"]["response"];
export const brands: (string | undefined)[] = found.hits.map((hit) => hit.brand ?? hit.c_brand);
// @ts-expect-error: no such field
export const none = found.hits[0].brnd;

type Orders = ScapiPaths["/checkout/orders/v1/organizations/{organizationId}/orders"]["GET"];
export const query: Orders["query"] = { status: "new", limit: 5 };
// @ts-expect-error: not in the enum
export const status: ScapiOperations["getSchemas"]["query"] = { status: "fresh" };
declare const orders: Orders["response"];
export const total: number | undefined = orders.data[0].orderTotal;

export const refine: ScapiOperations["productSearch"]["query"] = { refine: ["cgid=mens"], locale: "en-US" };
export const items: ScapiOperations["addItemToBasket"]["body"] = [{ productId: "a", quantity: 1 }];
export const product: Scapi.ProductProductsV1.Product = { id: "a" };
export type Old = ScapiOperations["checkout/shopper-baskets/v1/getBasket"];
// @ts-expect-error: two APIs have this id
export type Ambiguous = ScapiOperations["getProduct"];

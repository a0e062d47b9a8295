// An operation's summary: its id in words, or ours where the id says too little.

/** @type {Record<string, string>} By `name/operationId`. */
const WRITTEN = {
  "assignments/assignmentsSearch": "Search assignments of promotions to campaigns",
  "auth/authenticateCustomer": "Log in a registered customer",
  "auth/getJwksUri": "Get the public keys that sign tokens",
  "auth/requestOtp": "Request a one-time password",
  "auth/verifyOtp": "Verify a one-time password",
  "auth-admin/deletePwdActionTemplate": "Delete password action template",
  "auth-admin/registerPwdActionTemplate": "Register password action template",
  "auth-admin/retrievePwdActionTemplate": "Retrieve password action template",
  "campaigns/campaignsSearch": "Search campaigns",
  "catalogs/createUpdateRule": "Create or update a category rule",
  "catalogs/deleteRule": "Delete a category rule",
  "catalogs/getRuleById": "Get a category rule",
  "coupons/couponRedemptionsSearch": "Search coupon redemptions",
  "coupons/couponsSearch": "Search coupons",
  "coupons/updateCouponCodes": "Add or remove coupon codes",
  "custom-apis/getEndpoints": "List Custom API endpoints and their registration status",
  "gift-certificates/giftCertificatesSearch": "Search gift certificates",
  "jobs/createJobExecution": "Run a job",
  "orders/createOrders": "Create an order that was calculated elsewhere",
  "promotions/promotionsSearch": "Search promotions",
  "replications/publishItems": "Publish one item from staging to production",
  "scapi-schemas/getSchema": "Get an API's OpenAPI schema",
  "scapi-schemas/getSchemas": "List the tenant's API schemas",
  "scripts/updateCodeVersion": "Activate or rename a code version",
  "seo/uploadCustomSitemapAndTriggerSitemapGeneration": "Upload a custom sitemap",
  "shopper-agents/postSessionInit": "Start a session with a shopping agent",
  "shopper-availability/getAvailability": "Get the inventory availability of products",
  "shopper-experience/getComponent": "Get a Page Designer component",
  "shopper-experience/getPage": "Get a Page Designer page",
  "shopper-experience/getPages": "Get Page Designer pages",
  "shopper-orders/createOrder": "Create an order from a basket",
  "shopper-orders/guestOrderLookup": "Look up a guest's order",
  "shopper-search/productSearch": "Search the storefront's products",
  "source-code-groups/sourceCodeGroupsSearch": "Search source code groups",
  "zones/cachePurge": "Purge the cache",
  "zones/getZonesInfo": "List zones",
};

const ACRONYMS = /\b(cors|id|mrt|ocapi|oms|owasp|scapi|url|waf)\b/g;

/**
 * @param {string} api
 * @param {import("./client.js").Operation} operation
 */
export function summary(api, { id }) {
  const words = id
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .replaceAll(ACRONYMS, (acronym) => acronym.toUpperCase());
  return WRITTEN[`${api.split("/")[1]}/${id}`] ?? words[0].toUpperCase() + words.slice(1);
}

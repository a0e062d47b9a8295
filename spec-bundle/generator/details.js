// What the SDK's types don't say of an operation: page sizes, whole numbers, optional bodies and success statuses.

/** @typedef {import("./client.js").Operation} Operation */

/** The largest `limit` is 200, but for these. */
const PAGES_OF_50 = new Set(
  `getZonesInfo getCertificates getCustomRules listTurnstileWidgets getAddressesForCustomerFromCustomerList
  getCustomerGroups getCustomerOrders getCatalogs getCategoriesFromCatalog getVariationGroupsForMasterProduct
  getVariationsForMasterProduct getProductOptions getVariationAttributes getSites`.split(/\s+/),
);

/** @param {Operation} operation */
export function maxPageSize({ id }) {
  if (id === "getCategorizationStatus" || id === "getCampaignPromotionAssignments") return undefined;
  if (id === "getSearchSuggestions") return 10;
  return PAGES_OF_50.has(id) ? 50 : 200;
}

/** The SDK's `number` stands for an integer in the fields and parameters of these names. */
export const INTEGERS = new Set(
  `offset levels rank priority gender numberOfCodes cookieDuration paranoiaLevel period requestsPerPeriod mitigationTimeout
  limitPerCode limitPerCustomer redemptionTimeFrame expirationMonth expirationYear validFromMonth validFromYear`.split(/\s+/),
);

/**
 * The SDK always asks for a body, where these contracts don't.
 * @type {Record<string, RegExp>}
 */
const OPTIONAL_BODIES = {
  "checkout/orders/v1": /^createOrders$|^update/,
  "checkout/shopper-baskets/v1": /GiftCertificateItem/,
  "checkout/shopper-baskets/v2": /GiftCertificateItem/,
  "checkout/shopper-orders/v1": /^createOrder$|^guestOrderLookup$|^failOrder$|PaymentInstrument/,
  "operation/jobs/v1": /^createJobExecution$/,
  "pricing/assignments/v1": /./,
  "pricing/campaigns/v1": /Search$|Campaign$/,
  "pricing/coupons/v1": /./,
  "pricing/gift-certificates/v1": /Search$/,
  "pricing/promotions/v1": /./,
  "pricing/shopper-gift-certificates/v1": /./,
  "pricing/source-code-groups/v1": /./,
};

/**
 * @param {string} api
 * @param {Operation} operation
 */
export function isBodyRequired(api, { id }) {
  return !OPTIONAL_BODIES[api]?.test(id);
}

/**
 * The operations that never answer 200 with a body or 204 without one.
 * @type {Record<string, string>}
 */
const STATUSES = {
  200: "getPasswordResetToken resetPassword createShopperContext",
  201: `createStorefrontZone createCodeUploadCertificate createWebhook createCacheRule addCertificateForZone
    createMrtRules createLogpushOwnership createLogpushJob createCustomRule createRateLimitingRule
    createTurnstileWidget createOrders redeemCoupon publishItems`,
  202: `createOmsStatusEvent requestOrderAccessCode runCategoryRules requestOtp postSessionInit
    uploadCustomSitemapAndTriggerSitemapGeneration`,
  303: "authenticateCustomer authorizeCustomer getTrustedAgentAuthorizationToken",
};

/**
 * @param {string} api
 * @param {Operation} operation
 */
export function successStatus(api, { id, response }) {
  // SLAS has an operation of the same id, which answers 200.
  if (id === "resetPassword" && api === "customer/shopper-customers/v1") return "204";
  const listed = Object.keys(STATUSES).find((status) => STATUSES[status].split(/\s+/).includes(id));
  return listed ?? (response ? "200" : "204");
}

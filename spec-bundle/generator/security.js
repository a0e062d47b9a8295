// Which scheme and scopes each operation takes. The SDK doesn't say, so this table does.

/**
 * @typedef {Record<string, string[]>[]} Security
 * @typedef {(writes: boolean) => Security} Rule
 */

/** @param {string[]} names */
const scopes = (names) => names.map((name) => `sfcc.${name}`);

/** @type {(scheme: string) => (...names: string[]) => Rule} The same scopes for reads and writes. */
const fixed =
  (scheme) =>
  (...names) =>
  () => [{ [scheme]: scopes(names) }];

/** @type {(scheme: string) => (name: string, ...more: string[]) => Rule} Writes need `name.rw`. */
const graded =
  (scheme) =>
  (name, ...more) =>
  (writes) => [{ [scheme]: scopes([...(writes ? [] : [name]), `${name}.rw`, ...more]) }];

const admin = graded("AmOAuth2");
const adminWith = fixed("AmOAuth2");
const shopper = graded("ShopperToken");
const shopperWith = fixed("ShopperToken");
const agent = graded("ShopperTokenTaob");
const system = graded("ShopperTokenTsob");
/** @type {(...roles: string[]) => Rule} */
const slasRoles =
  (...roles) =>
  () => [{ BearerToken: roles }];

const STANDARD = "shopper-standard";
const CHECKOUT = "shopper-baskets-orders";

/** @type {[RegExp, Rule][]} */
const BASKET_EXCEPTIONS = [
  [/Taxes|PriceBooks/, admin(CHECKOUT)],
  [/PriceAdjustment|^updateAs/, agent(CHECKOUT, STANDARD)],
];

/**
 * For each API its usual rule, then exceptions by operation id, of which the first match wins.
 * @type {Record<string, [Rule, ...[RegExp, Rule][]]>}
 */
const RULES = {
  "cdn/zones/v1": [admin("cdn-zones"), [/^(get|list)Turnstile/, adminWith("cdn-zones.rw")]],
  "checkout/orders/v1": [
    admin("orders"),
    [/^createOrders$/, system("orders")],
    [/^updateOrder$/, (writes) => [...admin("orders")(writes), ...system("orders")(writes)]],
  ],
  "checkout/shopper-baskets/v1": [shopper(CHECKOUT, STANDARD), ...BASKET_EXCEPTIONS],
  "checkout/shopper-baskets/v2": [
    shopper(CHECKOUT, STANDARD),
    [/^updateAsAgentBasket$/, agent(CHECKOUT)],
    ...BASKET_EXCEPTIONS,
  ],
  "checkout/shopper-orders/v1": [
    shopper(CHECKOUT, STANDARD),
    [/Taxes/, admin(CHECKOUT)],
    [/^guestOrderLookup$|^requestOrderAccessCode$/, shopperWith(CHECKOUT, `${CHECKOUT}.rw`, STANDARD)],
  ],
  "checkout/shopper-payments/v1": [shopper(CHECKOUT, STANDARD)],
  "configuration/cors/v1": [admin("cors-preferences")],
  "configuration/preferences/v1": [admin("preferences")],
  "configuration/shopper-configurations/v1": [shopperWith("shopper-configurations", STANDARD)],
  "custom-object/shopper-custom-objects/v1": [shopperWith("shopper-custom-objects", "shopper-custom-objects.{objectType}")],
  "customer/customers/v1": [
    admin("customerlists"),
    [/CustomerGroup/, adminWith("customergroups", "customergroups.rw")],
  ],
  "customer/shopper-customers/v1": [
    shopper("shopper-myaccount", STANDARD),
    [/^register/, shopperWith("shopper-customers.register", STANDARD)],
    [/[rR]esetPassword|ExternalProfile/, adminWith("shopper-customers.login")],
    [/Password/, shopperWith("shopper-customers.login", STANDARD)],
    [/Address/, shopper("shopper-myaccount.addresses", STANDARD)],
    [/Baskets/, shopperWith("shopper-myaccount.baskets", STANDARD)],
    [/Orders/, shopperWith("shopper-myaccount.orders", STANDARD)],
    [/PaymentInstrument/, shopper("shopper-myaccount.paymentinstruments", STANDARD)],
    [/PaymentMethodReference/, shopper("shopper-myaccount.paymentinstruments")],
    [/CustomerProductList/, shopper("shopper-myaccount.productlists", STANDARD)],
    [/ProductList/, shopperWith("shopper-productlists", STANDARD)],
  ],
  "dx/custom-apis/v1": [adminWith("custom-apis")],
  "dx/scapi-schemas/v1": [adminWith("scapi-schemas")],
  "dx/scripts/v1": [admin("scripts")],
  "experience/shopper-experience/v1": [
    shopperWith("shopper-experience", "shopper-experience.pages", STANDARD),
    [/Component/, shopperWith("shopper-experience", "shopper-experience.pages")],
    [/Folder/, shopperWith("shopper-experience.folders")],
    [/Content/, shopperWith("shopper-experience.contents")],
    [/Qualifiers/, shopperWith("shopper-experience.qualifiers")],
  ],
  "merchant/roles/v1": [admin("roles")],
  "merchant/users/v1": [admin("users")],
  "observability/metrics/v1": [adminWith("metrics")],
  "operation/jobs/v1": [admin("jobs")],
  "operation/replications/v1": [admin("granular-replications")],
  "pricing/assignments/v1": [admin("promotions")],
  "pricing/campaigns/v1": [admin("promotions")],
  "pricing/coupons/v1": [admin("promotions")],
  "pricing/gift-certificates/v1": [admin("gift-certificates")],
  "pricing/promotions/v1": [admin("promotions")],
  "pricing/shopper-gift-certificates/v1": [shopperWith("shopper-gift-certificates", STANDARD)],
  "pricing/shopper-promotions/v1": [shopperWith("shopper-promotions", STANDARD)],
  "pricing/source-code-groups/v1": [admin("source-codes")],
  "product/catalogs/v1": [admin("catalogs")],
  "product/products/v1": [admin("products")],
  "product/shopper-availability/v1": [shopperWith("shopper-availability", STANDARD)],
  "product/shopper-products/v1": [
    shopperWith("shopper-products", STANDARD),
    [/Categor/, shopperWith("shopper-categories", STANDARD)],
    [/Images|Prices|Promotions/, shopperWith("shopper-products")],
  ],
  "search/shopper-search/v1": [shopperWith("shopper-product-search", STANDARD)],
  "shopper/auth-admin/v1": [
    slasRoles("SLAS_SERVICE_ADMIN", "SLAS_ORGANIZATION_ADMIN"),
    [/^retrieve(Clients?|IdentityProviders)$/, slasRoles("SLAS_SERVICE_ADMIN")],
  ],
  "shopper/auth/v1": [() => [], [/Passkey|Otp/, shopperWith("pwdless_login")]],
  "shopper/shopper-agents/v1": [shopper("shopper-agents")],
  "shopper/shopper-consents/v1": [shopper("shopper-consents")],
  "shopper/shopper-context/v1": [shopper("shopper-context")],
  "site/seo/v1": [admin("seo")],
  "site/shopper-seo/v1": [shopperWith("shopper-seo")],
  "site/sites/v1": [admin("sites")],
  "store/shopper-stores/v1": [shopperWith("shopper-stores", STANDARD)],
};

/**
 * @param {string} api
 * @param {import("./client.js").Operation} operation
 * @returns {Security}
 */
export function security(api, { id, method }) {
  if (!RULES[api]) throw new Error(`security.js has no rule for ${api}`);
  const [usual, ...exceptions] = RULES[api];
  const rule = exceptions.find(([pattern]) => pattern.test(id))?.[1] ?? usual;
  return rule(method !== "get" && !/^search|Search$/.test(id));
}

const ACCOUNT_MANAGER = "https://account.demandware.com/dwsso/oauth2/access_token";
const SLAS = "https://{shortCode}.api.commercecloud.salesforce.com/shopper/auth/v1/organizations/{organizationId}/oauth2";

/** @type {Record<string, string>} */
const TOKEN_URLS = {
  AmOAuth2: ACCOUNT_MANAGER,
  BearerToken: ACCOUNT_MANAGER,
  ShopperToken: `${SLAS}/token`,
  ShopperTokenTaob: `${SLAS}/trusted-agent/token`,
  ShopperTokenTsob: `${SLAS}/trusted-system/token`,
};

/**
 * The `securitySchemes` that some requirements use.
 * @param {Security} requirements
 */
export function schemes(requirements) {
  /** @type {Record<string, any>} */
  const used = {};
  for (const [name, names] of requirements.flatMap(Object.entries)) {
    used[name] ??= { type: "oauth2", flows: { clientCredentials: { tokenUrl: TOKEN_URLS[name], scopes: {} } } };
    for (const scope of names) used[name].flows.clientCredentials.scopes[scope] = "";
  }
  return used;
}

// Copies the settings of promotions from staging. It writes, so run it with `scapi-run plan --with-instance staging`.
// SCAPI can't read a promotion's discount rule, so a new promotion is created disabled, and without one.
// Input: {"ids": ["jackets-25"], "fromSiteId": "RefArch"}; by default all of this site's. Scope: sfcc.promotions.rw.
// Guide: docs/guides/copy-promotions.md
import { checked } from "./lib/checked.js";

export default async function (input) {
  const { ids, fromSiteId = siteId } = input ?? {};
  const search = { query: { siteId: fromSiteId }, body: { query: { matchAllQuery: {} } } };
  const all = await Array.fromAsync(scapi.instance("staging").paginate("pricing/promotions/promotionsSearch", search));
  const missing = ids?.filter((id) => !all.some((promotion) => promotion.id === id));
  if (missing?.length) throw new Error(`Staging has no promotion ${missing.join(", ")}.`);

  const needDiscountRule = [];
  for (const promotion of all.filter(({ id }) => ids?.includes(id) ?? true)) {
    const { id = "", name, exclusivity, currencyCode, promotionClass } = promotion;
    const [params, body] = [{ id }, { name, exclusivity, currencyCode }];
    const present = await scapi.call("pricing/promotions/getPromotion", { params });
    if (present.status === 404) {
      checked(await scapi.call("createPromotion", { params, body: { ...body, promotionClass, enabled: false } }), id);
      needDiscountRule.push(id);
    } else {
      // A PUT, or another class, would wipe the discount rule that the promotion has here.
      checked(present, id);
      checked(await scapi.call("updatePromotion", { params, body }), id);
    }
  }
  return { needDiscountRule };
}

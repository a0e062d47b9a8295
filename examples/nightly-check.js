// Lists online products that can't be bought, and exits with 10 if there is any. It only reads.
// Input: {"catalogId": "storefront"}. Scope: sfcc.products.
// Guide: docs/guides/nightly-check.md
export default async function (input) {
  const { catalogId = "storefront" } = input ?? {};
  const is = (field, value) => ({ termQuery: { fields: [field], operator: "is", values: [value] } });
  const search = {
    query: { siteId },
    body: { query: { boolQuery: { must: [is("catalogId", catalogId), is("online", true)] } } },
  };

  const problems = [];
  let checked = 0;
  for await (const { id, name, price = 0, ats, type } of scapi.paginate("product/products/searchProducts", search)) {
    checked++;
    // A master is never bought itself; its variants are.
    if (type?.master) continue;
    if (price <= 0) problems.push({ id, name: name?.default, problem: "no price" });
    if (ats === 0) problems.push({ id, name: name?.default, problem: "sold out" });
  }
  // A mistyped catalog finds nothing, which must not pass for a healthy store.
  if (checked === 0) throw new Error(`The catalog ${catalogId} has no online product.`);

  console.log(`Checked ${checked} products, and found ${problems.length} problems.`);
  if (problems.length > 0) setExitCode(10);
  return problems;
}

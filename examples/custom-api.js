// Calls a Custom API. Reading its contract from the tenant makes it callable for the rest of the run.
// Input: {"customerNo": "00000001"}. Scopes: sfcc.scapi-schemas, and the endpoint's own c_loyalty.
async (input) => {
  const contract = await scapi.call("dx/scapi-schemas/getSchema", {
    params: { apiFamily: "custom", apiName: "loyalty", apiVersion: "v1" },
  });
  if (!contract.ok) throw new Error(`Reading the contract of custom/loyalty/v1 gave ${contract.status}`);

  const balance = await scapi.request({
    method: "GET",
    path: "/custom/loyalty/v1/organizations/{organizationId}/points",
    query: { c_customer_no: input?.customerNo ?? "00000001" },
  });
  if (!balance.ok) throw new Error(`Reading the balance gave ${balance.status}: ${balance.data?.detail}`);
  return { endpoints: Object.keys(contract.data.paths ?? {}), balance: balance.data };
};

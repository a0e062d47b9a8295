// No sandbox: the program runs in this long-lived process, and `scapi.request` is a bare `fetch` with a ready token.

export async function start({ environment }) {
  const { SFCC_SCAPI_BASE_URL: origin, SFCC_TENANT_ID: tenant, SFCC_CLIENT_ID: id, SFCC_CLIENT_SECRET: secret } = environment;
  const grant = await fetch(`${origin}/dwsso/oauth2/access_token`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${id}:${secret}`)}` },
    body: new URLSearchParams({
      grant_type: "client_credentials",
      scope: `SALESFORCE_COMMERCE_API:${tenant} sfcc.products.rw sfcc.orders`,
    }),
  });
  const headers = { authorization: `Bearer ${(await grant.json()).access_token}` };
  const scapi = {
    async request({ method, path, query, body }) {
      const content = body && { body: JSON.stringify(body), headers: { ...headers, "content-type": "application/json" } };
      const response = await fetch(origin + path + (query ? `?${new URLSearchParams(query)}` : ""), { method, headers, ...content });
      return { status: response.status, ok: response.ok, data: await response.json() };
    },
  };
  const compile = (code) => new Function("scapi", "organizationId", "siteId", `return (${code}\n)`);
  return {
    version: process.versions.node,
    run: async (code) => ({ result: await compile(code)(scapi, `f_ecom_${tenant}`, environment.SFCC_SITE_ID)() }),
  };
}

// No sandbox: the program runs in this long-lived process, and `scapi.request` is a bare `fetch` with a ready token.

import { connect } from "./host.js";

export async function start({ environment }) {
  const scapi = { request: await connect(environment) };
  const compile = (code) => new Function("scapi", "organizationId", "siteId", `return (${code}\n)`);
  const organizationId = `f_ecom_${environment.SFCC_TENANT_ID}`;
  return {
    version: process.versions.node,
    run: async (code) => ({ result: await compile(code)(scapi, organizationId, environment.SFCC_SITE_ID)() }),
  };
}

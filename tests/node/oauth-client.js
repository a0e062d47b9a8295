// Signs in with an official client, which is told nothing but the server's URL and its own credentials.
// The one argument is JSON: { era, url, issuer, clientId, call }. It prints the call's result as JSON.
const { era, url, issuer, clientId, call } = JSON.parse(process.argv[2]);
const isStateless = era === "2026-07-28";
const { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } = isStateless
  ? await import("@modelcontextprotocol/client")
  : {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/auth-extensions.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
    };

// `expectedIssuer` only keeps the secret from any other issuer. The client still has to find this one.
const authProvider = new ClientCredentialsProvider({ clientId, clientSecret: "secret", expectedIssuer: issuer });
const options = isStateless ? { versionNegotiation: { mode: { pin: era } } } : {};
const client = new Client({ name: "oauth-client", version: "1" }, options);
await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
console.log(JSON.stringify(await client.callTool(call)));
await client.close();

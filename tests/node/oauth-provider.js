// A real OAuth provider on loopback. It prints its issuer, and serves until it is killed.
// A client's id names its groups: "ada.leads.analysts" is in two. Every client's secret is "secret".
// Beside the provider, POST /test/NAME lets a test sign any token, rotate the key and count fetches.
import { createHmac, createPrivateKey, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import Provider from "oidc-provider";

const clientIds = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

function newKey(alg) {
  const { privateKey } =
    alg === "RS256" ? generateKeyPairSync("rsa", { modulusLength: 2048 }) : generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID(), alg, use: "sig" };
}

function newProvider(keys) {
  return new Provider(issuer, {
    jwks: { keys },
    clients: clientIds.map((id) => ({
      client_id: id,
      client_secret: "secret",
      grant_types: ["client_credentials"],
      redirect_uris: [],
      response_types: [],
    })),
    ttl: { ClientCredentials: 600 },
    extraTokenClaims: (_, token) => ({ groups: token.clientId.split(".").slice(1) }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: "scapi", accessTokenFormat: "jwt" }),
      },
    },
  }).callback();
}

let [keys, provider, keyFetches, isDown] = [[], undefined, 0, false];
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

const controls = {
  rotate() {
    keys = [newKey("RS256"), newKey("ES256")];
    provider = newProvider(keys);
  },
  keyFetches: () => keyFetches,
  down({ down }) {
    isDown = down;
  },
  /** A claim that is null is left out. With `foreign`, the key has the right id and is not the issuer's. */
  sign({ claims, header: given, foreign }) {
    const own = keys.find((key) => key.alg === given?.alg) ?? keys[0];
    const header = { alg: own.alg, kid: own.kid, typ: "at+jwt", ...given };
    const stated = Object.entries({ iss: issuer, ...claims }).filter(([, value]) => value !== null);
    const signed = `${encode(header)}.${encode(Object.fromEntries(stated))}`;
    if (header.alg === "none") return `${signed}.`;
    if (header.alg === "HS256") return `${signed}.${createHmac("sha256", own.n).update(signed).digest("base64url")}`;
    const key = createPrivateKey({ key: foreign ? newKey(own.alg) : own, format: "jwk" });
    const signature = sign(`sha${header.alg.slice(2)}`, Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  },
};

controls.rotate();
server.on("request", async (request, response) => {
  if (request.url.startsWith("/test/")) {
    response.end(JSON.stringify(controls[request.url.slice("/test/".length)](await json(request)) ?? null));
  } else if (isDown) {
    response.writeHead(503).end();
  } else {
    if (request.url === "/jwks") keyFetches += 1;
    provider(request, response);
  }
});
console.log(`issuer ${issuer}`);

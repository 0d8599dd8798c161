// A real authorization server on loopback, and a browser whose user agrees to everything.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Its one user is `ada`. Its tokens are JWTs that are signed with `alg`. */
export async function startIssuer(t, scopes, alg) {
  const server = createServer();
  const url = await listen(server);
  t.after(() => server.close().closeAllConnections());
  const pairs = [generateKeyPairSync("rsa", { modulusLength: 2048 }), generateKeyPairSync("ec", { namedCurve: "P-256" })];
  const provider = new Provider(url, {
    jwks: { keys: pairs.map(({ privateKey }) => privateKey.export({ format: "jwk" })) },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", ...scopes],
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: scopes.join(" "), accessTokenFormat: "jwt", jwt: { sign: { alg } } }),
      },
    },
  });
  const handle = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return handle(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    await provider.interactionFinished(request, response, { login: { accountId: "ada" }, consent: { grantId: await grant.save() } });
  });
  return url;
}

/** Follows an authorization's redirects, and gives the query that it leaves the issuer with. */
export async function authorize(start) {
  const cookies = new Map();
  let url = start;
  while (url.origin === start.origin) {
    const response = await fetch(url, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    if (!response.headers.has("location")) throw new Error(await response.text());
    url = new URL(response.headers.get("location"), url);
  }
  return url.searchParams;
}

// The official TypeScript client logs in to the tracker example, and fills in its form.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { authorize, listen, startIssuer } from "./issuer.js";

async function startTracker(t, issuer) {
  // The server must be told its own address, so a free port is found first.
  const placeholder = createServer();
  const url = `${await listen(placeholder)}/mcp`;
  await new Promise((closed) => placeholder.close(closed));
  const folder = mkdtempSync(`${tmpdir()}/tracker-`);
  const options = ["--http", url, "--oauth-issuer", issuer, "--public-url", url, "--store", "memory"];
  const tracker = spawn(process.env.TRACKER, ["serve", ...options], { env: { TRACKER_DB: `${folder}/issues.db` } });
  t.after(() => (tracker.kill(), rmSync(folder, { recursive: true })));
  for await (const line of createInterface(tracker.stderr)) if (line.startsWith("Serving")) return new URL(url);
  throw new Error("the tracker did not start");
}

/** What a host keeps. It starts with no registration and no token, and its user at first allows only reading. */
function newHost() {
  const [kept, redirectUrl] = [{}, "http://127.0.0.1/callback"];
  return {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", grant_types: ["authorization_code"] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    async redirectToAuthorization(url) {
      if (!kept.tokens) url.searchParams.set("scope", "issues:read");
      this.callback = await authorize(url);
    },
  };
}

const modern = { versionNegotiation: { mode: "auto" } };
for (const [version, options, alg] of [["2025-11-25", {}, "RS256"], ["2026-07-28", modern, "ES256"], ["2026-07-28", modern, "PS256"]]) {
  test(`${version}, with ${alg}`, async (t) => {
    const url = await startTracker(t, await startIssuer(t, ["issues:read", "issues:write"], alg));
    const host = newHost();
    const client = new Client({ name: "test", version: "1" }, { ...options, capabilities: { elicitation: {} } });
    client.setRequestHandler("elicitation/create", ({ params }) => {
      assert.deepEqual(params.requestedSchema.properties.priority.enum, ["low", "normal", "high"]);
      return { action: "accept", content: { priority: "high" } };
    });
    const open = () => new StreamableHTTPClientTransport(url, { authProvider: host });

    const anonymous = open();
    await assert.rejects(client.connect(anonymous), UnauthorizedError);
    await anonymous.finishAuth(host.callback);
    const transport = open();
    await client.connect(transport);
    t.after(() => client.close());
    assert.equal(client.getNegotiatedProtocolVersion(), version);

    const call = (name, args) => client.callTool({ name, arguments: args });
    assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), ["get_issue", "search_issues"]);
    assert.equal((await call("search_issues", {})).content[0].text, "[]");

    // The 403 sends the user back for the scope that is missing.
    await assert.rejects(call("create_issue", { title: "Login fails" }), UnauthorizedError);
    await transport.finishAuth(host.callback);
    assert.equal((await call("create_issue", { title: "Login fails" })).structuredContent.priority, "normal");
    assert.equal((await call("triage_issue", { id: 1 })).structuredContent.priority, "high");
  });
}

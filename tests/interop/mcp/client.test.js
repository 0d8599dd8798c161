// The official TypeScript client, in each era and on each transport.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ownSession, program, snippet, url } from "./support.js";

const transports = {
  stdio: () => new StdioClientTransport(program),
  http: () => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: ownSession() } }),
};
const eras = { "2025-11-25": {}, "2026-07-28": { versionNegotiation: { mode: "auto" } } };

for (const [transport, open] of Object.entries(transports)) {
  for (const [version, options] of Object.entries(eras)) {
    test(`${version} over ${transport}`, async (t) => {
      const client = new Client({ name: "test", version: "1" }, { ...options, capabilities: { elicitation: {} } });
      const questions = [];
      client.setRequestHandler("elicitation/create", ({ params: { message } }) => {
        questions.push(message);
        return { action: message.includes("Pay 5 ") ? "accept" : "decline" };
      });
      await client.connect(open());
      t.after(() => client.close());
      assert.equal(client.getNegotiatedProtocolVersion(), version);

      const { tools } = await client.listTools();
      assert.match(tools[0].description, /Also known as: sum/);
      const call = (name, args, options) => client.callTool({ name, arguments: args }, options);
      assert.equal((await call("add", { a: 1, b: "2" })).content[0].text, "3");
      assert.equal((await call("whoami", {})).structuredContent.user, "default");
      assert.equal((await call("beep", {})).content[0].type, "audio");
      assert.equal((await call("add", { a: 1 })).isError, true);

      const steps = [];
      await call("nap", { millis: 200 }, { onprogress: ({ progress }) => steps.push(progress) });
      assert.deepEqual(steps, [0]);

      assert.equal((await call("pay", { amount: 6 })).isError, true);
      assert.equal((await call("pay", { amount: 5 })).content[0].text, '{"payments":1}');
      assert.equal(questions.length, 2);
    });
  }
}

test("the manual's desktop host configuration starts a server", async (t) => {
  const [{ args }] = Object.values(JSON.parse(snippet("Desktop hosts")).mcpServers);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: program.command, args }));
  t.after(() => client.close());
  assert.equal((await client.callTool({ name: "add", arguments: { a: 1, b: 2 } })).content[0].text, "3");
});

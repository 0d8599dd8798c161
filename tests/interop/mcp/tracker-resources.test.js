// The official TypeScript client reads, completes and watches the tracker example, in each era and on each transport.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, token] = [process.env.TRACKER, "ada-token-0123456789"];

const transports = {
  stdio: async (_, env) => new StdioClientTransport({ command, args: ["serve"], env }),
  async http(t, env) {
    const TOOL_RUNTIME_TOKENS = `ada=${token} issues:read issues:write`;
    const tracker = spawn(command, ["serve", "--http", "0"], { env: { ...env, TOOL_RUNTIME_TOKENS } });
    t.after(() => tracker.kill());
    for await (const line of createInterface(tracker.stderr)) {
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      return new StreamableHTTPClientTransport(new URL(line.split(" ").at(-1)), { requestInit });
    }
  },
};
const eras = {
  "2025-11-25": [{}, (client, uri) => client.subscribeResource({ uri })],
  "2026-07-28": [{ versionNegotiation: { mode: "auto" } }, (client, uri) => client.listen({ resourceSubscriptions: [uri] })],
};

for (const [transport, open] of Object.entries(transports)) {
  for (const [version, [options, subscribe]] of Object.entries(eras)) {
    test(`${version} over ${transport}`, async (t) => {
      const folder = mkdtempSync(`${tmpdir()}/tracker-`);
      const client = new Client({ name: "test", version: "1" }, options);
      t.after(() => client.close());
      await client.connect(await open(t, { TRACKER_DB: `${folder}/issues.db`, TOOL_RUNTIME_STORE: "memory" }));
      t.after(() => rmSync(folder, { recursive: true }));
      assert.equal(client.getNegotiatedProtocolVersion(), version);
      const call = (name, args) => client.callTool({ name, arguments: args });
      const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
      await call("create_issue", { title: "Login fails" });

      assert.equal((await client.listResources()).resources[0].uri, "issues://open");
      assert.equal((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate, "issue://{id}");
      assert.equal((await read("issue://1")).open, true);
      await assert.rejects(read("issue://2"), /there is no issue 2/);

      assert.deepEqual((await client.listPrompts()).prompts[0].arguments.map(({ required }) => required), [true, false]);
      const { messages } = await client.getPrompt({ name: "summarise", arguments: { id: "1", tone: "casual" } });
      assert.match(messages[0].content.text, /teammate.*Login fails/s);
      const complete = async (ref, name, value) => (await client.complete({ ref, argument: { name, value } })).completion.values;
      assert.deepEqual(await complete({ type: "ref/prompt", name: "summarise" }, "tone", "f"), ["formal"]);
      assert.deepEqual(await complete({ type: "ref/resource", uri: "issue://{id}" }, "id", ""), ["1"]);

      const updated = new Promise((heard) => client.setNotificationHandler("notifications/resources/updated", heard));
      await subscribe(client, "issue://1");
      await call("close_issue", { id: 1 });
      assert.equal((await updated).params.uri, "issue://1");
      assert.deepEqual(await read("issues://open"), []);
    });
  }
}

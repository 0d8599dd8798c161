import assert from "node:assert/strict";
import { test } from "node:test";

import { type CallOptions, callTool, connect, definitions } from "./generated/fixture.ts";
import { registry, server, startServer } from "./runners.ts";

const tools = registry();

test("discovery finds other crates' tools, and each side only its own", async () => {
  const native = await server();
  const only = (these: string[], those: string[]) => these.filter((name) => !those.includes(name));
  assert.deepEqual(only(tools.names(), native.names()), ["client_only"]);
  assert.deepEqual(only(native.names(), tools.names()), ["server_only"]);
  assert.deepEqual([await callTool(tools, "side", {}), await callTool(native, "side", {})], ["client", "server"]);
  assert.equal(definitions.client_only.clientOnly, true);
  for (const { name, inputSchema } of JSON.parse(tools.definitions())) {
    assert.deepEqual(inputSchema, definitions[name as keyof typeof definitions].inputSchema);
  }
});

test("a timeout ends a call", async () => {
  await assert.rejects(callTool(tools, "stall", {}), { kind: "timeout" });
});

test("a signal cancels a call, before or while it runs", async () => {
  await assert.rejects(callTool(tools, "wait", {}, { signal: AbortSignal.abort() }), { kind: "cancelled" });
  await assert.rejects(callTool(tools, "wait", {}, { signal: AbortSignal.timeout(30) }), { kind: "cancelled" });
});

test("state lasts between calls and belongs to its user", async () => {
  const count = (user: string) => callTool(tools, "count", {}, { user });
  assert.deepEqual(await Promise.all([count("a"), count("a"), count("b")]), [1, 2, 1]);
  await assert.rejects(count(7 as never), /`user` must be a string/);
});

test("an idempotency key replays the first result", async () => {
  const count = () => tools.call("count", "{}", { user: "c", idempotencyKey: "once" });
  assert.deepEqual([await count(), await count()], ['{"output":1}', '{"output":1}']);
});

test("only `true` is consent", async () => {
  for (const runner of [tools, await server()]) {
    const erase = (approve: any, signal?: AbortSignal) => callTool(runner, "erase", { account: "7" as never }, { approve, signal });
    for (const refusal of [undefined, () => false, () => "yes", () => Promise.reject(new Error("closed"))]) {
      await assert.rejects(erase(refusal), { kind: "denied" });
    }
    // It is asked about the checked arguments, not those that were sent.
    assert.equal(await erase(async (request: any) => request.arguments === '{"account":7}' && /^Allow erase/.test(request.question)), 7);
    const leaving = new AbortController();
    await assert.rejects(erase(() => new Promise(() => leaving.abort()), leaving.signal), { kind: "cancelled" });
  }
});

test("a form goes to `fill` and a page to `open`, never to `approve`", async () => {
  for (const runner of [tools, await server()]) {
    const enrol = (options: CallOptions) => callTool(runner, "enrol", {}, { approve: () => true, ...options });
    const fill: CallOptions["fill"] = async ({ schema }) => ({ value: schema["properties"].value.maximum });
    assert.equal(await enrol({ fill, open: ({ url }) => url === "https://school.example/" }), 255);
    await assert.rejects(enrol({}), { kind: "cannot_ask" });
    await assert.rejects(enrol({ fill }), { kind: "cannot_ask" });
    await assert.rejects(enrol({ fill: () => Promise.reject(new Error("closed")) }), { kind: "cannot_ask" });
    await assert.rejects(enrol({ fill: () => null }), { kind: "denied" });
    await assert.rejects(enrol({ fill, open: () => false }), { kind: "denied" });
    await assert.rejects(enrol({ fill: () => ({ value: 256 }) }), { kind: "invalid_answer" });
  }
});

test("an object in place of JSON text is an error, not a trap", async () => {
  assert.equal(JSON.parse(await tools.call("count", {} as never)).error.kind, "invalid_arguments");
});

test("no amount is rounded on its way through JavaScript", async () => {
  for (const runner of [tools, await server()]) {
    const exact = { units: "18446744073709551615", amount: "1.123456789012345678" };
    assert.deepEqual(await callTool(runner, "quote", exact as never), exact);
    assert.deepEqual(await callTool(runner, "quote", { ...exact, units: 2n ** 64n - 1n }), exact);
    const rounded = JSON.parse('{"units": 9007199254740993, "amount": 1.123456789012345678}');
    const error = await callTool(runner, "quote", rounded).catch((error) => error);
    assert.deepEqual(error.issues.map((issue: any) => issue.path), ["/units", "/amount"]);
    await assert.rejects(callTool(runner, "calculator", { operation: "add", a: 2 ** 53 + 2, b: 1 }), /send it in quotes/);
    await assert.rejects(callTool(runner, "calculator", { operation: "add", a: NaN, b: 1 }), { kind: "invalid_arguments" });
  }
});

test("a parameter named __proto__ is an ordinary key of the definition", () => {
  assert.deepEqual(Object.keys(definitions.reshape.inputSchema["properties"]).sort(), ["__proto__", "shape"]);
});

test("a server keeps sessions apart, replays by key, and refuses a `user`", async () => {
  const runner = await server();
  const count = (options: CallOptions) => callTool(runner, "count", {}, options);
  assert.deepEqual([await count({ session: "a" }), await count({ session: "a" }), await count({ session: "b" })], [1, 2, 1]);
  const once = { session: "c", idempotencyKey: "once" };
  assert.deepEqual([await count(once), await count(once)], [1, 1]);
  await assert.rejects(count({ user: "someone" }), /knows its user by the token/);
});

test("a lost answer is `outcome_unknown`, unless the tool only reads", async (t) => {
  const runner = await server();
  for (const lose of [() => Promise.reject(new TypeError("fetch failed")), async () => Response.json({ error: "timeout" }, { status: 504 })]) {
    const fetch = t.mock.method(globalThis, "fetch", lose);
    await assert.rejects(callTool(runner, "count", {}), { kind: "outcome_unknown" });
    await assert.rejects(callTool(runner, "side", {}), { kind: "failed" });
    fetch.mock.restore();
  }
});

test("a server's refusal to connect is reported", async () => {
  await assert.rejects(connect(await startServer(), { token: "wrong" }), { name: "ToolError" });
});

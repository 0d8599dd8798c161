// Real agent loops with scripted models. What reaches the model must be what the native build says.

import assert from "node:assert/strict";
import { test } from "node:test";

import { fakeModel } from "@langchain/core/testing";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { generateText, isStepCount, jsonSchema } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { AIMessage, createAgent, DynamicStructuredTool, ToolMessage } from "langchain";

import { createLangchainTools, createVercelAITools, definitions, type ToolRunner } from "./generated/fixture.ts";
import { run } from "./programs.ts";
import { registry, server } from "./runners.ts";

type Call = [name: string, input: Record<string, unknown>];

const CALLS: Call[] = [
  ["calculator", { operation: "add", a: 0.1, b: 0.2 }],
  ["calculator", { operation: "DIVIDE", a: "1", b: 3 }],
  ["calculator", { operation: "divide", a: 1, b: 0 }],
  ["calculator", { operation: "power", a: "7 ETH", c: 1 }],
  ["string_transform", { text: "Grüße aus Köln", operation: "slug" }],
  ["string_transform", { text: 'a "1e999" \\ 👩‍👩‍👧', operation: "reverse" }],
  ["text_summary", { text: "Write to a@example.com about 12.50", operation: "extract_emails" }],
  ["quote", { units: "18446744073709551615" }],
  ["quote", { units: 1.5, amount: "x" }],
  ["reshape", { shape: { kind: "group", of: [{ kind: "point", at: [1, 2] }], labels: {} } }],
  ["stall", {}],
];

interface Seen {
  failed: boolean;
  text: string;
}

const native = CALLS.map(([name, input]): Seen => {
  const { stdout, failed } = run("wasm-fixture-native", ["--store", "memory", "call", name, JSON.stringify(input)]);
  if (!failed) return { failed, text: stdout };
  const { message, issues } = JSON.parse(stdout).error;
  return { failed, text: [message, ...issues.map((issue: any) => `- ${issue.path}: ${issue.message}`)].join("\n") };
});

async function runVercel(runner: ToolRunner, calls: Call[]) {
  const step = (content: unknown[], unified: string): any => ({
    content,
    finishReason: { unified },
    usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
    warnings: [],
  });
  const requests = calls.map(([toolName, input], id) => ({ type: "tool-call", toolCallId: `${id}`, toolName, input: JSON.stringify(input) }));
  const model = new MockLanguageModelV4({ doGenerate: [step(requests, "tool-calls"), step([{ type: "text", text: "done" }], "stop")] });
  const tools = createVercelAITools(runner, { jsonSchema });
  const { text } = await generateText({ model, tools, prompt: "Go.", stopWhen: isStepCount(3) });
  assert.equal(text, "done");
  const { prompt, tools: declared } = model.doGenerateCalls[1] as any;
  const results = prompt.at(-1).content.toSorted((a: any, b: any) => a.toolCallId - b.toolCallId);
  return { declared, outputs: results.map((result: any) => result.output) };
}

async function runLangchain(runner: ToolRunner, calls: Call[]) {
  const model = fakeModel()
    .respondWithTools(calls.map(([name, args]) => ({ name, args })))
    .respond(new AIMessage("done"));
  const tools = createLangchainTools(runner, { DynamicStructuredTool, ToolMessage });
  const { messages } = await createAgent({ model, tools }).invoke({ messages: [{ role: "user", content: "Go." }] });
  assert.equal(messages.at(-1)?.content, "done");
  return { tools, results: messages.filter((message) => ToolMessage.isInstance(message)) };
}

for (const [place, start] of [["WebAssembly", async () => registry()], ["a server", server]] as const) {
  test(`the AI SDK gets the native results from ${place}`, async () => {
    const runner = await start();
    const { declared, outputs } = await runVercel(runner, CALLS);
    const seen = outputs.map(({ type, value }: any) => ({ failed: type === "error-text", text: value.replace(/^ToolError: /, "") }));
    assert.deepEqual(seen, native);
    assert.deepEqual(declared.map((tool: any) => tool.name), runner.names());
    assert.deepEqual(declared.find((tool: any) => tool.name === "calculator").inputSchema, definitions.calculator.inputSchema);

    const [picture] = (await runVercel(runner, [["draw", {}]])).outputs;
    assert.deepEqual(picture.value.map((part: any) => part.text ?? part.mediaType), ["A dot.", "image/png"]);
  });

  test(`LangChain gets the native results from ${place}`, async () => {
    const runner = await start();
    const { tools, results } = await runLangchain(runner, CALLS);
    const seen = results.map(({ status, text }) => ({ failed: status === "error", text: text.replace(/^Error: /, "") }));
    assert.deepEqual(seen, native);
    const calculator = tools.find((tool) => tool.name === "calculator")!;
    assert.deepEqual(convertToOpenAITool(calculator).function.parameters, definitions.calculator.inputSchema);

    const [picture] = (await runLangchain(runner, [["draw", {}]])).results;
    assert.deepEqual(picture?.content, [{ type: "text", text: "A dot." }, { type: "image", data: "AQID", mimeType: "image/png" }]);
  });
}

test("a result's numbers reach the model as they were written, even a bare one", async () => {
  for (const json of ["0.12345678901234567890123", "9007199254740993", '{"a":[12.50]}', "1e3", "0.0000001", "-0", "0.25"]) {
    const runner = { names: () => ["count"], call: async () => `{"output":${json}}` };
    assert.equal((await runVercel(runner, [["count", {}]])).outputs[0].value, json);
    assert.equal((await runLangchain(runner, [["count", {}]])).results[0]?.text, json);
  }
});

test("the script has both results and errors to compare", () => {
  assert.deepEqual(new Set(native.map((seen) => seen.failed)), new Set([true, false]));
});

test("consent reaches a framework's calls, and `only` narrows its tools", async () => {
  const erase = (approve: () => boolean) => createVercelAITools(registry(), { jsonSchema, only: ["erase"], approve });
  assert.deepEqual(Object.keys(erase(() => true)), ["erase"]);
  assert.equal(await erase(() => true).erase.execute({ account: 7 }, { toolCallId: "1" }), 7);
  await assert.rejects(erase(() => false).erase.execute({ account: 7 }, { toolCallId: "1" }), { kind: "denied" });
  assert.throws(() => createVercelAITools(registry(), { jsonSchema, only: ["server_only"] }), /no tool named server_only/);
});

// The Vercel AI SDK and LangChain, with scripted models, on the manual's own snippets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createMCPClient, ElicitationRequestSchema } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createMCPElicitationResume, MCPAdapter } from "@langchain/mcp-adapters";
import { MockLanguageModelV4 } from "ai/test";
import { createAgent } from "langchain";
import { program, runSnippet, url } from "./support.js";

const step = (unified, ...content) => ({
  content,
  finishReason: { unified },
  usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
  warnings: [],
});
const toolCall = (toolCallId, input) => ({ type: "tool-call", toolCallId, toolName: "add", input });
const scripted = (...calls) => fakeModel().respondWithTools(calls).respond(new AIMessage("done"));

test("the AI SDK shows the model descriptions, results and errors", async () => {
  const model = new MockLanguageModelV4({
    doGenerate: [
      step("tool-calls", toolCall("1", '{"a":1,"b":2}'), toolCall("2", '{"a":1,"b":-2}')),
      step("stop", { type: "text", text: "done" }),
    ],
  });
  const result = await runSnippet("Vercel AI SDK", { model, url, prompt: "Add." });
  assert.equal(result.text, "done");
  const [first, second] = model.doGenerateCalls;
  assert.match(first.tools.find(({ name }) => name === "add").description, /Also known as: sum[^]*Example/);
  const [sum, refusal] = second.prompt.at(-1).content.map(({ output }) => JSON.stringify(output));
  assert.match(sum, /"text":"3"/);
  assert.match(refusal, /Error: invalid arguments.*\/b/);
});

test("the AI SDK gives consent over stdio", async (t) => {
  const transport = new Experimental_StdioMCPTransport(program);
  const client = await createMCPClient({ transport, capabilities: { elicitation: {} } });
  t.after(() => client.close());
  client.onElicitationRequest(ElicitationRequestSchema, () => ({ action: "accept" }));
  const paid = await (await client.tools()).pay.execute({ amount: 5 }, { toolCallId: "1", messages: [] });
  assert.equal(paid.content[0].text, '{"payments":1}');
});

test("LangChain shows the model results and errors", async () => {
  const model = scripted({ name: "tools_add", args: { a: 1, b: 2 } }, { name: "tools_crash", args: {} });
  const { messages } = await runSnippet("LangChain", { model, url, prompt: "Add." });
  const [sum, failure] = messages.filter(({ type }) => type === "tool");
  assert.equal(sum.text, "3");
  assert.equal(failure.status, "error");
  assert.match(failure.text, /the tool panicked/);
});

for (const feeChanges of [false, true]) {
  test(`LangChain's consent over stdio ${feeChanges ? "does not cover changed terms" : "pays"}`, async (t) => {
    const adapter = new MCPAdapter({ servers: { tools: program } });
    t.after(() => adapter.close());
    const tools = await adapter.listTools();
    assert.match(tools[0].description, /Also known as: sum/);
    const model = scripted({ name: "tools_pay", args: { amount: 5 } });
    const agent = createAgent({ model, tools, checkpointer: new MemorySaver() });
    const thread = { configurable: { thread_id: "1" } };

    const [pending] = (await agent.invoke({ messages: "Pay." }, thread)).__interrupt__;
    const [[key, question]] = Object.entries(pending.value.requests);
    assert.match(question.message, /Pay 5 with a fee of 0/);
    if (feeChanges) await tools.find(({ name }) => name === "tools_set_fee").invoke({ fee: 9 });
    const resume = createMCPElicitationResume(pending, { [key]: { action: "accept", content: {} } });
    const { messages } = await agent.invoke(new Command({ resume }), thread);
    const outcome = messages.find(({ type }) => type === "tool").text;
    assert.match(outcome, feeChanges ? /needs answers/ : /"payments":1/);
  });
}

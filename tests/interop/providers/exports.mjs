// Exports every tool in every dialect into the folder given, and holds the strict exports to the
// JavaScript SDKs' own rewriting. exports.py then checks the folder with the Python SDKs.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import { toStrictJsonSchema } from "openai/lib/transform";
import { json, run } from "./cli.mjs";

const unchangedByOpenAi = (schema) => assert.deepEqual(toStrictJsonSchema(schema), schema);

// Anthropic's SDK also moves `pattern` and `default`, which its API takes, and drops an enum's type.
function asAnthropicSends(schema) {
  const { pattern, default: _, properties, items, anyOf, ...rest } = schema;
  if ("enum" in rest || "const" in rest) delete rest.type;
  if (items) rest.items = asAnthropicSends(items);
  if (anyOf) rest.anyOf = anyOf.map(asAnthropicSends);
  if (properties) {
    rest.properties = Object.fromEntries(Object.entries(properties).map(([k, v]) => [k, asAnthropicSends(v)]));
  }
  return rest;
}

const dialects = {
  openai: {},
  "openai-strict": { check: (tool) => unchangedByOpenAi(tool.function.parameters) },
  "openai-responses": {},
  "openai-responses-strict": { check: (tool) => unchangedByOpenAi(tool.parameters) },
  anthropic: {},
  "anthropic-strict": {
    check(tool) {
      const schema = asAnthropicSends(tool.input_schema);
      assert.deepEqual(transformJSONSchema(schema), schema);
    },
  },
  gemini: {},
  bedrock: {},
  ollama: {},
};

/** Halves the set until it is within the dialect's limits for one request. */
function exportAll(format, names, overLimit) {
  const { status, stdout, stderr } = run("export", "--format", format, "--only", names.join(","));
  if (status === 0) return JSON.parse(stdout);
  assert.match(stdout + stderr, /one request would hold/);
  if (names.length === 1) return overLimit.push(names[0]), [];
  const half = names.length >> 1;
  return [names.slice(0, half), names.slice(half)].flatMap((part) => exportAll(format, part, overLimit));
}

const names = json("list", "--json").map((tool) => tool.name);
for (const [format, { check }] of Object.entries(dialects)) {
  const findings = JSON.parse(run("check", "--format", format, "--json").stdout);
  const refused = [...new Set(findings.filter((f) => f.tool && f.severity === "unsupported").map((f) => f.tool))];
  const tools = exportAll(format, names.filter((name) => !refused.includes(name)), refused);
  assert.ok(tools.length > 0);
  assert.equal(tools.length + refused.length, names.length);
  if (check) tools.forEach(check);
  else if (format !== "ollama") assert.deepEqual(refused, [], `${format} should take every tool`);
  writeFileSync(join(process.argv[2], `${format}.json`), JSON.stringify(tools));
  console.log(`${format}: ${tools.length} of ${names.length} tools`, refused.length ? `(not ${refused.join(", ")})` : "");
}

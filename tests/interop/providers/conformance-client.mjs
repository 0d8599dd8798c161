// The conformance suite's "client": imports the scenario's server and calls its tools.
import { importing, json, run } from "./cli.mjs";

const server = importing({ suite: { url: process.argv.at(-1), trust: true } });
const tools = json(...server, "list", "--json").filter(({ name }) => name.startsWith("suite_"));
const find = (name) => tools.find((tool) => tool.name === `suite_${name}`);

const { toolCalls } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const argumentsOf = {
  suite_add_numbers: { a: 2, b: 3 },
  suite_json_schema_echo: { schema: find("json_schema_2020_12_tool")?.inputSchema },
  suite_valid_tool: { region: "us-west1" },
};
const calls =
  toolCalls?.map((call) => [`suite_${call.name}`, call.arguments]) ??
  tools.map(({ name }) => [name, argumentsOf[name] ?? {}]);

// The suite judges what reached its server, so a refused call is only reported.
for (const [name, args] of calls) {
  const { stdout, stderr } = run(...server, "--yes", "call", name, JSON.stringify(args));
  console.log(name, stdout, stderr);
}

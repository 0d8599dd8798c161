// Never run: `tsc` must accept every line, and find an error under each `@ts-expect-error`.

import { callTool, type LongInteger, type ToolInput, type ToolOutput, type ToolRunner } from "./generated/fixture.ts";

declare const runner: ToolRunner;

const input: ToolInput<"calculator"> = { operation: "add", a: 1, b: 2 };
const output: ToolOutput<"calculator"> = await callTool(runner, "calculator", input);
output.result satisfies number | LongInteger;
// @ts-expect-error: past 2^53 it is a string of digits
output.result satisfies number;
(await callTool(runner, "count", {})) satisfies number;
callTool(runner, "quote", { units: 2n ** 60n });
// @ts-expect-error: a u32 needs no bigint
callTool(runner, "erase", { account: 7n });
// @ts-expect-error: the result is no string
output.result satisfies string;

// @ts-expect-error: a wrong type
callTool(runner, "calculator", { operation: "add", a: "one", b: 2 });
// @ts-expect-error: no such operation
callTool(runner, "calculator", { operation: "power", a: 1, b: 2 });
// @ts-expect-error: a missing argument
callTool(runner, "calculator", { operation: "add", a: 1 });
// @ts-expect-error: an unknown argument
callTool(runner, "quote", { units: 1, amuont: "2" });
// @ts-expect-error: an argument to a tool that takes none
callTool(runner, "count", { by: 2 });
// @ts-expect-error: no such tool
callTool(runner, "calculater", input);

callTool(runner, "quote", { units: 1 });
callTool(runner, "reshape", { shape: { kind: "group", of: [], labels: { a: { kind: "point", at: [1, 2] } } } });
// @ts-expect-error: a short tuple, inside a recursive type
callTool(runner, "reshape", { shape: { kind: "group", of: [{ kind: "point", at: [1] }], labels: {} } });

// The fixture's tools in WebAssembly, and behind its native build's HTTP server.

import { readFileSync } from "node:fs";

import { connect, type ToolRunner } from "./generated/fixture.ts";
import { initSync, registry } from "./generated/wasm_fixture.js";
import { serve } from "./programs.ts";

initSync({ module: readFileSync(new URL("generated/wasm_fixture_bg.wasm", import.meta.url)) });

export { registry };

export const TOKEN = "a-token-for-these-tests-only-0123456789";

export const startServer = (...options: string[]) =>
  serve("wasm-fixture-native", ["--store", "memory", "serve", "--http", "127.0.0.1:0", ...options], { TOOL_RUNTIME_TOKENS: `tester=${TOKEN}` });

export async function server(): Promise<ToolRunner> {
  return connect(await startServer(), { token: TOKEN });
}

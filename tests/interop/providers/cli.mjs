// Runs a binary built on tool_runtime::cli::main. TOOLS is a JSON array: the binary, then options.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [program, ...options] = JSON.parse(process.env.TOOLS);

export const scratch = mkdtempSync(join(tmpdir(), "providers-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function run(...args) {
  const { status, stdout, stderr, error } = spawnSync(program, [...options, ...args], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

export function json(...args) {
  const { status, stdout, stderr } = run(...args);
  if (status !== 0) throw new Error(`${args.join(" ")} exited ${status}: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** Writes an mcpServers file and returns the option that imports it. */
export function importing(mcpServers) {
  const path = join(scratch, `${Object.keys(mcpServers).join("-")}.json`);
  writeFileSync(path, JSON.stringify({ mcpServers }));
  return ["--import", path];
}

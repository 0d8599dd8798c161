// Runs the native programs that `.ci/suites/browser.sh` has built.

import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";

function path(program: string): string {
  const folder = process.env["PROGRAMS"];
  if (!folder) throw new Error("run these tests through .ci/suites/browser.sh");
  return `${folder}/${program}`;
}

export function run(program: string, args: string[]): { stdout: string; failed: boolean } {
  const { stdout, status, error } = spawnSync(path(program), args, { encoding: "utf8", timeout: 30_000 });
  if (error) throw error;
  return { stdout: stdout.trim(), failed: status !== 0 };
}

/** Starts a server that lasts until the tests end, and resolves to the address that it announces. */
export async function serve(program: string, args: string[], env: Record<string, string> = {}): Promise<string> {
  const server = spawn(path(program), args, { stdio: ["ignore", "ignore", "pipe"], env: { ...process.env, ...env } });
  after(() => server.kill());
  for await (const line of createInterface(server.stderr)) {
    const address = line.match(/http:\/\/\S+/);
    if (address) return address[0];
  }
  throw new Error(`${program} did not start`);
}

import { readFileSync, writeFileSync } from "node:fs";
import { randomUUID } from "node:crypto";

export const url = process.env.SERVER_URL;
export const program = { command: process.env.SERVER_PROGRAM, args: ["serve", "--store", "memory"] };

/** The first code block under a heading of docs/mcp.md. */
export function snippet(heading) {
  const manual = readFileSync("../../../docs/mcp.md", "utf8");
  return manual.split(`### ${heading}\n`)[1].match(/```\w+\n(.*?)```/s)[1];
}

/** Runs a snippet with the variables that it takes for granted, and returns its `result`. */
export async function runSnippet(heading, variables) {
  Object.assign(globalThis, variables);
  const path = `./node_modules/.snippet-${heading.replaceAll(" ", "-")}.mjs`;
  writeFileSync(path, `${snippet(heading)}\nexport { result };`);
  return (await import(`${path}?${randomUUID()}`)).result;
}

/** Keeps one test's state apart from the others' on the shared server. */
export const ownSession = () => ({ "Tool-Runtime-Session": randomUUID() });

// Imports the reference servers and calls their tools.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { importing, json, run, scratch } from "./cli.mjs";

const installed = (name) => join(import.meta.dirname, "node_modules", ".bin", `mcp-server-${name}`);
const root = join(scratch, "root");
mkdirSync(root);
const files = importing({ files: { command: installed("filesystem"), args: [root] } });
const all = importing({ all: { command: installed("everything"), env: { NAMED: "yes" } } });
const refusal = (...args) => JSON.parse(run(...args).stdout).error;

test("a write needs consent and a read does not", () => {
  const path = join(root, "note.txt");
  const write = ["call", "files_write_file", JSON.stringify({ path, content: "héllo" })];
  assert.equal(refusal(...files, ...write).kind, "denied");
  assert.ok(!existsSync(path));
  json(...files, "--yes", ...write);
  assert.equal(readFileSync(path, "utf8"), "héllo");
  assert.deepEqual(json(...files, "call", "files_read_text_file", JSON.stringify({ path })), { content: "héllo" });
});

test("the server's own failure reaches the caller", () => {
  const error = refusal(...files, "call", "files_read_text_file", JSON.stringify({ path: join(root, "absent") }));
  assert.equal(error.kind, "failed");
  assert.match(error.message, /ENOENT/);
});

test("arguments are checked and converted before they are sent", () => {
  assert.match(json(...all, "call", "all_get-sum", '{"a":"2","b":3}'), /is 5/);
  assert.equal(refusal(...all, "call", "all_get-sum", '{"a":2}').issues[0].path, "/b");
});

test("structured results, images and links come through", () => {
  const weather = json(...all, "call", "all_get-structured-content", '{"location":"Chicago"}');
  assert.equal(typeof weather.temperature, "number");
  assert.ok(json(...all, "call", "all_get-tiny-image").some((block) => block.mimeType === "image/png"));
  assert.match(JSON.stringify(json(...all, "call", "all_get-resource-links", '{"count":1}')), /demo:\/\//);
});

test("a child sees the few inherited variables and those that were named", () => {
  const inherited = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"].filter((name) => name in process.env);
  assert.deepEqual(Object.keys(JSON.parse(json(...all, "call", "all_get-env"))).sort(), ["NAMED", ...inherited].sort());
});

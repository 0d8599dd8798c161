// The generated module in Chromium, calling a server on another origin.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { run, serve } from "./programs.ts";
import { startServer, TOKEN } from "./runners.ts";

const source = stripTypeScriptTypes(readFileSync(new URL("generated/fixture.ts", import.meta.url), "utf8"));

test("a page can use a server that allows its origin, and no other", async (t) => {
  const address = await serve("browser-server", ["page", "--port", "0"]);
  const browser = await chromium.launch({ executablePath: process.env["CHROMIUM"] ?? "" });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${address}/style.css`);
  const erase = (url: string, token: string) =>
    page.evaluate(
      async ({ source, url, token }) => {
        const { callTool, connect } = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
        return callTool(await connect(url, { token }), "erase", { account: 7 }, { approve: () => true });
      },
      { source, url, token },
    );

  // As copied from the address bar.
  const allowing = await startServer("--allow-origin", `${address}/index.html?tab=1`);
  assert.equal(await erase(allowing, TOKEN), 7);
  await assert.rejects(erase(allowing, "wrong"), /the token is not valid/);
  await assert.rejects(erase(await startServer(), TOKEN), /Failed to fetch/);
});

test("an origin that no browser would send is refused at the start", () => {
  for (const origin of ["*", "app.example.com", "https://*.example.com", "null"]) {
    assert.ok(run("wasm-fixture-native", ["--store", "memory", "serve", "--http", "127.0.0.1:0", "--allow-origin", origin]).failed);
  }
});

// Drives the example page in headless Chromium. SCREENSHOT names a file to keep a picture in.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { chromium } from "playwright-core";

import { serve } from "./programs.ts";

test("the page's module is at most 400 KB gzipped", (t) => {
  const module = readFileSync(new URL("../../../examples/browser/web/pkg/browser_example_bg.wasm", import.meta.url));
  const size = gzipSync(module).length;
  t.diagnostic(`${module.length} bytes, ${size} gzipped`);
  assert.ok(size <= 400_000);
});

test("all three tools answer in the page", async (t) => {
  const address = await serve("browser-server", ["page", "--port", "0"]);
  const browser = await chromium.launch({ executablePath: process.env["CHROMIUM"] ?? "" });
  t.after(() => browser.close());
  const context = await browser.newContext({ permissions: ["notifications"], viewport: { width: 1040, height: 800 } });
  const page = await context.newPage();
  const [apiCalls, exceptions]: [string[], Error[]] = [[], []];
  page.on("request", (request) => request.url().includes("/api/") && apiCalls.push(new URL(request.url()).pathname));
  page.on("pageerror", (error) => exceptions.push(error));
  // The real class, which also keeps what it was asked to show.
  await page.addInitScript(`
    window.shown = [];
    window.Notification = class extends Notification {
      constructor(title, options) { super(title, options); shown.push([this.title, this.body]); }
    };`);
  await page.goto(address);

  async function submit(tool: string, fields: Record<string, string> = {}) {
    const [form, cards] = [page.locator(`[data-tool=${tool}]`), page.locator("#results article")];
    for (const [name, value] of Object.entries(fields)) await form.locator(`[name=${name}]`).fill(value);
    const before = await cards.count();
    await form.locator("button").click();
    await cards.nth(before).waitFor();
    return cards.first().locator("dd").allTextContents();
  }

  assert.match((await submit("calculator", { a: "1,250" })).join(), /invalid arguments.*"1,250"/);
  assert.deepEqual(await submit("calculator", { a: "0.1" }), ["0.3", "true"]);
  assert.deepEqual(await submit("show_notification"), ["true"]);
  assert.deepEqual(await page.evaluate("shown"), [["Build finished", "All checks passed."]]);
  assert.deepEqual(apiCalls, []);

  assert.deepEqual(await submit("get_user", { id: "9" }), ["there is no user 9"]);
  assert.deepEqual(await submit("get_user", { id: "2" }), ["Billing <b>team</b>", "billing@example.com"]);
  assert.deepEqual(apiCalls, ["/api/users/9", "/api/users/2"]);
  assert.deepEqual(exceptions, []);
  if (process.env["SCREENSHOT"]) await page.screenshot({ path: process.env["SCREENSHOT"], fullPage: true });
});

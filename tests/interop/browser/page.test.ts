// Drives the example page in headless Chromium, on a phone's screen. SCREENSHOTS names a folder to keep pictures in.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test, type TestContext } from "node:test";
import { gzipSync } from "node:zlib";

import { chromium, type Route } from "playwright-core";

import { serve } from "./programs.ts";

const address = await serve("browser-server", ["page", "--port", "0"]);
const browser = await chromium.launch({ executablePath: process.env["CHROMIUM"] ?? "" });
after(() => browser.close());

const SCREEN = { width: 320, height: 480 };

/** Opens the page, after running `setUp` in it. The test fails if the page throws. */
async function visit(t: TestContext, setUp = "") {
  const context = await browser.newContext({ permissions: ["notifications"], viewport: SCREEN, isMobile: true });
  const page = await context.newPage();
  const exceptions: Error[] = [];
  page.on("pageerror", (error) => exceptions.push(error));
  t.after(async () => {
    const folder = process.env["SCREENSHOTS"];
    if (folder) await page.screenshot({ path: `${folder}/${t.name.replace(/\W+/g, "-")}.png`, fullPage: true });
    await context.close();
    assert.deepEqual(exceptions, []);
  });
  await page.addInitScript(setUp);
  await page.goto(address);

  function form(tool: string) {
    const element = page.locator(`[data-tool=${tool}]`);
    const card = element.locator("article");
    async function submit(fields: Record<string, string> = {}) {
      for (const [label, value] of Object.entries(fields)) {
        const field = element.getByLabel(label);
        await (label === "Operation" ? field.selectOption(value) : field.fill(value));
      }
      await element.getByRole("button").click();
    }
    async function read() {
      await element.locator("article:not([aria-busy])").waitFor();
      const [question, text] = await card.locator("h3, p").allTextContents();
      return { question, [(await element.locator(".failed").count()) ? "error" : "answer"]: text };
    }
    return { element, card, submit, read, ask: (fields?: Record<string, string>) => submit(fields).then(read) };
  }
  return { page, calculator: form("calculator"), notification: form("show_notification"), lookup: form("get_user") };
}

test("the page's module is at most 480 KB gzipped", (t) => {
  const module = readFileSync(new URL("../../../examples/browser/web/pkg/browser_example_bg.wasm", import.meta.url));
  const size = gzipSync(module).length;
  t.diagnostic(`${module.length} bytes, ${size} gzipped`);
  assert.ok(size <= 480_000);
});

test("all three tools answer, and say what was asked", async (t) => {
  // The real class, which also keeps what it was asked to show.
  const { page, calculator, notification, lookup } = await visit(
    t,
    `window.shown = [];
    window.Notification = class extends Notification {
      constructor(title, options) { super(title, options); shown.push([this.title, this.body]); }
    };`,
  );
  const apiCalls: string[] = [];
  page.on("request", (request) => request.url().includes("/api/") && apiCalls.push(new URL(request.url()).pathname));

  assert.deepEqual(await calculator.ask(), { question: "0.1 + 0.2", answer: "=\u00a00.3 (exact)" });
  assert.deepEqual(await notification.ask(), { question: "Notification “Build finished”", answer: "Sent to your notifications." });
  assert.deepEqual(await page.evaluate("shown"), [["Build finished", "All checks passed."]]);
  assert.deepEqual(await lookup.ask({ "User number": "2" }), { question: "User 2", answer: "Billing team\nbilling@example.com" });
  assert.deepEqual(apiCalls, ["/api/users/2"]);
});

test("a result is shown as text, whatever it holds", async (t) => {
  const { page, lookup } = await visit(t);
  const user = { name: '<b>"7"</b> \\', email: "1e3@example.com" };
  await page.route("**/api/**", (route) => route.fulfill({ json: user }));
  assert.equal((await lookup.ask())["answer"], `${user.name}\n${user.email}`);
});

test("each result lands on the screen, even from a button at its foot", async (t) => {
  const { page, calculator, notification, lookup } = await visit(t);
  await calculator.element.getByLabel("First number").fill("9".repeat(60));
  for (const { element, card, ask } of [calculator, notification, lookup]) {
    await element.getByRole("button").evaluate((button) => button.scrollIntoView({ block: "end" }));
    await ask();
    const { x, y, width, height } = (await card.boundingBox())!;
    assert.ok(x >= 0 && y >= 0 && x + width <= SCREEN.width && y + height <= SCREEN.height, `${[x, y, width, height]}`);
  }
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), SCREEN.width);
});

test("an error names the field by its label, and says how to write a number", async (t) => {
  const { calculator, notification, lookup } = await visit(t);
  for (const written of ["1,5", "1 250", ".5", "", "one"]) {
    assert.match((await calculator.ask({ "First number": written }))["error"]!, /^First number: .*a point for decimals/);
  }
  assert.match((await calculator.ask({ "Second number": "2,5" }))["error"]!, /^First number: .*\nSecond number: /);
  const byZero = await calculator.ask({ "First number": "1", Operation: "divide", "Second number": "0" });
  assert.deepEqual(byZero, { question: "1 ÷ 0", error: "Second number: division by zero." });
  assert.equal(await calculator.element.locator("[aria-invalid]").getAttribute("name"), "b");

  assert.match((await notification.ask({ Title: "" }))["error"]!, /^Title: .*1 character/);
  assert.match((await lookup.ask({ "User number": "0" }))["error"]!, /^User number: .*at least 1/);
  for (const written of ["1,5", "1.5", ""]) {
    assert.equal((await lookup.ask({ "User number": written }))["error"], "User number: write a whole number, like 2.");
  }
});

test("every digit is shown where JSON.parse gives no source text", async (t) => {
  const { calculator } = await visit(
    t,
    `const parse = JSON.parse;
    JSON.parse = (json, revive) => parse(json, revive && ((key, value) => revive(key, value)));`,
  );
  const sum = await calculator.ask({ "First number": "-9007199254740993", "Second number": "0.25" });
  assert.equal(sum["answer"], "=\u00a0-9007199254740992.75 (exact)");
  const third = await calculator.ask({ "First number": "1", Operation: "divide", "Second number": "3" });
  assert.equal(third["answer"], `≈\u00a00.${"3".repeat(34)} (rounded)`);
});

for (const [state, setUp, reason] of [
  ["blocked", `Notification.requestPermission = async () => "denied"`, /^Notifications are blocked; allow them/],
  ["dismissed", `Notification.requestPermission = async () => "default"`, /^Permission was not given/],
  ["missing", "delete window.Notification", /^This browser cannot show notifications/],
  [
    "only for service workers",
    `window.Notification = class extends Notification { constructor() { throw new TypeError("Illegal constructor"); } }`,
    /^This browser cannot show notifications/,
  ],
] as const) {
  test(`a notification fails in plain words when they are ${state}`, async (t) => {
    const { notification } = await visit(t, setUp);
    assert.match((await notification.ask())["error"]!, reason);
  });
}

test("too many notifications are told to wait", async (t) => {
  const { notification } = await visit(t);
  let error;
  for (let sent = 0; sent < 30 && !error; sent++) ({ error } = await notification.ask());
  assert.match(error!, /Wait a little/);
});

test("a late answer does not replace a newer one", async (t) => {
  const { page, lookup } = await visit(t);
  const held = Promise.withResolvers<Route>();
  await page.route("**/api/users/1", held.resolve);
  await lookup.submit();
  assert.deepEqual(await lookup.card.locator("h3, p").allTextContents(), ["User 1", "Waiting for the answer…"]);
  const newer = await lookup.ask({ "User number": "9" });
  assert.deepEqual(newer, { question: "User 9", error: "There is no user 9." });

  const finished = page.waitForEvent("requestfinished", (request) => request.url().endsWith("/1"));
  await (await held.promise).continue();
  await finished;
  await page.evaluate("new Promise((resolve) => requestIdleCallback(resolve))");
  assert.deepEqual(await lookup.read(), newer);
});

test("a failed lookup says why", async (t) => {
  const { page, lookup } = await visit(t);
  const html = { contentType: "text/html", body: "<h1>Gateway</h1>" };
  const failures: [(route: Route) => unknown, RegExp][] = [
    [(route) => route.abort(), /^The server could not be reached/],
    [(route) => route.fulfill({ status: 500 }), /^The server failed with status 500\.$/],
    [(route) => route.fulfill({ status: 404, ...html }), /^The server failed with status 404\.$/],
    [(route) => route.fulfill(html), /^The server's answer could not be read\.$/],
    [() => {}, /^No answer came in time/],
  ];
  for (const [fail, reason] of failures) {
    await page.route("**/api/**", fail, { times: 1 });
    assert.match((await lookup.ask())["error"]!, reason);
  }
});

test("a page whose module is missing says how to build it", async (t) => {
  const { page } = await visit(t);
  await page.locator("#tools:enabled").waitFor();
  await page.route("**/pkg/**", (route) => route.fulfill({ status: 404 }));
  await page.reload();
  assert.match(await page.getByRole("alert").innerText(), /build-page\.sh/);
});

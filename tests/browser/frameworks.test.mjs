// The lifecycle under real Turbo and real htmx.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, eventually, expectTools, listTools, useBrowser } from "./support/browser.mjs";
import { RUNTIME, html, manifest, reply, serve, tool } from "./support/site.mjs";

const open = useBrowser();
const TURBO = '<meta name="turbo-prefetch" content="false"><script type="module" src="/turbo.js"></script>';
const HTMX = '<script src="/htmx.js"></script>';

/** As the Rust helper writes it: the runtime's element follows each manifest. */
const tools = (...names) => manifest(names.map((name) => tool(name, "POST", "/api"))) + RUNTIME;

/** Opens the site, and fails the test if the page is ever loaded anew or complains. */
async function openOn(t, routes) {
  const { url, calls } = await serve(t, routes);
  const page = await open(t, url);
  await page.evaluate(() => (window.isFirstLoad = true));
  const expect = async (names) => {
    await expectTools(page, names);
    assert.deepEqual([await page.evaluate(() => window.isFirstLoad), page.warnings, page.errors], [true, [], []]);
  };
  return { page, calls, expect };
}

test("Turbo Drive visits and restorations, with each page's own token", async (t) => {
  const { page, calls, expect } = await openOn(t, {
    "/": html(`<a href="/next">go</a>${tools("a", "both")}`, TURBO),
    "/next": html(tools("b", "both"), TURBO).replace('"first"', '"second"'),
  });
  await expect(["a", "both"]);
  await page.click("a");
  await expect(["b", "both"]);
  await callTool(page, "both");
  assert.equal(calls[0].headers["x-csrf-token"], "second");
  await page.goBack();
  await expect(["a", "both"]);
});

test("Turbo's cached preview offers no tools", async (t) => {
  const form = `<form>${manifest([tool("form", "POST", "/api", { form: {} })])}</form>`;
  const home = reply(200, html(`<a id="away" href="/next">go</a>${tools("a")}${form}`, TURBO), "text/html");
  const held = [];
  const routes = { "/": home, "/next": html(`<a id="home" href="/">home</a>${tools("b")}`, TURBO) };
  const { page, expect } = await openOn(t, routes);
  await expect(["a", "form"]);
  await page.click("#away");
  await expect(["b"]);
  routes["/"] = (response) => held.push(response);
  await page.click("#home", { noWaitAfter: true });
  await page.waitForSelector("html[data-turbo-preview] #away");
  await expect([]);
  await eventually(() => home(held.pop()));
  await expect(["a", "form"]);
});

test("Turbo Frames", async (t) => {
  const { page, expect } = await openOn(t, {
    "/": html(`${tools("outer")}<turbo-frame id="f"><a href="/frame">go</a>${tools("a")}</turbo-frame>`, TURBO),
    "/frame": `${tools("ignored")}<turbo-frame id="f">${tools("b")}</turbo-frame>`,
  });
  await expect(["a", "outer"]);
  await page.click("a");
  await expect(["b", "outer"]);
});

test("Turbo Streams", async (t) => {
  const stream = `<turbo-stream action="remove" target="old"></turbo-stream>
    <turbo-stream action="append" target="list"><template>${tools("b")}</template></turbo-stream>`;
  const { page, expect } = await openOn(t, {
    "/": html(
      `<form method="post" action="/stream"><button>go</button></form><div id="list"><p id="old">${tools("a")}</p></div>`,
      TURBO,
    ),
    "/stream": reply(200, stream, "text/vnd.turbo-stream.html"),
  });
  await expect(["a"]);
  await page.click("button");
  await expect(["b"]);
});

test("Turbo morphing, which rewrites a manifest in place and strips a form's attributes", async (t) => {
  const head = `${TURBO}<meta name="turbo-refresh-method" content="morph">`;
  const form = `<form id="form">${manifest([tool("form", "POST", "/api", { form: {} })])}</form>`;
  const routes = { "/": html(`<main id="main">${tools("a", "kept")}</main>${form}`, head) };
  const { page, expect } = await openOn(t, routes);
  await expect(["a", "form", "kept"]);
  routes["/"] = html(`<main id="main">${tools("b", "kept")}</main>${form}`, head);
  await page.evaluate(() => {
    window.main = document.querySelector("main");
    window.Turbo.visit(location.href, { action: "replace" });
  });
  await expect(["b", "form", "kept"]);
  assert.ok(await page.evaluate(() => window.main.isConnected), "the page was replaced, not morphed");
});

test("htmx swaps, out-of-band swaps and boosted links", async (t) => {
  const body = `<button hx-get="/part" hx-target="#box">swap</button><a hx-boost="true" href="/next">go</a>
    <div id="box">${tools("a")}</div><div id="side">${tools("side")}</div>`;
  const { page, expect } = await openOn(t, {
    "/": html(body, HTMX),
    "/part": `<p>${tools("b")}</p><div id="side" hx-swap-oob="true">${tools("other-side")}</div>`,
    "/next": html(tools("c"), HTMX),
  });
  await expect(["a", "side"]);
  await page.click("button");
  await expect(["b", "other-side"]);
  await page.click("a");
  await expect(["c"]);
  assert.equal((await callTool(page, (await listTools(page))[0].name)).status, "completed");
});

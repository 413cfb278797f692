// Forms as tools.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, eventually, expectTools, useBrowser } from "./support/browser.mjs";
import { html, manifest, reply, serve, tool } from "./support/site.mjs";

const open = useBrowser();

async function openOn(t, form, head) {
  const properties = {
    id: { type: "integer" },
    note: { type: "string" },
    count: { type: "integer" },
    rush: { type: "boolean" },
  };
  const entry = tool("order", "POST", "/things/{id}", { inputSchema: { properties, required: ["id"] }, form });
  const markup = `<form method="post" action="/human" hx-post="/human">${manifest([entry])}
    <input type="hidden" name="id" value="7"><input type="hidden" name="csrf_token" value="first">
    <input name="note"><input type="number" name="count"><input type="checkbox" name="rush"><button>Order</button></form>`;
  const people = [];
  const human = (response, request) => people.push(request.method) && reply(200, "Thanks", "text/html")(response);
  const site = await serve(t, { "/": html(markup, head), "/things/7": reply(201, '{"ok":true}'), "/human": human });
  return { ...site, people, page: await open(t, site.url) };
}

const FRAMEWORKS = {
  "a plain page": "",
  Turbo: '<script type="module" src="/turbo.js"></script>',
  htmx: '<script src="/htmx.js"></script>',
};

for (const [name, head] of Object.entries(FRAMEWORKS)) {
  test(`an agent's submit reaches the action once, and inherits nothing from the last, on ${name}`, async (t) => {
    const { page, calls, people } = await openOn(t, { autosubmit: true }, head);
    const result = await callTool(page, "order", { note: "By the door", count: 2, rush: true });
    assert.deepEqual(result, { status: "completed", httpStatus: 201, data: { ok: true }, error: null });
    await callTool(page, "order", { count: 3 });
    const bodies = ['{"note":"By the door","count":2,"rush":true}', '{"count":3,"rush":false}'];
    assert.deepEqual([calls.map((call) => call.body), people], [bodies, []]);
    assert.equal(calls[0].headers["x-csrf-token"], "first");
  });
}

test("without autosubmit the agent fills the form in, and the visitor sends it", async (t) => {
  const { page, calls } = await openOn(t, {});
  const result = callTool(page, "order", { note: "Check this" });
  await eventually(async () => assert.equal(await page.inputValue("[name=note]"), "Check this"));
  assert.deepEqual(calls, []);
  await page.click("button");
  assert.equal((await result).status, "completed");
});

test("a person's own submit goes where it always did", async (t) => {
  const { page, calls, people } = await openOn(t, { autosubmit: true });
  await expectTools(page, ["order"]);
  await page.click("button");
  await page.getByText("Thanks").waitFor();
  assert.deepEqual([calls, people], [[], ["POST"]]);
});

test("a form stops being a tool when its manifest goes", async (t) => {
  const { page } = await openOn(t, { autosubmit: true });
  await expectTools(page, ["order"]);
  await page.evaluate(() => document.querySelector("form script").remove());
  await expectTools(page, []);
});

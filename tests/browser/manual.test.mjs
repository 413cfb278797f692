// The JavaScript in the manual.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { callTool, eventually, expectTools, listTools, useBrowser } from "./support/browser.mjs";
import { signIn, startHelpdesk } from "./support/helpdesk.mjs";
import { html, manifest, serve, tool } from "./support/site.mjs";

const open = useBrowser();

const script = (page) => readFileSync(new URL(`../../${page}`, import.meta.url), "utf8").match(/```js\n(.*?)```/s)[1];

test("the documented listener hears a call's name, input and result", async (t) => {
  const inputSchema = { type: "object", properties: { city: { type: "string", description: "A city." } } };
  const page = await open(t, (await serve(t, { "/": html(manifest([tool("a", "GET", "/a", { inputSchema })])) })).url);
  await page.evaluate(script("docs/page-tools.md").replace("/* ... */", "window.heard = [name, input, result];"));
  await expectTools(page, ["a"]);
  assert.deepEqual((await listTools(page))[0].inputSchema, inputSchema);
  const result = await callTool(page, "a", { city: "Porto" });
  await eventually(async () =>
    assert.deepEqual(await page.evaluate(() => window.heard), ["a", { city: "Porto" }, result]),
  );
});

test("the example's lines for the browser's console add a comment", async (t) => {
  const page = await signIn(await open(t, (await startHelpdesk(t)).url), "Ada");
  await eventually(async () => assert.ok((await listTools(page)).some(({ name }) => name === "add_comment")));
  const lines = script("examples/helpdesk/README.md");
  await page.evaluate(`(async () => { ${lines} })()`);
  await page.locator("article", { hasText: lines.match(/body: "(.*?)"/)[1] }).waitFor();
});

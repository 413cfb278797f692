// A tool is offered while a manifest that names it is in the document.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, eventually, expectTools, listTools, useBrowser } from "./support/browser.mjs";
import { RUNTIME, html, manifest, reply, serve, tool } from "./support/site.mjs";

const open = useBrowser();

const openOn = async (t, page, routes) => open(t, (await serve(t, { "/": page, ...routes })).url);
const fill = (page, id, markup) =>
  page.evaluate(([id, markup]) => (document.getElementById(id).innerHTML = markup), [id, markup]);

test("the browser gets the title, description and annotations", async (t) => {
  const annotations = { readOnlyHint: true, untrustedContentHint: true, consequentialHint: true };
  const page = await openOn(t, html(manifest([tool("a", "GET", "/a", { title: "A tool", annotations })])));
  await expectTools(page, ["a"]);
  const [offered] = await listTools(page);
  assert.deepEqual([offered.title, offered.description], ["A tool", "The tool a."]);
  assert.deepEqual({ ...offered.annotations, ...annotations }, offered.annotations);
});

test("a client router adds, changes and removes tools, and identical ones merge", async (t) => {
  const page = await openOn(t, html(`<div id="one">${manifest([tool("a")])}</div><div id="two"></div>`));
  await page.evaluate(() => history.pushState({}, "", "/other"));
  await fill(page, "two", manifest([tool("a"), tool("b")]));
  await expectTools(page, ["a", "b"]);
  await fill(page, "two", "");
  await expectTools(page, ["a"]);
  await fill(page, "one", manifest([{ ...tool("a"), description: "Changed." }]));
  await eventually(async () => assert.equal((await listTools(page))[0].description, "Changed."));
  await fill(page, "one", "");
  await expectTools(page, []);
  assert.deepEqual([page.warnings, page.errors], [[], []]);
});

test("tools work after a return from the back/forward cache", async (t) => {
  const page = await openOn(t, html(manifest([tool("a")])), { "/next": html(manifest([tool("b")])) });
  await page.evaluate(() => addEventListener("pageshow", (event) => (window.wasCached = event.persisted)));
  await page.evaluate(() => setTimeout(() => location.assign("/next")));
  await expectTools(page, ["b"]);
  await page.evaluate(() => setTimeout(() => history.back()));
  // Playwright's own handles don't follow a page out of that cache.
  const devtools = await page.context().newCDPSession(page);
  const expression = `(async () => {
    const tools = await document.modelContext.getTools();
    const { status } = JSON.parse(await document.modelContext.executeTool(tools[0], {}));
    return [window.wasCached, tools.map((tool) => tool.name), status];
  })()`;
  await eventually(async () => {
    const { result } = await devtools.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    assert.deepEqual(result.value, [true, ["a"], "completed"]);
  });
});

test("a bad entry costs only its own tool, with one warning", async (t) => {
  const bad = [
    null,
    tool("bad name", "GET", "/x"),
    { ...tool("blank"), description: " " },
    tool("method", "HEAD"),
    tool("host", "GET", "//localhost/x"),
    tool("backslash", "GET", "/\\localhost/x"),
    tool("segment", "GET", "/{id}"),
    tool("nested", "POST", "/x", { inputSchema: { properties: { a: { type: "object" } } } }),
    tool("liar", "POST", "/x", { annotations: { readOnlyHint: true } }),
    tool("twin"),
  ];
  const broken = '<script type="application/json" data-putlog>{</script>';
  const manifests = manifest([...bad, tool("good")]) + broken + manifest([tool("twin", "POST")]);
  const page = await openOn(t, html(`${manifests}<div id="more"></div>`));
  await expectTools(page, ["good"]);
  await fill(page, "more", manifest([tool("later")]));
  await expectTools(page, ["good", "later"]);
  assert.equal(page.warnings.length, bad.length + 1, page.warnings.join("\n"));
  assert.deepEqual(page.errors, []);
});

test("a name that another script owns stays with that script", async (t) => {
  const theirs = `<script>document.modelContext.registerTool({ name: "a", description: "Theirs.", execute: () => 7 })</script>`;
  const page = await openOn(t, html(`<div id="ours">${manifest([tool("a"), tool("b")])}</div>`, theirs));
  await expectTools(page, ["a", "b"]);
  await eventually(() => assert.match(page.warnings.join("\n"), /^Putlog: a is not offered[^\n]*$/));
  await fill(page, "ours", "");
  await expectTools(page, ["a"]);
  assert.equal(await callTool(page, "a"), 7);
});

test("an old registration that rejects late leaves its replacement alone", async (t) => {
  // The native method still does the work. Only its first answer is held back.
  const delay = `<script>
    const register = document.modelContext.registerTool.bind(document.modelContext);
    document.modelContext.registerTool = (...given) => {
      const done = register(...given);
      return window.rejectFirst ? done : new Promise((_, reject) => (window.rejectFirst = reject));
    };
  </script>`;
  const page = await openOn(t, html(`<div id="box">${manifest([tool("a")])}</div>`, delay));
  await expectTools(page, ["a"]);
  await fill(page, "box", manifest([{ ...tool("a"), description: "New." }]));
  await page.evaluate(() => window.rejectFirst(new Error("late")));
  await eventually(async () => assert.equal((await listTools(page))[0].description, "New."));
  await fill(page, "box", "");
  await expectTools(page, []);
  assert.deepEqual(page.warnings, []);
});

test("the caller gets the result of a tool whose manifest goes away", async (t) => {
  const box = `<div id="during">${manifest([tool("during", "POST")])}</div><div id="after">${manifest([tool("after", "POST")])}</div>`;
  const remove = `<script>addEventListener("putlog:result", ({ detail }) => document.getElementById(detail.name).remove())</script>`;
  const page = await openOn(t, html(box, remove), {
    "/during": (response) => fill(page, "during", "").then(() => reply(200, "1")(response)),
  });
  assert.equal((await callTool(page, "during")).data, 1);
  assert.equal((await callTool(page, "after")).status, "completed");
  await expectTools(page, []);
});

test("a second copy of the runtime stands back", async (t) => {
  const page = await openOn(t, html(manifest([tool("a")]) + RUNTIME.replace(".js", ".js?next-release")));
  assert.equal((await callTool(page, "a")).status, "completed");
  assert.deepEqual(page.warnings, []);
});

test("it runs under a policy that admits only a nonce and Trusted Types", async (t) => {
  const policy =
    "default-src 'none'; img-src 'self'; script-src 'nonce-n'; connect-src 'self'; require-trusted-types-for 'script'";
  const markup = html(manifest([tool("a", "POST")])).replace('type="module"', 'type="module" nonce="n"');
  const page = await openOn(t, reply(200, markup, "text/html", { "Content-Security-Policy": policy }));
  assert.equal((await callTool(page, "a")).status, "completed");
  assert.deepEqual(page.errors, []);
});

test("it is silent where the page's policy switches tools off", async (t) => {
  const page = await openOn(
    t,
    reply(200, html(manifest([tool("a")])), "text/html", { "Permissions-Policy": "tools=()" }),
  );
  await assert.rejects(listTools(page));
  assert.deepEqual([page.warnings, page.errors], [[], []]);
});

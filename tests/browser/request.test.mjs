// From an agent's input to the request, or to a refusal.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, useBrowser } from "./support/browser.mjs";
import { html, manifest, serve, tool } from "./support/site.mjs";

const open = useBrowser();

const properties = {
  id: { type: "string" },
  count: { type: "integer", minimum: 0, maximum: 9 },
  stars: { type: "integer" },
  price: { type: "number" },
  rush: { type: "boolean" },
  size: { type: "string", enum: ["s", "l"] },
};
const inputs = { inputSchema: { type: "object", properties, required: ["id"] }, enums: { stars: [3, 5] } };
const PATH = "/things/{id}/parts";

async function openOn(t, tools, settings, head) {
  const site = await serve(t, { "/": html(manifest(tools, settings), head) });
  return { ...site, page: await open(t, site.url) };
}

function setToken(page, token) {
  return page.evaluate((token) => {
    document.querySelector("meta[name=csrf-token]")?.remove();
    if (token !== null)
      document.head.append(Object.assign(document.createElement("meta"), { name: "csrf-token", content: token }));
  }, token);
}

test("bad input fails, names the parameter, and sends nothing", async (t) => {
  const { page, calls } = await openOn(t, [tool("read", "GET", PATH, inputs), tool("write", "POST", PATH, inputs)]);
  const cases = [
    [{}, "missing_parameter", "id"],
    [{ id: null }, "missing_parameter", "id"],
    [{ id: "a", colour: "red" }, "unknown_parameter", "colour"],
    [{ id: "a", toString: 1 }, "unknown_parameter", "toString"],
    [{ id: 7 }, "invalid_parameter_type", "id"],
    [{ id: ["a"] }, "invalid_parameter_type", "id"],
    [{ id: "a", count: "1" }, "invalid_parameter_type", "count"],
    [{ id: "a", count: 1.5 }, "invalid_parameter_type", "count"],
    [{ id: "a", stars: 2 ** 53 }, "invalid_parameter_type", "stars"],
    [{ id: "a", rush: "true" }, "invalid_parameter_type", "rush"],
    [{ id: "a", size: "S" }, "invalid_parameter_enum", "size"],
    [{ id: "a", stars: 4 }, "invalid_parameter_enum", "stars"],
    [{ id: "a", count: 10 }, "invalid_input", "count"],
    [{ id: "a", count: -1 }, "invalid_input", "count"],
    ...["", ".", "..", "../x", "a/b", "a\\b"].map((id) => [{ id }, "invalid_input", "id"]),
    [["a"], "invalid_input", "input"],
  ];
  for (const name of ["read", "write"]) {
    for (const [input, code, culprit] of cases) {
      const { status, httpStatus, error } = await callTool(page, name, input);
      assert.deepEqual([status, httpStatus, error.code], ["failed", null, code], JSON.stringify(input));
      assert.ok(error.message.includes(culprit), error.message);
    }
  }
  assert.deepEqual(calls, []);
});

test("each parameter travels in its own place", async (t) => {
  const input = { id: "a?b#c %2e", count: 0, price: 1.5, rush: false, size: null };
  const path = "/things/a%3Fb%23c%20%252e/parts";
  const cases = [
    [{ method: "GET" }, `${path}?count=0&price=1.5&rush=false`, ""],
    [{ method: "DELETE" }, `${path}?count=0&price=1.5&rush=false`, ""],
    [{ method: "POST" }, path, '{"count":0,"price":1.5,"rush":false}'],
    [{ method: "PUT", query: ["rush"] }, `${path}?rush=false`, '{"count":0,"price":1.5}'],
    [{ method: "PATCH", body: "form" }, path, "count=0&price=1.5&rush=false"],
  ];
  const tools = cases.map(([request]) => ({ ...tool(request.method), ...inputs, request: { ...request, path: PATH } }));
  const { page, calls } = await openOn(t, tools, {}, '<base href="/elsewhere/">');
  for (const [{ method }, url, body] of cases) {
    assert.equal((await callTool(page, method, input)).status, "completed");
    const sent = calls.pop();
    assert.deepEqual([sent.method, sent.url, sent.body], [method, url, body]);
  }
});

test("a JSON body carries lists, checked item by item", async (t) => {
  const inputSchema = { properties: { sizes: { type: "array", items: properties.size } } };
  const { page, calls } = await openOn(t, [tool("write", "POST", "/api", { inputSchema })]);
  assert.equal((await callTool(page, "write", { sizes: "s" })).error.code, "invalid_parameter_type");
  assert.equal((await callTool(page, "write", { sizes: ["s", "m"] })).error.code, "invalid_parameter_enum");
  await callTool(page, "write", { sizes: ["s", "l"] });
  assert.deepEqual(
    calls.map((call) => call.body),
    ['{"sizes":["s","l"]}'],
  );
});

test("a write carries the cookies, a key of its own, and the token of that moment", async (t) => {
  const { page, calls } = await openOn(t, [tool("read"), tool("write", "POST")]);
  await page.evaluate(() => (document.cookie = "session=1"));
  await callTool(page, "write");
  await setToken(page, "second");
  await callTool(page, "write");
  await callTool(page, "read");
  const sent = (header) => calls.map((call) => call.headers[header]);
  assert.deepEqual(sent("x-csrf-token"), ["first", "second", undefined]);
  assert.deepEqual(sent("cookie"), ["session=1", "session=1", "session=1"]);
  const [one, two, none] = sent("idempotency-key");
  assert.ok(one && two && one !== two && !none);
});

test("without a usable token a write is not sent, and a read is", async (t) => {
  const { page, calls } = await openOn(t, [tool("read"), tool("write", "POST")]);
  for (const [token, code] of [
    [null, "missing_csrf"],
    [" ", "missing_csrf"],
    ["a\nb", "invalid_csrf"],
    ["✓", "invalid_csrf"],
  ]) {
    await setToken(page, token);
    const { status, error } = await callTool(page, "write");
    assert.deepEqual([status, error.code], ["failed", code]);
    assert.equal((await callTool(page, "read")).status, "completed");
  }
  assert.ok(calls.every((call) => call.method === "GET"));
});

test("an application names its own token, or says that it has none", async (t) => {
  const csrf = { meta: "xsrf", header: "X-XSRF" };
  const named = await openOn(t, [tool("write", "POST")], { csrf }, '<meta name="xsrf" content="own">');
  await callTool(named.page, "write");
  assert.equal(named.calls[0].headers["x-xsrf"], "own");

  const { page } = await openOn(t, [tool("write", "POST")], { csrf: false });
  await setToken(page, null);
  assert.equal((await callTool(page, "write")).status, "completed");
});

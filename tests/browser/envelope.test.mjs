// Each way that a request can end, for a read and for a write.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callTool, cancelCall, eventually, expectTools, useBrowser } from "./support/browser.mjs";
import { html, manifest, reply, serve, tool } from "./support/site.mjs";

const open = useBrowser();
const JSON_TYPE = { "Content-Type": "application/json" };
const HUGE = JSON.stringify("x".repeat(60_000));

const hang = () => {};
const drop = (response) => response.destroy();
const stall = (status) => (response) => response.writeHead(status, JSON_TYPE).write("{");
const breakOff = (response) => response.writeHead(200, JSON_TYPE).write("{", () => response.socket.end());

async function openOn(t, handler, settings) {
  const tools = [tool("read", "GET", "/api"), tool("write", "POST", "/api")];
  const site = await serve(t, { "/": html(manifest(tools, settings)), "/api": handler });
  return { ...site, page: await open(t, site.url) };
}

// What happened, the server, a read's status, a write's status, the HTTP status, the data, the error's code.
const ROWS = [
  ["200 with JSON", reply(200, '{"a":1}'), "completed", "completed", 200, { a: 1 }],
  ["201 with a +json type", reply(201, "[1]", "application/vnd.api+json"), "completed", "completed", 201, [1]],
  ["204", reply(204), "completed", "completed", 204, null],
  ["200 with no body", reply(200, "", "text/html"), "completed", "completed", 200, null],
  ["202 with JSON", reply(202, '{"job":1}'), "accepted", "accepted", 202, { job: 1 }],
  ["202 with text", reply(202, "queued", "text/plain"), "accepted", "accepted", 202, null],
  ["200 with HTML", reply(200, "<p>", "text/html"), "failed", "unknown", 200, null, "non_json_response"],
  ["200 with bad JSON", reply(200, "{"), "failed", "unknown", 200, null, "invalid_json"],
  ["200 that is not UTF-8", reply(200, Buffer.from([34, 255, 34])), "failed", "unknown", 200, null, "invalid_json"],
  ["200 that breaks off", breakOff, "failed", "unknown", 200, null, "request_failed"],
  ["200 whose body never ends", stall(200), "failed", "unknown", 200, null, "timeout"],
  ["a dropped connection", drop, "failed", "unknown", null, null, "request_failed"],
  ["no answer", hang, "failed", "unknown", null, null, "timeout"],
  [
    "a redirect",
    reply(307, "", "text/html", { Location: "/next" }),
    "failed",
    "unknown",
    null,
    null,
    "redirect_blocked",
  ],
  ["422 with JSON", reply(422, '{"why":"no"}'), "failed", "failed", 422, { why: "no" }, "http_error"],
  ["403 with HTML", reply(403, "<p>", "text/html"), "failed", "failed", 403, null, "http_error"],
  ["408", reply(408), "failed", "unknown", 408, null, "http_error"],
  ["500", reply(500, "<p>", "text/html"), "failed", "unknown", 500, null, "http_error"],
  ["200 over the limit", reply(200, HUGE), "completed", "completed", 200, null, "result_too_large"],
  ["400 over the limit", reply(400, HUGE), "failed", "failed", 400, null, "result_too_large"],
];

for (const [what, handler, read, write, httpStatus, data, code] of ROWS) {
  test(what, async (t) => {
    const { page, calls } = await openOn(t, handler, code === "timeout" ? { timeoutMs: 2000 } : {});
    for (const [name, status] of Object.entries({ read, write })) {
      const { error, ...result } = await callTool(page, name);
      assert.deepEqual({ ...result, code: error?.code }, { status, httpStatus, data, code });
      assert.equal(/check before you try again/.test(error?.message), status === "unknown");
    }
    assert.deepEqual(
      calls.map(({ method, url }) => `${method} ${url}`),
      ["GET /api", "POST /api"],
    );
  });
}

test("integers beyond 2^53 arrive as exact strings", async (t) => {
  const { page } = await openOn(t, reply(200, "[9007199254740991, -9007199254740993, 123456789012345678901234, 1e20]"));
  const { data } = await callTool(page, "read");
  assert.deepEqual(data, [9007199254740991, "-9007199254740993", "123456789012345678901234", 1e20]);
});

test("cancelling a call closes its request", async (t) => {
  const responses = [];
  const { page } = await openOn(t, (response) => responses.push(response));
  // The browser drops a cancelled call's result, so it is read from the page's event.
  await page.evaluate(() => document.addEventListener("putlog:result", (event) => (window.heard = event.detail)));
  for (const [name, status] of Object.entries({ read: "failed", write: "unknown" })) {
    const refused = assert.rejects(callTool(page, name));
    await eventually(() => assert.equal(responses.length, 1));
    await cancelCall(page);
    await refused;
    const response = responses.pop();
    await eventually(() => assert.ok(response.closed));
    await eventually(async () => {
      const heard = await page.evaluate(() => window.heard);
      assert.deepEqual([heard.name, heard.result.status, heard.result.error.code], [name, status, "cancelled"]);
    });
  }
});

test("a call that is aborted before it is sent fails, and sends nothing", async (t) => {
  const { page, calls } = await openOn(t, reply(200));
  // The browser never starts such a call by itself, so the registered function is kept and handed the signal.
  await page.addInitScript(() => {
    const register = document.modelContext.registerTool.bind(document.modelContext);
    window.kept = {};
    document.modelContext.registerTool = (tool, options) => register((window.kept[tool.name] = tool), options);
  });
  await page.reload();
  await expectTools(page, ["read", "write"]);
  for (const name of ["read", "write"]) {
    const result = await page.evaluate((name) => window.kept[name].execute({}, { signal: AbortSignal.abort() }), name);
    assert.deepEqual([result.status, result.error.code], ["failed", "cancelled"]);
  }
  assert.deepEqual(calls, []);
  assert.equal((await page.evaluate(() => window.kept.read.execute())).status, "completed");
});

// Real Chromium, and the agent's side of its native WebMCP.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

/** How long a test waits for something that must happen. It only matters when the test fails. */
const PATIENCE_MS = 30_000;

export function launch({ webmcp = true } = {}) {
  return chromium.launch({
    executablePath: process.env.PUTLOG_TEST_CHROMIUM ?? "/usr/bin/chromium",
    args: webmcp ? ["--enable-features=WebMCP"] : [],
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
  });
}

/**
 * Shares one browser among a file's tests. The function that it gives opens a page with no cookies, closes it with
 * the test, and collects its console warnings in `page.warnings` and its errors in `page.errors`.
 */
export function useBrowser(options) {
  let browser;
  before(async () => (browser = await launch(options)));
  after(() => browser?.close());
  return async (t, url) => {
    const context = await browser.newContext();
    t.after(() => context.close());
    const page = Object.assign(await context.newPage(), { warnings: [], errors: [] });
    page.on("pageerror", (error) => page.errors.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "warning") page.warnings.push(message.text());
      if (message.type() === "error") page.errors.push(message.text());
    });
    await page.goto(url);
    return page;
  };
}

/** Repeats an assertion until it holds. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function listTools(page) {
  return page.evaluate(async () =>
    (await document.modelContext.getTools()).map(({ name, title, description, inputSchema, annotations }) => {
      return { name, title, description, inputSchema, annotations };
    }),
  );
}

/** Waits until the page offers exactly these tools. */
export function expectTools(page, names) {
  return eventually(async () => {
    assert.deepEqual((await listTools(page)).map((tool) => tool.name).sort(), names.toSorted());
  });
}

/** Calls a tool as an agent does, and gives its result. `cancelCall` cancels the latest call. */
export async function callTool(page, name, input = {}) {
  await eventually(async () =>
    assert.ok(
      (await listTools(page)).some((tool) => tool.name === name),
      `no ${name}`,
    ),
  );
  const text = await page.evaluate(
    async ([name, input]) => {
      const tool = (await document.modelContext.getTools()).find((tool) => tool.name === name);
      window.agentCall = new AbortController();
      return document.modelContext.executeTool(tool, input, { signal: window.agentCall.signal });
    },
    [name, input],
  );
  return JSON.parse(text);
}

export function cancelCall(page) {
  return page.evaluate(() => window.agentCall.abort());
}

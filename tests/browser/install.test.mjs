// `putlog install`, and the manifest in the docs, as an application in another language uses them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { callTool, useBrowser } from "./support/browser.mjs";
import { binary } from "./support/helpdesk.mjs";
import { reply, serve } from "./support/site.mjs";

const open = useBrowser();

function assets(t) {
  const scratch = mkdtempSync(join(tmpdir(), "putlog-install-"));
  t.after(() => rmSync(scratch, { recursive: true }));
  const folder = join(scratch, "public", "my assets");
  return {
    file: join(folder, "putlog.js"),
    install: () => spawnSync(binary("putlog"), ["install", folder], { encoding: "utf8" }),
  };
}

test("the installed runtime serves the documented manifest", async (t) => {
  const { file, install } = assets(t);
  assert.equal(install().status, 0);
  const docs = readFileSync(new URL("../../docs/page-tools.md", import.meta.url), "utf8");
  const [, markup] = docs.split("## From another language")[1].match(/```html\n(.*?)```/s);
  const { url, calls } = await serve(t, {
    "/": markup,
    "/assets/putlog.js": reply(200, readFileSync(file), "text/javascript"),
  });
  const result = await callTool(await open(t, url), "add_comment", { ticket_id: 7, body: "Hello" });
  assert.deepEqual(
    [result.status, calls[0].url, calls[0].body],
    ["completed", "/tickets/7/comments", '{"body":"Hello"}'],
  );
});

test("installing twice is safe, and a conflicting file is left alone", (t) => {
  const { file, install } = assets(t);
  assert.equal(install().stdout, `${file} is installed\n`);
  const again = install();
  assert.deepEqual([again.status, again.stdout], [0, `${file} is up to date\n`]);

  writeFileSync(file, "// ours");
  const refused = install();
  assert.deepEqual([refused.status, readFileSync(file, "utf8")], [1, "// ours"]);
  assert.match(refused.stderr, /a different file is there/);
});

// The example application, and other programs that a test starts.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "./browser.mjs";

/** A program that `cargo build --workspace` has made. */
export function binary(name) {
  return join(
    process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../target", import.meta.url)),
    "debug",
    name,
  );
}

/** Runs a program until the test ends. It resolves once the output matches `ready`, with that match. */
export async function start(t, command, args, { env, ready }) {
  const child = spawn(command, args, { env: { ...process.env, NO_COLOR: "1", ...env } });
  await once(child, "spawn");
  const exited = once(child, "exit");
  t.after(() => child.kill("SIGINT") && exited);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const match = await eventually(() => output.match(ready) ?? Promise.reject(new Error(`${command} said: ${output}`)));
  return { match, output: () => output };
}

export async function startHelpdesk(t, env = {}) {
  const { match, output } = await start(t, binary("helpdesk"), [], {
    env: { PORT: "0", ...env },
    ready: /(http:\S+)\n/,
  });
  return { url: match[1], output };
}

export async function signIn(page, name) {
  await page.getByRole("button", { name }).click();
  await page.waitForURL("**/tickets");
  return page;
}

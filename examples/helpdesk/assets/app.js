// Shows an agent's change without a reload. The tools themselves need no JavaScript.

const WRITES = ["add_comment", "set_status"];
let latest = new AbortController();

document.addEventListener("putlog:result", (event) => {
  const { name, result } = /** @type {CustomEvent} */ (event).detail;
  if (!WRITES.includes(name) || result.status === "failed") return;
  latest.abort();
  latest = new AbortController();
  refresh(latest.signal).catch((error) => error.name === "AbortError" || reportError(error));
});

/** @param {AbortSignal} signal */
async function refresh(signal) {
  const response = await fetch(location.href, { signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const element of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(element.id);
    if (replacement) element.innerHTML = replacement.innerHTML;
  }
}

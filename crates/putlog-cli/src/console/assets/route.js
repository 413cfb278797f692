// What is on show is in the address's fragment, so that Back works and nothing of it reaches a server's log.

/** @typedef {{view: string, name: string | null, input: Record<string, unknown> | null}} Route */

/** @param {string} view @param {string} [name] @param {Record<string, unknown>} [input] */
export function href(view, name, input) {
  const parts = new URLSearchParams({ view });
  if (name) parts.set("name", name);
  if (input) parts.set("input", JSON.stringify(input));
  return `#${parts}`;
}

/** @returns {Route} */
export function currentRoute() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const route = { view: parts.get("view") ?? "tools", name: parts.get("name"), input: null };
  try {
    const input = JSON.parse(parts.get("input") ?? "null");
    return typeof input === "object" ? { ...route, input } : route;
  } catch {
    return route;
  }
}

// The tools as the caller sees them, and a place to call one.

/** @import {Session, Tool} from "./server.js" */
/** @import {Route} from "./route.js" */
import { count, finder, html, notice, prose } from "./dom.js";
import { argumentsForm } from "./form.js";
import { faultView, resultView } from "./result.js";
import { href } from "./route.js";
import { callTool } from "./server.js";

/** With more tools than this, the list gets a search box. */
const FEW = 16;

/** @param {Session} session @param {Route} route */
export function toolsView(session, route) {
  if (!session.tools.length) return notice("No tools", "This caller may use none, or no resource is configured.");
  const name = route.name ?? session.resources.find(({ list }) => list)?.list ?? session.tools[0].name;
  const tool = session.tools.find((tool) => tool.name === name);
  const missing = () => notice("No such tool", "This caller has no tool of that name, and an agent would be told so.");
  return html("div", { class: "split" }, index(session, name), tool ? bench(session, tool, route.input) : missing());
}

/** @param {Session} session @param {string} current */
function index({ tools, resources }, current) {
  const owned = new Set(resources.flatMap((resource) => resource.tools));
  const general = { name: "any resource", tools: tools.map(({ name }) => name).filter((name) => !owned.has(name)) };
  const listed = tools.filter((tool) => tool.listed).length;
  const groups = listed < tools.length ? [general, ...resources] : [...resources, general];
  /** @param {string} name */
  const link = (name) =>
    html("a", { id: `tool-${name}`, href: href("tools", name), "aria-current": name === current && "page" }, name);
  const sections = groups.map(({ name, tools }) => html("section", {}, html("h2", {}, name), tools.map(link)));
  const list = html("nav", { id: "index", "aria-label": "Tools" }, sections);
  const unlisted = listed < tools.length ? `, and ${tools.length - listed} more by name` : "";
  const summary = html("p", { class: "muted" }, `This caller gets ${count(listed, "tool")}${unlisted}`);
  return html("aside", {}, summary, tools.length > FEW && finder("Find a tool", list), list);
}

/** @param {Session} session @param {Tool} tool @param {Route["input"]} given */
function bench(session, tool, given) {
  const owner = session.resources.find((resource) => resource.tools.includes(tool.name));
  /** @param {Record<string, unknown>} input */
  const resourceOf = (input) => owner ?? session.resources.find(({ name }) => name === input.resource);
  const outcome = html("section", { class: "outcome", "aria-label": "Result" });
  let latestCall = 0;

  /** @param {Record<string, unknown>} input */
  async function run(input) {
    const call = ++latestCall;
    outcome.ariaBusy = "true";
    const { data, error } = await callTool(tool.name, input);
    if (call !== latestCall) return;
    outcome.ariaBusy = "false";
    const context = { session, resource: resourceOf(input), tool: tool.name, input };
    outcome.replaceChildren(error ? faultView(error) : resultView(data, context));
    if (error) dispatchEvent(new Event("putlog:stale"));
  }

  const { form, read } = argumentsForm(tool.inputSchema, given ?? {}, session.resources, resourceOf);
  const { properties = {}, required = [] } = tool.inputSchema;
  const dropped = Object.keys(given ?? {}).filter((name) => !Object.hasOwn(properties, name));
  const warning = html(
    "p",
    { class: "fault" },
    `This caller has no ${dropped.join(" or ")}, so the call goes without.`,
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    warning.remove();
    const address = href("tools", tool.name, read());
    if (address !== location.hash) history.pushState(null, "", address);
    run(read());
  });
  if (given || (!required.length && owner?.show !== tool.name)) run(read());

  const badge = html("span", { class: "badge" }, tool.listed ? "read-only" : "callable, not listed");
  const { name, title, description, inputSchema } = tool;
  const definition = html("pre", { tabindex: 0 }, JSON.stringify({ name, title, description, inputSchema }, null, 2));
  return html(
    "article",
    {},
    html("div", { class: "heading" }, html("h1", { class: "name", tabindex: -1 }, name), badge),
    html("p", { class: "about" }, prose(description)),
    form,
    dropped.length > 0 && warning,
    outcome,
    html("details", {}, html("summary", {}, "The definition, as a model reads it"), definition),
  );
}

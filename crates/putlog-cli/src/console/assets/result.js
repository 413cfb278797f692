// A call's result, as a table whose references can be followed, and as JSON.

/** @import {Fault, Link, Resource, Session} from "./server.js" */
import { count, html, prose, table } from "./dom.js";
import { href } from "./route.js";

/**
 * @typedef {object} Context
 * @property {Session} session
 * @property {Resource | undefined} resource
 * @property {string} tool
 * @property {Record<string, unknown>} input
 * @typedef {Record<string, any>} Row
 */

/** Kept from one result to the next. */
let format = "Table";

/** @param {Fault} fault */
export function faultView({ code, message, hint }) {
  const lines = [html("b", {}, code), html("p", {}, prose(message)), !!hint && html("p", {}, prose(hint))];
  return html("div", { class: "fault", role: "alert" }, lines);
}

/** @param {Row} data @param {Context} context */
export function resultView(data, context) {
  const body = html("div");
  const json = () => html("pre", { tabindex: 0 }, JSON.stringify(data, null, 2));
  const show = () => body.replaceChildren((format === "Table" && tableOf(data, context)) || json());
  const formats = ["Table", "JSON"].map((name) => {
    const onchange = () => ((format = name), show());
    return html(
      "label",
      {},
      html("input", { type: "radio", name: "format", checked: name === format, onchange }),
      name,
    );
  });
  show();
  const bar = html(
    "div",
    { class: "bar" },
    html("p", { role: "status" }, summary(data)),
    pager(data, context),
    html("div", { class: "switch", role: "radiogroup", "aria-label": "Format" }, formats),
  );
  /** @type {string[]} */
  const notes = [data.notes ?? [], data.more_rows ? "There are more rows." : []].flat();
  const lines = notes.map((note) => html("p", { class: "empty" }, prose(String(note))));
  return html("div", { class: "card" }, bar, body, lines);
}

/** @param {Row} data */
function summary({ total_count: total, page, total_pages: pages, filtered_by: filters, groups, resources }) {
  const facts = [pages > 1 && `page ${page} of ${pages}`, filters && `filtered by ${filters.join(", ")}`];
  const heading = total === undefined ? "Result" : count(total, groups ? "group" : resources ? "resource" : "record");
  return [html("b", {}, heading), html("span", { class: "muted" }, ["", ...facts.filter(Boolean)].join(" · "))];
}

/** @param {Row} data @param {Context} context */
function pager({ page, total_pages: pages, next_cursor: cursor }, { tool, input }) {
  /** @param {string} label @param {Row} change */
  const step = (label, change) =>
    html("a", { id: label, class: "button", href: href("tools", tool, { ...input, ...change }) }, label);
  const hasMore = page < pages || Boolean(cursor);
  return [
    page > 1 && step("Previous", { page: page - 1 }),
    hasMore && step("Next", page ? { page: page + 1 } : { cursor }),
  ];
}

/** @param {unknown} value @returns {value is Row} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {Row} data @param {Context} context */
function tableOf(data, context) {
  if (isObject(data.record)) {
    const { record } = data;
    const rows = Object.keys(record).map((name) => [html("code", {}, name), cell(name, record, context)]);
    return html("div", { class: "record" }, table("Record", ["column", "value"], rows));
  }
  if (context.tool === "query_records") {
    /** @param {unknown[]} row */
    const cells = (row) => row.map((value) => cell("value", { value }, context));
    return table("Rows", data.columns, data.rows.map(cells));
  }
  /** @type {Row[] | undefined} */
  const rows = data.records ?? data.groups ?? data.resources ?? data.views;
  if (!Array.isArray(rows) || !rows.every(isObject)) return null;
  if (!rows.length) return html("p", { class: "empty" }, "Nothing matches, among what this caller may see.");
  // The fullest row comes first, so that a column which some rows lack keeps its place.
  const names = [
    ...new Set(
      rows
        .map(Object.keys)
        .sort((a, b) => b.length - a.length)
        .flat(),
    ),
  ];
  const cells = rows.map((row) => names.map((name) => cell(name, row, context, data)));
  return table("Records", names, cells);
}

/** @param {string} name @param {Row} row @param {Context} context @param {Row} [list] The result that holds the row. */
function cell(name, row, context, list) {
  const { session, resource } = context;
  if (!Object.hasOwn(row, name)) {
    const title = "This caller may not see this value";
    return list?.records ? html("span", { class: "absent", title }, "hidden") : "";
  }
  const value = row[name];
  if (value === null) return html("span", { class: "null" }, "null");
  const link = linkAt(name, resource, session);
  if (link) return html("span", { class: "references" }, association(value, link, row, context));
  if (list?.records && resource?.show && resource.key[0] === name && idOf(row, resource) !== undefined) {
    return html("a", { href: showing(resource.show, idOf(row, resource)) }, plain(value));
  }
  if (isObject(value) && typeof value.first_text === "string" && "length" in value) {
    const rest = html("span", { class: "null" }, `… (${count(value.length, "character")})`);
    return html("span", { class: "text" }, value.first_text, rest);
  }
  return html("span", { class: plain(value).length > 48 ? "text" : "short" }, plain(value));
}

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {Row} row @param {Resource} resource */
function idOf(row, { key }) {
  if (!key.length || key.some((name) => row[name] == null)) return undefined;
  return key.length === 1 ? row[key[0]] : Object.fromEntries(key.map((name) => [name, row[name]]));
}

/** A composite key goes by its columns' names. @param {string} tool @param {unknown} id */
const showing = (tool, id) => href("tools", tool, isObject(id) ? id : { id });

/** The association that a column, or a group's path, ends at.
 * @param {string} path @param {Resource | undefined} resource @param {Session} session */
function linkAt(path, resource, session) {
  let link;
  for (const step of path.split(".")) {
    link = resource?.links.find(({ name }) => name === step);
    resource = link && targetOf(link, session);
  }
  return link;
}

/** @param {Link} link @param {Session} session @param {string} [model] A polymorphic reference's stored type. */
function targetOf({ targets }, { resources }, model) {
  const declared = targets.find((target) => target.model === (model ?? null));
  if (declared || targets.length || !model) return resources.find(({ name }) => name === declared?.resource);
  /** @param {string} text */
  const letters = (text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
  const stems = [model, model.replace(/.*::/, "")].map(letters);
  return stems.map((stem) => resources.find(({ singular }) => letters(singular) === stem)).find(Boolean);
}

/** @param {any} value @param {Link} link @param {Row} row @param {Context} context */
function association(value, link, row, { session, resource }) {
  /** @param {any} value */
  const reference = (value) => {
    if (!isObject(value)) return html("span", {}, plain(value));
    const { id, label, model } = value;
    const show = label != null && id !== undefined && targetOf(link, session, model)?.show;
    const text = label ?? `${model ?? "id"} ${plain(id) ?? "hidden"}`;
    return show ? html("a", { href: showing(show, id) }, text) : html("span", {}, text);
  };
  if (link.kind !== "has_many") return [reference(value)];
  const shown = Array.isArray(value) ? value : (value.records ?? value.first_records ?? []);
  const total = typeof value === "number" ? value : value.first_records && value.count;
  if (!total) return shown.length ? shown.map(reference) : [html("span", { class: "null" }, "none")];

  const list = session.tools.find(({ name }) => name === targetOf(link, session)?.list);
  const id = resource && idOf(row, resource);
  const canList = link.inverse && list?.inputSchema.properties?.where && id !== undefined && !isObject(id);
  const where = [{ column: link.inverse, op: "equal", value: plain(id) }];
  const all = html(canList ? "a" : "span", { href: canList && href("tools", list.name, { where }) }, `${total} in all`);
  return [...shown.map(reference), all];
}

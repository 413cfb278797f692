// Elements are made here alone, from nodes and text, so that nothing in a database can become markup.

/**
 * @typedef {Node | string | number | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child != null && child !== false) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A table that scrolls sideways, also by keyboard. @param {string} label @param {string[]} names @param {Child[][]} rows */
export function table(label, names, rows) {
  const head = names.map((name) => html("th", { scope: "col" }, name));
  const body = rows.map((cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell))));
  const whole = html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
  return html("div", { class: "scroller", role: "region", "aria-label": label, tabindex: 0 }, whole);
}

/** Text in which `this` is code. @param {string} text */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
}

/** @param {string} title @param {...Child} text */
export function notice(title, ...text) {
  return html("div", { class: "notice" }, html("h1", {}, title), html("p", {}, text));
}

/** @param {number | string} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** What each search box holds, which outlasts the view. @type {Map<string, string>} */
const sought = new Map();

/** A box that hides the links in `list` which lack its text. @param {string} label @param {HTMLElement} list */
export function finder(label, list) {
  const input = html("input", { type: "search", id: "finder", "aria-label": label, placeholder: label });
  const sift = () => {
    sought.set(label, input.value);
    const text = input.value.trim().toLowerCase();
    for (const link of list.querySelectorAll("a")) link.hidden = !link.textContent.toLowerCase().includes(text);
  };
  input.addEventListener("input", sift);
  input.value = sought.get(label) ?? "";
  sift();
  return input;
}

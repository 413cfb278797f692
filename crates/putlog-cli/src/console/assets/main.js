// The frame: who is calling, which view is on show, and the page's own tools.

/** @import {Session} from "./server.js" */
/** @import {Route} from "./route.js" */
import { html, notice } from "./dom.js";
import { resourcesView } from "./resources.js";
import { currentRoute, href } from "./route.js";
import { authorization, fetchSession, hasToken, setToken, signOut, takeSecrets } from "./server.js";
import { connectView, leftOutView } from "./setup.js";
import { toolsView } from "./tools.js";

/** @type {{id: string, title: string, draw: (session: Session, route: Route) => Node}[]} */
const VIEWS = [
  { id: "tools", title: "Tools", draw: toolsView },
  { id: "resources", title: "Resources", draw: resourcesView },
  { id: "left-out", title: "Left out", draw: leftOutView },
  { id: "connect", title: "Connect", draw: connectView },
];
const RETRY_MS = 2000;

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {Session | null} */
let session = null;
/** The last answer, so that an unchanged one does not disturb the page. */
let lastAnswer = "";
let latestRequest = 0;

async function refresh() {
  const request = ++latestRequest;
  const { status, text } = await fetchSession();
  if (request !== latestRequest) return;
  const isDown = status === 0 || status >= 500;
  if (isDown) setTimeout(() => request === latestRequest && refresh(), RETRY_MS);
  const answer = `${authorization()} ${status} ${text}`;
  if (answer === lastAnswer) return;
  lastAnswer = answer;
  session = status === 200 ? JSON.parse(text) : null;

  // The page runtime sends this with each call. The server wrote the manifest, and escaped what is in it.
  part("meta[name=putlog-authorization]").setAttribute("content", authorization());
  part("#page-tools").innerHTML = session?.pageTools ?? "";
  if (session) return draw();
  part("#sections").replaceChildren();
  part("#caller").replaceChildren();
  const waiting = status === 503 ? "Waiting for the database" : "The server does not answer";
  part("main").replaceChildren(isDown ? notice(waiting, "This page keeps trying.") : signIn());
  document.getElementById("token")?.focus();
}

function draw() {
  if (!session) return;
  const route = currentRoute();
  const view = VIEWS.find(({ id }) => id === route.view) ?? VIEWS[0];
  const focused = document.activeElement;
  const scrolled = document.getElementById("index")?.scrollTop ?? 0;
  part("#sections").replaceChildren(
    ...VIEWS.map(({ id, title }) =>
      html("a", { id: `section-${id}`, href: href(id), "aria-current": id === view.id && "page" }, title),
    ),
  );
  part("#caller").replaceChildren(...(session.samples.length ? [switcher(session)] : identity(session)));
  part("main").replaceChildren(view.draw(session, route));
  document.title = `${route.name ?? view.title} · Putlog`;
  document.getElementById("index")?.scrollTo(0, scrolled);
  document.querySelectorAll("#index, .picture").forEach(revealCurrent);
  // Whoever uses the keyboard goes on from where they were, or else from the new heading.
  if (focused && !focused.isConnected)
    (document.getElementById(focused.id) ?? part("h1"))?.focus({ preventScroll: true });
}

/** Scrolls a frame, and not the page, to its current link. @param {Element} frame */
function revealCurrent(frame) {
  const inner = frame.querySelector("[aria-current]:not([hidden])")?.getBoundingClientRect();
  const outer = frame.getBoundingClientRect();
  if (!inner) return;
  const across = inner.left < outer.left || inner.right > outer.right;
  const down = inner.top < outer.top || inner.bottom > outer.bottom;
  if (across) frame.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
  if (down) frame.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
}

/** In the demo, a sample caller's name is their token. @param {Session} session */
function switcher({ samples }) {
  const choices = samples.map(({ name, about, current }) => {
    const onchange = () => (setToken(name), refresh());
    const radio = html("input", { type: "radio", name: "caller", id: `as-${name}`, checked: current, onchange });
    return html("label", {}, radio, html("b", {}, name), html("small", {}, about));
  });
  return html("div", { class: "switch callers", role: "radiogroup", "aria-label": "Act as" }, choices);
}

/** @param {Session} session */
function identity({ caller: { id, roles = [] } }) {
  const name = id == null ? "A caller without an id" : `Caller ${typeof id === "string" ? id : JSON.stringify(id)}`;
  const leave = html("button", { onclick: () => (signOut(), refresh()) }, "Sign out");
  const badges = roles.map((role) => html("span", { class: "badge" }, role));
  return [html("span", {}, name), ...badges, ...(hasToken() ? [leave] : [])];
}

function signIn() {
  const input = html("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value);
    refresh();
  };
  return html(
    "form",
    { class: "notice", onsubmit },
    html("h1", {}, "Sign in"),
    html("p", {}, "Open the link that the server printed, or enter a token. You will see what its caller sees."),
    html("label", { for: "token" }, "Token"),
    input,
    hasToken() && html("p", { class: "fault", role: "alert" }, "The server did not accept that token."),
    html("button", { class: "primary" }, "Sign in"),
  );
}

addEventListener("hashchange", () => (takeSecrets() ? refresh() : draw()));
// The configuration may have been reloaded meanwhile.
addEventListener("focus", refresh);
addEventListener("putlog:stale", refresh);
takeSecrets();
refresh();

// Resources as boxes, and their links as arrows.

/** @import {Resource} from "./server.js" */
/** @import {Slot} from "./layout.js" */
import { count, svg } from "./dom.js";
import { arrange } from "./layout.js";
import { href } from "./route.js";

/**
 * @typedef {{from: Resource, to: Resource, name: string, isOwned: boolean}} Arrow
 * @typedef {{name: string, type?: string, isLink?: boolean}} Row
 * @typedef {{title: string, rows: Row[], isCrowd?: boolean}} Box A crowd's rows are resources.
 * @typedef {{from: number, row: number, to: number, isOwned?: boolean}} Line Row -1 is the box's head.
 */

const [WIDTH, GAP, HEAD, ROW, PAD, MARGIN] = [216, 96, 34, 21, 5, 28];
/** The characters that fit across a box, and the columns that it lists. */
const [LETTERS, MOST_COLUMNS] = [25, 10];
/** Up to this many boxes all list their columns, and up to as many neighbours get a box each. */
const HANDFUL = 6;

/** @param {string} text @param {number} room */
const fitted = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
/** @param {Slot} slot */
const leftOf = ({ column }) => column * (WIDTH + GAP);
/** @param {number} row */
const middleOf = (row) => (row < 0 ? HEAD / 2 : HEAD + PAD + (row + 0.5) * ROW);

/** @param {Resource[]} resources @param {Arrow[]} arrows @param {Resource} current */
export function wholePicture(resources, arrows, current) {
  const { boxes, lines } = sketch(resources, arrows, (it) => it === current || resources.length <= HANDFUL);
  return draw(boxes, lines, resources.indexOf(current));
}

/** One resource and its neighbours. Where many point at it, they share a box.
 * @param {Arrow[]} arrows Those that touch `current`. @param {Resource} current */
export function nearPicture(arrows, current) {
  const targets = new Set([current, ...arrows.map(({ to }) => to)]);
  const sources = new Set(arrows.map(({ from }) => from).filter((from) => !targets.has(from)));
  const isCrowded = sources.size > HANDFUL;
  const resources = isCrowded ? [...targets] : [...targets, ...sources];
  const drawn = arrows.filter(({ from }) => resources.includes(from));
  const { boxes, lines } = sketch(resources, drawn, (it) => it === current);
  if (isCrowded) {
    const rows = [...sources].map(({ name }) => ({ name, isLink: true }));
    lines.push({ from: boxes.length, row: -1, to: 0 });
    boxes.push({ title: count(rows.length, "resource"), rows, isCrowd: true });
  }
  return draw(boxes, lines, 0);
}

/** @param {Resource[]} resources @param {Arrow[]} arrows @param {(resource: Resource) => boolean} hasColumns
 * @returns {{boxes: Box[], lines: Line[]}} */
function sketch(resources, arrows, hasColumns) {
  const boxes = resources.map((resource) => {
    const links = new Set(arrows.filter(({ from }) => from === resource).map(({ name }) => name));
    const all = resource.columns.filter(({ name }) => hasColumns(resource) && !links.has(name.replace(/_id$/, "")));
    const more = { name: "", type: `${all.length - MOST_COLUMNS + 1} more` };
    const columns = all.length > MOST_COLUMNS ? [...all.slice(0, MOST_COLUMNS - 1), more] : all;
    return { title: resource.name, rows: [...columns, ...[...links].map((name) => ({ name, isLink: true }))] };
  });
  const lines = arrows.map(({ from, to, name, isOwned }) => {
    const row = boxes[resources.indexOf(from)].rows.findLastIndex((row) => row.name === name);
    return { from: resources.indexOf(from), row, to: resources.indexOf(to), isOwned };
  });
  return { boxes, lines };
}

/** @param {Box[]} boxes @param {Line[]} lines @param {number} current */
function draw(boxes, lines, current) {
  const { slots, ways, columns, height } = arrange(
    boxes.map(({ rows: { length } }) => HEAD + (length && length * ROW + 2 * PAD)),
    lines.map(({ from, to }) => [from, to]),
  );
  const paths = lines.map(({ from, row, to, isOwned }, at) => {
    const kinds = ["line", isOwned && "owned", [from, to].includes(current) && "near"];
    return svg("path", { d: course(ways[at], slots[from], middleOf(row)), class: kinds.filter(Boolean).join(" ") });
  });
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  const [across, down] = [columns * (WIDTH + GAP) - GAP + 2 * MARGIN, height + 2 * MARGIN];
  return svg(
    "svg",
    { width: across, height: down, viewBox: `${-MARGIN} ${-MARGIN} ${across} ${down}`, "aria-label": "Links" },
    svg("marker", { id: "head", refX: 8, refY: 4, orient: "auto", ...size }, svg("path", { d: "M0 0L8 4L0 8z" })),
    paths,
    boxes.map((box, at) => drawBox(box, slots[at], at === current)),
  );
}

/** From a row of `source` to the head of the box at the way's other end.
 * @param {Slot[]} way @param {Slot} source @param {number} row */
function course(way, source, row) {
  const isForward = way[0] === source;
  const [entry, exit] = isForward ? [0, WIDTH] : [WIDTH, 0];
  let [x, y] = [leftOf(source) + exit, source.y + row];
  let d = `M${x} ${y}`;
  if (way.length === 1) return `${d}c34 0 34 ${HEAD / 2 - row} 0 ${HEAD / 2 - row}`;
  for (const slot of (isForward ? way : way.toReversed()).slice(1)) {
    const [nextX, nextY] = [leftOf(slot) + entry, slot.y + (slot.height && HEAD / 2)];
    d += `C${(x + nextX) / 2} ${y} ${(x + nextX) / 2} ${nextY} ${nextX} ${nextY}`;
    [x, y] = [leftOf(slot) + exit, nextY];
    if (!slot.height) d += `H${x}`;
  }
  return d;
}

/** @param {string} name @param {Element[]} content @param {boolean} [isCurrent] */
function linked(name, content, isCurrent) {
  const attributes = { id: `box-${name}`, href: href("resources", name), "aria-current": isCurrent && "page" };
  return svg("a", attributes, svg("title", {}, name), content);
}

/** @param {Box} box @param {Slot} slot @param {boolean} isCurrent */
function drawBox({ title, rows, isCrowd }, slot, isCurrent) {
  const texts = rows.flatMap(({ name, type = "", isLink }, at) => {
    const text = svg("text", { x: 12, y: middleOf(at), class: isLink && "link" }, fitted(name, LETTERS - type.length));
    const aside = svg("text", { x: WIDTH - 12, y: middleOf(at), class: "type" }, type);
    return isCrowd ? [linked(name, [text])] : [text, aside];
  });
  const content = [
    svg("rect", { width: WIDTH, height: slot.height, rx: 8 }),
    svg("path", { d: rows.length > 0 && `M1 ${HEAD}H${WIDTH - 1}`, class: "rule" }),
    svg("text", { x: 12, y: HEAD / 2, class: "title" }, fitted(title, LETTERS)),
    ...texts,
  ];
  const transform = `translate(${leftOf(slot)} ${slot.y})`;
  return svg("g", { transform }, isCrowd ? content : linked(title, content, isCurrent));
}

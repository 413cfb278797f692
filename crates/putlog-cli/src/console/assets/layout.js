// Places boxes in columns, so that lines run from left to right and around the boxes in between.

/**
 * @typedef {{height: number, column: number, y: number, before: Slot[], after: Slot[]}} Slot
 *   A box, or with no height a line's way through a column.
 */

const BOX_GAP = 22;
const LINE_GAP = 10;
/** Columns are centred within this height, so that a very long one leaves the others in sight. */
const SIGHT = 480;

/**
 * @param {number[]} heights Each box's height.
 * @param {[number, number][]} lines The boxes that each line joins.
 * @returns {{slots: Slot[], ways: Slot[][], columns: number, height: number}} `ways` has each line's slots, from
 *   left to right.
 */
export function arrange(heights, lines) {
  /** @param {number} height @param {number} column @returns {Slot} */
  const slot = (height, column) => ({ height, column, y: 0, before: [], after: [] });
  const depths = depthsOf(heights.length, lines);
  const last = Math.max(...depths);
  const boxes = heights.map((height, at) => slot(height, last - depths[at]));
  const columns = Array.from({ length: last + 1 }, (_, at) => boxes.filter(({ column }) => column === at));
  const ways = lines.map((line) => {
    const [left, right] = line.map((at) => boxes[at]).sort((a, b) => a.column - b.column);
    const way = [left];
    for (let column = left.column + 1; column <= right.column; column++) {
      const next = column === right.column ? right : slot(0, column);
      if (next !== right) columns[column].push(next);
      next.before.push(way[way.length - 1]);
      way[way.length - 1].after.push(next);
      way.push(next);
    }
    return way;
  });

  const height = Math.max(...columns.map((column) => stack(column, 0)));
  // Each slot moves towards those that it is joined to, which undoes most crossings.
  for (const side of /** @type {const} */ (["before", "after", "before", "after", "before"])) {
    for (const column of side === "before" ? columns : columns.toReversed()) {
      /** @param {Slot} slot */
      const pull = (slot) => {
        const others = slot[side].length ? slot[side] : [slot];
        return others.reduce((sum, { y, height }) => sum + y + height / 2, 0) / others.length;
      };
      column.sort((a, b) => pull(a) - pull(b));
      stack(column, Math.max(0, (Math.min(height, SIGHT) - stack(column, 0)) / 2));
    }
  }
  return { slots: boxes, ways, columns: columns.length, height };
}

/** Stacks a column from `top`, and gives its height. @param {Slot[]} column @param {number} top */
function stack(column, top) {
  let y = top;
  for (const [at, slot] of column.entries()) {
    if (at > 0) y += slot.height || column[at - 1].height ? BOX_GAP : LINE_GAP;
    slot.y = y;
    y += slot.height;
  }
  return y - top;
}

/** The longest chain of lines from each box. A line that closes a circle does not count.
 * @param {number} count @param {[number, number][]} lines */
function depthsOf(count, lines) {
  /** @type {number[]} */
  const depths = [];
  /** @param {number} box @returns {number} */
  const measure = (box) => {
    if (depths[box] !== undefined) return depths[box];
    depths[box] = -1;
    const onward = lines.filter(([from]) => from === box).map(([, to]) => measure(to) + 1);
    return (depths[box] = Math.max(0, ...onward));
  };
  return Array.from({ length: count }, (_, box) => measure(box));
}

// The lines between boxes that `layout.js` has placed.

export const SELF_LOOP_WIDTH = 22;
export const LOOP_CLEARANCE = 16;

// The last stretch of a line is straight, so that the arrowhead sits square on it.
const ARROW_LENGTH = 7;
const ARROW_GAP = 1.5;

// A long way back reads as a loop when it leaves and enters by the side. This maps each end
// that has a free side to it: -1 for left and 1 for right.
export function loopSidesOf({ isTurned, chain }, rows) {
  const sides = new Map();
  if (!isTurned || chain.length < 3) return sides;
  for (const [box, lane] of [chain.slice(0, 2), chain.slice(-2).reverse()]) {
    const side = lane.x < box.x ? -1 : 1;
    const row = rows.find((boxes) => boxes.includes(box));
    const next = row[row.indexOf(box) + side];
    const reach = Math.max(side * lane.x, side * box.x + box.width / 2 + LOOP_CLEARANCE);
    const isFree = !next || side * next.x - next.width / 2 - next.extra > reach + 4;
    const isBeside = Math.abs(lane.x - box.x) > box.width / 4;
    if (isFree && isBeside && !(side > 0 && box.extra)) sides.set(box, side);
  }
  return sides;
}

// Where a link meets a box. Links spread along the edge in the order of their other ends.
function portOf(box, edge, link) {
  const turn = (next) => (next.link.isTurned ? 1 : 0);
  const ports = box[edge]
    .filter((next) => !next.link.sides.has(box))
    .sort((a, b) => a.box.x - b.box.x || turn(a) - turn(b));
  const spacing = Math.min(14, (box.width - 14) / ports.length);
  const index = ports.findIndex((next) => next.link === link);
  return box.x + (index - (ports.length - 1) / 2) * spacing;
}

// The points by which a link leaves `box`, going `down` (1) or up (-1) towards `neighbour`.
function endOf(link, box, down, neighbour, hasArrow) {
  const gap = hasArrow ? ARROW_GAP : 0;
  // Lines there and back between two boxes bend alike, or they would cross.
  const twins = link.top.below.filter((next) => next.box === link.chain[1]);
  const straight = hasArrow || twins.length > 1 ? ARROW_LENGTH : 0;
  const side = link.sides.get(box);
  if (!side) {
    const x = portOf(box, down > 0 ? "below" : "above", link);
    return [
      { x, y: box.y + down * (box.height / 2 + gap) },
      { x, y: box.y + down * (box.rowHeight / 2 + straight) },
    ];
  }
  const [edge, y] = [box.x + (side * box.width) / 2, box.y + down * 3];
  const far = side * Math.max(side * neighbour.x, side * edge + LOOP_CLEARANCE);
  return [
    { x: edge + side * gap, y, isLevel: true },
    { x: edge + side * ARROW_LENGTH, y, isLevel: true },
    { x: far, y: box.y + down * (box.rowHeight / 2 + 4) },
  ];
}

// A line passes each point upright, unless the point `isLevel`.
function curve(from, to) {
  if (from.x === to.x || from.y === to.y) return `L${to.x},${to.y}`;
  if (from.isLevel) return `Q${to.x},${from.y} ${to.x},${to.y}`;
  if (to.isLevel) return `Q${from.x},${to.y} ${to.x},${to.y}`;
  const middle = (from.y + to.y) / 2;
  return `C${from.x},${middle} ${to.x},${middle} ${to.x},${to.y}`;
}

export function pathOf(link) {
  const { top, bottom, chain, isTurned } = link;
  const points = [
    ...endOf(link, top, 1, chain[1], isTurned),
    ...chain.slice(1, -1).flatMap(({ x, y, rowHeight }) => [
      { x, y: y - rowHeight / 2 },
      { x, y: y + rowHeight / 2 },
    ]),
    ...endOf(link, bottom, -1, chain.at(-2), !isTurned).reverse(),
  ];
  if (isTurned) points.reverse();
  const curves = points.slice(1).map((point, index) => curve(points[index], point));
  return `M${points[0].x},${points[0].y}${curves.join("")}`;
}

export function selfLoopPath({ x, y, width }) {
  const [side, far] = [x + width / 2, x + width / 2 + SELF_LOOP_WIDTH + 4];
  const [back, tip] = [side + ARROW_LENGTH + ARROW_GAP, side + ARROW_GAP];
  return `M${side},${y - 6}C${far},${y - 16} ${far},${y + 6} ${back},${y + 6}H${tip}`;
}

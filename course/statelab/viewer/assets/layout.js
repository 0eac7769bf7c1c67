// Places a graph in rows from top to bottom, by the layered method: turn the edges that close
// a loop, give each node a row, order each row so that few edges cross, then space the rows.
import { LOOP_CLEARANCE, loopSidesOf, pathOf, SELF_LOOP_WIDTH, selfLoopPath } from "./paths.js";
import { END, START } from "./story.js";

const ROW_GAP = 24;
const NODE_GAP = 16;
const LANE_GAP = 11;
const MARGIN = 5;
const HEADROOM = 14; // for a badge over the first node
const PORT_WIDTH = 12;
const WIDEST_HUB = 150;
const SWEEPS = 8;

// `nodes` are {name, width, height}, and get an `x` and a `y`. Each edge gets an SVG `path`.
export function layOut(nodes, edges) {
  const boxes = new Map(nodes.map((node) => [node.name, Object.assign(node, blankBox())]));
  const links = [];
  for (const edge of edges) {
    const [top, bottom] = [boxes.get(edge.source), boxes.get(edge.target)];
    if (top === bottom) top.extra = SELF_LOOP_WIDTH;
    else links.push({ edge, top, bottom });
  }
  const order = turnLoops(boxes, links);
  const rows = fillRows(order, links);
  for (const box of order) {
    const ports = Math.max(box.above.length, box.below.length);
    box.width = Math.max(box.width, Math.min(WIDEST_HUB, PORT_WIDTH * (ports + 1)));
  }
  orderRows(rows);
  placeAcross(rows);
  straightenLoops(rows, links);
  for (const link of links) link.sides = loopSidesOf(link, rows);
  const size = { width: fitAcross(rows, links), height: placeDown(rows) };
  for (const link of links) link.edge.path = pathOf(link);
  for (const edge of edges) edge.path ??= selfLoopPath(boxes.get(edge.source));
  return size;
}

function blankBox() {
  return { row: 0, extra: 0, above: [], below: [] };
}

// Turns each link that leads back to a node still being visited. Returns the nodes top first.
function turnLoops(boxes, links) {
  const leaving = Map.groupBy(links, (link) => link.top);
  const visiting = new Set();
  const finished = new Set();
  const visit = (box) => {
    if (finished.has(box)) return;
    visiting.add(box);
    for (const link of leaving.get(box) ?? []) {
      if (visiting.has(link.bottom)) {
        Object.assign(link, { top: link.bottom, bottom: box, isTurned: true });
      } else visit(link.bottom);
    }
    visiting.delete(box);
    finished.add(box);
  };
  [boxes.get(START), ...boxes.values()].forEach(visit);
  return [...finished].reverse();
}

// A link that spans several rows gets a lane in each, which keeps it clear of the nodes there.
function fillRows(order, links) {
  const entering = Map.groupBy(links, (link) => link.bottom);
  for (const box of order) {
    const parents = (entering.get(box) ?? []).map((link) => link.top.row + 1);
    box.row = Math.max(box.name === START ? 0 : 1, ...parents);
  }
  const end = order.find((box) => box.name === END);
  if (end) end.row = 1 + Math.max(...order.filter((box) => box !== end).map((box) => box.row));

  const rows = [];
  const place = (box) => (rows[box.row] ??= []).push(box);
  order.toSorted((one, other) => one.rank - other.rank).forEach(place);
  for (const link of links) {
    link.chain = [link.top];
    for (let row = link.top.row + 1; row < link.bottom.row; row += 1) {
      link.chain.push({ ...blankBox(), row, width: 0, height: 0, isLane: true });
      place(link.chain.at(-1));
    }
    link.chain.push(link.bottom);
    link.chain.slice(1).forEach((box, index) => {
      box.above.push({ box: link.chain[index], link });
      link.chain[index].below.push({ box, link });
    });
  }
  return rows.filter(Boolean);
}

function mean(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}

function crossings(rows) {
  let count = 0;
  for (const row of rows) {
    const spans = row.flatMap((top) => top.below.map(({ box }) => [top.place, box.place]));
    for (const [a, b] of spans) for (const [c, d] of spans) count += a < c && b > d;
  }
  return count;
}

function orderRows(rows) {
  const number = (row) => row.forEach((box, place) => (box.place = place));
  rows.forEach(number);
  let best = { rows: rows.map((row) => [...row]), count: crossings(rows) };
  for (let sweep = 0; sweep < SWEEPS && best.count > 0; sweep += 1) {
    const side = sweep % 2 ? "below" : "above";
    for (const row of sweep % 2 ? rows.toReversed() : rows) {
      for (const box of row) {
        box.pull = box[side].length ? mean(box[side].map((next) => next.box.place)) : box.place;
      }
      // Letting ties swap now and then gets out of an order that no single move improves.
      if (sweep % 4 > 1) row.reverse();
      number(row.sort((one, other) => one.pull - other.pull));
    }
    const count = crossings(rows);
    if (count < best.count) best = { rows: rows.map((row) => [...row]), count };
  }
  best.rows.forEach((row, index) => number((rows[index] = row)));
}

// Moves each box as near its wish as its neighbours allow: boxes that would touch move as one.
function settle(row, wishes) {
  const offsets = [0];
  row.slice(1).forEach((box, index) => {
    const left = row[index];
    const gap = left.isLane || box.isLane ? LANE_GAP : NODE_GAP;
    offsets.push(offsets[index] + (left.width + box.width) / 2 + left.extra + gap);
  });
  const blocks = [];
  row.forEach((box, index) => {
    // A lane gives way to a node, so that the main line of the graph stays straight.
    const weight = box.isLane ? 0.02 : 1;
    const block = { first: index, weight, sum: weight * (wishes[index] - offsets[index]) };
    while (blocks.length && blocks.at(-1).sum / blocks.at(-1).weight > block.sum / block.weight) {
      const left = blocks.pop();
      block.first = left.first;
      block.weight += left.weight;
      block.sum += left.sum;
    }
    blocks.push(block);
  });
  row.forEach((box, index) => {
    const block = blocks.findLast(({ first }) => first <= index);
    box.x = block.sum / block.weight + offsets[index];
  });
}

function wishOf(box, side) {
  const neighbours = box[side].map((next) => next.box);
  const nodes = neighbours.filter((neighbour) => !neighbour.isLane);
  const pulling = box.isLane ? neighbours : nodes;
  return pulling.length ? mean(pulling.map(({ x }) => x)) : box.x;
}

function placeAcross(rows) {
  for (const row of rows) settle(row, Array(row.length).fill(0));
  for (let sweep = 0; sweep <= SWEEPS; sweep += 1) {
    const side = sweep % 2 ? "below" : "above";
    for (const row of sweep % 2 ? rows.toReversed() : rows) {
      settle(row, row.map((box) => wishOf(box, side)));
    }
  }
}

// A loop that runs outside all nodes moves out until it is one straight line, clear of its ends.
function straightenLoops(rows, links) {
  const loops = links.filter((link) => link.isTurned && link.chain.length > 2);
  for (const { top, bottom, chain } of loops.sort((a, b) => a.chain.length - b.chain.length)) {
    const lanes = chain.slice(1, -1);
    const outwards = (lane, side) => {
      const row = rows.find((boxes) => boxes.includes(lane));
      return side > 0 ? row.slice(lane.place) : row.slice(0, lane.place + 1).reverse();
    };
    const isOutside = (side) => lanes.every((lane) => outwards(lane, side).every((b) => b.isLane));
    const side = [1, -1].find(isOutside);
    if (!side) continue;
    const clear = (box) => side * box.x + box.width / 2 + LOOP_CLEARANCE;
    const far = Math.max(clear(top), clear(bottom), ...lanes.map((lane) => side * lane.x));
    for (const lane of lanes) {
      outwards(lane, side).forEach((outer, index) => {
        outer.x = side * Math.max(side * outer.x, far + index * LANE_GAP);
      });
    }
  }
}

function fitAcross(rows, links) {
  const boxes = rows.flat();
  const reach = boxes.flatMap(({ x, width, extra }) => [x - width / 2, x + width / 2 + extra]);
  for (const [box, side] of links.flatMap((link) => [...link.sides])) {
    reach.push(box.x + side * (box.width / 2 + LOOP_CLEARANCE));
  }
  const left = Math.min(...reach) - MARGIN;
  for (const box of boxes) box.x -= left;
  return Math.max(...reach) - left + MARGIN;
}

function placeDown(rows) {
  let top = HEADROOM;
  let gap = 0;
  for (const row of rows) {
    top += gap;
    const height = Math.max(...row.map((box) => box.height));
    for (const box of row) Object.assign(box, { y: top + height / 2, rowHeight: height });
    // Edges that travel far sideways need more room to bend in.
    const reach = row.flatMap((box) => box.below.map((next) => Math.abs(next.box.x - box.x)));
    gap = ROW_GAP + Math.min(24, Math.max(0, ...reach) / 8);
    top += height;
  }
  return top + MARGIN;
}

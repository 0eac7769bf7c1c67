// Draws a graph once, and lights the nodes and edges of a step.
import { centre, classes, el, svg, withAttributes } from "./dom.js";
import { layOut } from "./layout.js";
import { END, nodeLabel, START } from "./story.js";
import { say } from "./words.js";

const LABEL_FONT = "600 12px system-ui, sans-serif";
const LABEL_WIDTH = 140;
const LINE_HEIGHT = 14;
const ARROWHEAD = "1,0 -6,-3.5 -6,3.5";
const SMALLEST_SCALE = 0.8;

let ruler;

function widthOf(text) {
  ruler ??= Object.assign(document.createElement("canvas").getContext("2d"), { font: LABEL_FONT });
  return ruler.measureText(text).width;
}

function evenPieces(word) {
  const characters = [...word];
  const count = Math.ceil(widthOf(word) / LABEL_WIDTH) || 1;
  const size = Math.ceil(characters.length / count);
  const piece = (_, at) => characters.slice(at * size, (at + 1) * size).join("");
  return Array.from({ length: count }, piece);
}

// A name in three lines at most, broken between its words where it has any.
function linesOf(name) {
  const words = name.slice(0, 200).split(/(?<=[_\s.:-])|(?<=[a-z])(?=[A-Z])/);
  const lines = [""];
  for (const piece of words.flatMap(evenPieces)) {
    if (widthOf(lines.at(-1) + piece) > LABEL_WIDTH) lines.push("");
    lines[lines.length - 1] += piece;
  }
  if (lines.length <= 3) return lines;
  return [lines[0], lines[1], `${[...lines[2]].slice(0, -1).join("")}…`];
}

function nodeOf({ name, is_subgraph: isSubgraph }, rank) {
  const isTerminal = name === START || name === END;
  const lines = linesOf(nodeLabel(name));
  const width = Math.max(48, ...lines.map((line) => widthOf(line) + (isTerminal ? 10 : 22)));
  const height = isTerminal ? 18 : 12 + LINE_HEIGHT * lines.length;
  return { name, rank, lines, width, height, isTerminal, isSubgraph };
}

function edgeId(source, target) {
  return JSON.stringify([source, target]);
}

// The declared edges, and those that only running showed, such as an undeclared `goto`.
function edgesOf(shape, moments) {
  const names = new Set([START, END, ...(shape.nodes ?? []).map((node) => node.name)]);
  const edges = new Map();
  const add = (source, target, kind = "direct") => {
    const id = edgeId(source, target);
    const isKnown = names.has(source) && names.has(target);
    if (isKnown && !edges.has(id)) edges.set(id, { id, source, target, kind });
  };
  for (const { source, target, kind } of shape.edges ?? []) add(source, target, kind);
  for (const task of moments.flatMap((moment) => moment.tasks)) {
    for (const target of task.next ?? []) add(task.node, target, "conditional");
  }
  return [...edges.values()];
}

function nodeFigure({ name, x, y, width, height, lines, isTerminal, isSubgraph }) {
  const frame = (inset, names) =>
    svg("rect", {
      class: classes(names),
      x: inset - width / 2,
      y: inset - height / 2,
      width: width - 2 * inset,
      height: height - 2 * inset,
      rx: isTerminal ? 9 : 6 - inset,
    });
  const lineAt = (index) => (index - (lines.length - 1) / 2) * LINE_HEIGHT;
  return svg(
    "g",
    {
      class: classes("node", isTerminal && "terminal"),
      transform: `translate(${x},${y})`,
      "data-node": name,
    },
    svg("title", {}, nodeLabel(name)),
    frame(0, "frame"),
    isSubgraph && frame(3, "inner-frame"),
    lines.map((line, index) => svg("text", { class: classes("name"), y: lineAt(index) }, line)),
    svg("text", { class: classes("badge"), x: width / 2 - 2, y: -height / 2 - 3 }),
  );
}

function edgeFigure(edge, shape) {
  const { source, target, kind, path } = edge;
  const router = kind === "conditional" && shape.routers?.find((one) => one.source === source);
  const line = svg("path", { d: path });
  const [x, y, angle] = tipOf(line);
  return svg(
    "g",
    { class: classes("edge", isChosen(edge) && "chosen"), "data-from": source, "data-to": target },
    router && svg("title", {}, say("graph.router", { router: router.name })),
    kind === "join" && svg("title", {}, say("graph.join", { node: target })),
    line,
    svg("polygon", { points: ARROWHEAD, transform: `translate(${x},${y}) rotate(${angle})` }),
  );
}

function isChosen({ kind }) {
  return kind === "conditional" || kind === "goto";
}

// Arrowheads are shapes of their own. A marker needs an id, and a notebook has many timelines.
function tipOf(line) {
  const length = line.getTotalLength();
  const [from, to] = [line.getPointAtLength(length - 1), line.getPointAtLength(length)];
  return [to.x, to.y, (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI];
}

// The edges by which the nodes of a step were reached.
function arrivals(moment, edges) {
  const running = new Set(moment.tasks.filter((task) => !task.carried).map((task) => task.node));
  const taken = edges.filter((edge) => edge.kind === "join" && running.has(edge.target));
  const ids = taken.map((edge) => edge.id);
  let earlier = moment.previous;
  // Nodes that resume were reached before the pause.
  while (earlier && !(earlier.merged && earlier.tasks.some((task) => task.next))) {
    earlier = earlier.previous;
  }
  for (const task of earlier?.tasks ?? []) {
    const reached = (task.next ?? []).filter((target) => running.has(target));
    ids.push(...reached.map((target) => edgeId(task.node, target)));
  }
  if (moment.ending === "done") {
    const last = moment.tasks.filter((task) => (task.next ?? []).every((name) => name === END));
    ids.push(...last.map((task) => edgeId(task.node, END)));
  }
  return ids;
}

function badgeOf(tasks, tags) {
  const sign = tasks.some(({ error }) => error) ? "✕" : tasks.some((t) => t.interrupts) && "‖";
  const count = !tags.length && tasks.length > 1 && `×${tasks.length}`;
  return [...tags, count, sign].filter(Boolean).join(" ");
}

function makeButton(figure, name, action) {
  figure.classList.add("sl-visited");
  const label = say("graph.go", { node: nodeLabel(name) });
  withAttributes(figure, { role: "button", tabindex: 0, "aria-label": label });
  figure.addEventListener("click", action);
  figure.addEventListener("keydown", (event) => {
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (isModified || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    action();
  });
}

// `moments` are all that will ever be shown on it. A click on a node that runs in any of them
// hands `onPick` the positions at which it does.
export function graphView(shape, moments, onPick) {
  const edges = edgesOf(shape, moments);
  const hasEnd = edges.some((edge) => edge.target === END);
  const declared = [{ name: START }, ...(shape.nodes ?? []), ...(hasEnd ? [{ name: END }] : [])];
  const nodes = declared.map(nodeOf);
  const { width, height } = layOut(nodes, edges);
  const nodeFigures = new Map(nodes.map((node) => [node.name, nodeFigure(node)]));
  const edgeFigures = new Map(edges.map((edge) => [edge.id, edgeFigure(edge, shape)]));
  const runs = moments.flatMap(({ tasks, position }) => tasks.map(({ node }) => [node, position]));
  for (const [name, pairs] of Map.groupBy(runs, ([node]) => node)) {
    const pick = () => onPick(pairs.map(([, at]) => at));
    if (nodeFigures.has(name)) makeButton(nodeFigures.get(name), name, pick);
  }
  const drawing = svg(
    "svg",
    { role: "group", viewBox: `0 0 ${width} ${height}`, width },
    [...edgeFigures.values(), ...nodeFigures.values()],
  );
  drawing.style.minWidth = `${width * SMALLEST_SCALE}px`;
  const canvas = el("div", "canvas", drawing);
  const legend = edges.some(isChosen) && el("div", "legend", say("graph.dashed"));

  // `lit` are {moment, tag}: one, or one for each of two compared runs.
  function light(lit) {
    const taken = new Set(lit.flatMap(({ moment }) => arrivals(moment, edges)));
    for (const [id, figure] of edgeFigures) figure.classList.toggle("sl-lit", taken.has(id));
    const running = lit.map(({ moment }) => Map.groupBy(moment.tasks, (task) => task.node));
    for (const [name, figure] of nodeFigures) {
      const tasks = running.flatMap((byNode) => byNode.get(name) ?? []).filter((t) => !t.carried);
      const tags = lit.filter(({ tag }, index) => tag && running[index].has(name));
      figure.classList.toggle("sl-lit", tasks.length > 0);
      figure.classList.toggle("sl-failed", tasks.some((task) => task.error));
      figure.lastChild.textContent = badgeOf(tasks, tags.map(({ tag }) => tag));
    }
    const names = running.flatMap((byNode) => [...byNode.keys()].map(nodeLabel));
    drawing.setAttribute("aria-label", say("graph.label", { nodes: names.join(", ") }));
  }

  const reveal = () => centre(canvas, drawing.querySelector(".sl-node.sl-lit"));
  return { element: el("div", "graph", canvas, legend), light, reveal };
}

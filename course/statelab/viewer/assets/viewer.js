// Puts a timeline together, and keeps its parts at one position.
import { controlsView } from "./controls.js";
import { button, centre, el, refill, withAttributes } from "./dom.js";
import { findingsView } from "./findings.js";
import { holdFocus } from "./focus.js";
import { graphView } from "./graph.js";
import { keysView } from "./keys.js";
import { lanesView, tagView } from "./lanes.js";
import { narrationView } from "./narration.js";
import { storyOf } from "./story.js";
import { stepTitle, stripView } from "./strip.js";
import { subgraphsView } from "./subgraphs.js";
import { codeList, marked, prose, say } from "./words.js";

// One drawing for each recording. Recordings of the same graph share theirs.
function drawingsOf(stories, onPick) {
  const moments = Map.groupBy(stories.flatMap((story) => story.moments), (m) => m.recording);
  const outline = ({ shape }) =>
    JSON.stringify([shape.nodes?.map((node) => node.name), shape.edges]);
  const drawings = new Map();
  for (const recordings of Map.groupBy(moments.keys(), outline).values()) {
    const shown = recordings.flatMap((recording) => moments.get(recording));
    const drawing = graphView(recordings[0].shape, shown, onPick);
    for (const recording of recordings) drawings.set(recording, drawing);
  }
  return drawings;
}

function limitsView({ first, last, final, shortened, isInner, gaps = [] }) {
  return [
    gaps.map((gap) => el("div", "limit", marked(gap))),
    last - first < final &&
      el("div", "limit", prose(isInner ? "inner_part" : "part", { first, last, final })),
    shortened && el("div", "limit", prose("shortened")),
  ];
}

function partingView({ parting, reason, fork, keys }, go) {
  if (parting === null) return el("div", "parting", say("compare.same"));
  const link = (entry, step) => button("link", () => go(step), say(entry, { step }));
  return el(
    "div",
    "parting",
    [link("compare.part", parting), " ", prose(`compare.${reason}`, { keys: codeList(keys) })],
    fork > parting && [" ", link("compare.fork", fork)],
  );
}

// Adds a timeline to `host`. `onMove` hears of each step that the reader goes to.
export function mountTimeline(host, data, start, onMove = () => {}) {
  const { first, last, final, comparison } = data;
  const stories = data.stories.map(storyOf);
  const tags = comparison ? [say("compare.first"), say("compare.second")] : [];
  const drawings = drawingsOf(stories, (positions) =>
    controls.go(positions.find((position) => position > view.position) ?? positions[0]),
  );
  const controls = controlsView(data, (position) => {
    if (show(position)) onMove(view.position);
  });
  const { go } = controls;
  const view = { position: null, first, last, histories: new Set(), go, toggleHistory };
  Object.assign(view, { whys: new Set(), toggleWhy });

  const strips = stories.map(() =>
    withAttributes(el("div", "strip"), { role: "group", "aria-label": say("controls.steps") }),
  );
  const [graphs, told, state] = [el("div", "graphs"), el("div", "told"), el("div")];
  const [findings, subgraphs] = [el("div", "findings"), el("div", "subgraphs")];
  const root = el(
    "div",
    "",
    controls.element,
    limitsView(data),
    strips.map((strip, index) => el("div", "track", tagView(tags[index]), strip)),
    comparison && partingView(comparison, go),
    el("div", "body", graphs, el("div", "panel", told, state)),
    findings,
    subgraphs,
  );
  withAttributes(root, {
    class: data.isInner ? "sl-timeline" : "sl-timeline statelab-timeline",
    role: "group",
    "aria-label": say("title"),
    tabindex: 0,
  });
  root.addEventListener("keydown", controls.onKey);
  // A redraw may take away the very button that was pressed. The keys should go on working.
  root.addEventListener("click", (event) => {
    if (!event.target.isConnected && !root.contains(document.activeElement)) {
      root.focus({ preventScroll: true });
    }
  });

  function sides() {
    return stories.map((story, index) => {
      const moment = story.at(view.position);
      return { story, tag: tags[index], moment: moment ?? story.moments.at(-1), isOver: !moment };
    });
  }

  function drawState() {
    refill(state, keysView(sides(), view, comparison?.differing[view.position - first]));
  }

  function toggleHistory(name) {
    if (!view.histories.delete(name)) view.histories.add(name);
    drawState();
    const section = [...state.querySelectorAll(".sl-key")].find((key) => key.dataset.key === name);
    section?.querySelector(".sl-heading > button").focus({ preventScroll: true });
  }

  function toggleWhy(name) {
    if (!view.whys.delete(name)) view.whys.add(name);
    drawState();
    const section = [...state.querySelectorAll(".sl-key")].find((key) => key.dataset.key === name);
    section?.querySelector(".sl-why-toggle").focus({ preventScroll: true });
  }

  function drawGraphs() {
    const byDrawing = Map.groupBy(sides(), ({ moment }) => drawings.get(moment.recording));
    for (const [drawing, lit] of byDrawing) drawing.light(lit.filter((side) => !side.isOver));
    const elements = [...byDrawing.keys()].map((drawing) => drawing.element);
    // Putting a drawing back would reset how far it is scrolled.
    if (elements.some((element, index) => graphs.children[index] !== element)) {
      refill(graphs, elements);
    }
  }

  function drawSubgraphs(followed) {
    const going = sides().filter((side) => !side.isOver);
    refill(subgraphs, going.map((side) => subgraphsView(side, followed, mountTimeline)));
  }

  function follow(position, finding) {
    go(position);
    drawSubgraphs(finding);
  }

  function reveal() {
    for (const strip of strips) centre(strip, strip.querySelector("[aria-current]"));
    for (const drawing of new Set(drawings.values())) drawing.reveal();
  }

  function show(target) {
    const position = Math.max(first, Math.min(last, target));
    if (position === view.position) return false;
    const restoreFocus = holdFocus(root);
    view.position = position;
    root.dataset.step = position;
    const now = sides();
    const { moment } = now[0];
    const place = say("controls.position", { step: position, last: final });
    controls.update(position, moment.run && !comparison ? stepTitle(moment) : place);
    strips.forEach((strip, index) =>
      refill(strip, stripView(stories[index], position, go, comparison?.parting)),
    );
    drawGraphs();
    refill(told, lanesView(now, toldView, true));
    drawState();
    refill(findings, !data.isInner && now.map((side) => findingsView(side, view, follow)));
    drawSubgraphs(null);
    restoreFocus();
    reveal();
    return true;
  }

  host.append(root);
  show(start);
  drawSubgraphs(sides()[0].moment.findings.find((finding) => finding._inside?.length));
  // It may have no size yet: a widget is drawn before it is placed, and a page may fold it away.
  const sized = new ResizeObserver(reveal);
  sized.observe(controls.element);
  const dispose = () => {
    controls.stop();
    sized.disconnect();
    root.remove();
  };
  return { show, dispose };
}

function toldView({ moment, isOver }) {
  return isOver ? el("div", "headline quiet", say("compare.ended")) : narrationView(moment);
}

// The graphs that ran inside a step's nodes. Each opens into a timeline of its own.
import { button, el, withAttributes } from "./dom.js";
import { writerName } from "./flow.js";
import { tagView } from "./lanes.js";
import { dataOfChild } from "./story.js";
import { firstOf, prose } from "./words.js";

const SUBGRAPHS_SHOWN = 6;

// The findings inside one child, as that child sees them. The outer timeline has the words.
function findingsInside(moment, task, child) {
  return moment.findings
    .filter(({ _inside: inside }) => inside?.[0]?.[0] === task && inside[0][1] === child)
    .map((finding) => stepInside(finding));
}

function stepInside(finding) {
  const [[, , step], ...inside] = finding._inside;
  return { ...finding, step, _inside: inside };
}

// `followed` is the finding, if any, whose subgraph should be open.
export function subgraphsView({ moment, tag }, followed, mount) {
  const children = moment.tasks.flatMap(({ children = [] }, task) =>
    children.map((recording, child) => ({ recording, task, child })),
  );
  const isFollowed = ({ task, child }) =>
    moment.findings.includes(followed) &&
    followed._inside?.[0]?.[0] === task &&
    followed._inside[0][1] === child;
  const shown = Math.max(SUBGRAPHS_SHOWN, children.findIndex(isFollowed) + 1);

  return firstOf(children, shown, (entry) => {
    const { recording, task, child } = entry;
    const data = dataOfChild(recording, findingsInside(moment, task, child));
    const owner = moment.tasks[task];
    const label = prose(owner.children.length > 1 ? "task.open_numbered" : "task.open", {
      node: writerName(owner),
      number: child + 1,
    });
    const inner = el("div", "inner");
    const open = (step) => {
      withAttributes(opener, { "aria-expanded": String(step !== null) });
      inner.replaceChildren();
      if (step !== null) mount(inner, data, step);
    };
    const stopped = (recording.ending ?? "done") !== "done";
    const toggle = () => open(inner.firstChild ? null : stopped ? data.last : data.first);
    const opener = button("opener", toggle, tagView(tag), label);
    open(isFollowed(entry) ? followed._inside[0][2] : null);
    return el("div", "subgraph", opener, inner);
  });
}

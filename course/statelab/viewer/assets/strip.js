// The supersteps in a row. Nodes that run side by side share one step.
import { button, el, withAttributes } from "./dom.js";
import { counted, isHandler } from "./story.js";
import { say } from "./words.js";

const PAGE = 15;
const NODES_SHOWN = 4;
const AFTER_ERROR = "↳ ";

function stepNames({ number, recording, tasks }) {
  if (number === 0) return [say(recording.resumed ? "step.resume" : "step.input")];
  const ran = tasks.filter((task) => !task.carried);
  const nodes = counted(ran.filter((task) => !isHandler(task)).map((task) => task.node));
  const handlers = counted(ran.filter(isHandler).map((task) => task.node));
  return ran.length ? [...nodes, ...handlers.map((name) => AFTER_ERROR + name)] : ["–"];
}

export function stepTitle({ run, number }) {
  return say(run ? "controls.position_in_story" : "step.number", { run, step: number });
}

function chip(moment, position, go, isDifferent, isTabStop) {
  const names = stepNames(moment);
  const shown = names.length > NODES_SHOWN ? names.slice(0, NODES_SHOWN - 1) : names;
  const signs = [
    moment.errors.length > 0 && ["✕", "step.has_error", "bad"],
    moment.findings.length > 0 && ["⚠\uFE0E", "step.has_finding", "warn"],
    isDifferent && ["≠", "step.differs", "warn"],
  ].filter(Boolean);
  const label = [`${stepTitle(moment)}: ${names.join(", ")}`, ...signs.map(([, id]) => say(id))];
  const node = button(
    moment.position > position ? "chip ahead" : "chip",
    () => go(moment.position),
    el("span", "number", String(moment.number)),
    shown.map((name) => el("span", name.startsWith(AFTER_ERROR) ? "runner handler" : "runner", name)),
    shown.length < names.length && el("span", "runner", `+${names.length - shown.length}`),
    signs.map(([sign, , tone]) => el("span", `sign ${tone}`, sign)),
  );
  return withAttributes(node, {
    "aria-current": moment.position === position && "step",
    "aria-label": label.join(", "),
    title: label.join(", "),
    tabindex: isTabStop ? 0 : -1,
  });
}

// Only the steps near `position` are drawn, so a long run costs no more than a short one.
export function stripView({ moments }, position, go, parting) {
  const index = Math.min(position - moments[0].position, moments.length - 1);
  const first = Math.max(0, (Math.floor(index / PAGE) - 1) * PAGE);
  const shown = moments.slice(first, first + 3 * PAGE);
  const jump = (moment) =>
    moment &&
    withAttributes(button("link", () => go(moment.position), "⋯"), {
      "aria-label": stepTitle(moment),
    });
  return [
    jump(moments[first - 1]),
    shown.map((moment) => [
      moment.run && moment.number === 0 && el("span", "divider", say("step.run", moment)),
      chip(moment, position, go, moment.position === parting, moment === moments[index]),
      moment.ending === "paused" && el("span", "divider pause", "‖ ", say("step.pause")),
    ]),
    jump(moments[first + shown.length]),
  ];
}

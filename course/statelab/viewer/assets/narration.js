// A step in words: who runs, what else its nodes did, what failed, and what comes next.
import { el } from "./dom.js";
import { writerName } from "./flow.js";
import { cut, equal, repr } from "./snapshots.js";
import { counted, isHandler, nodeLabel, START } from "./story.js";
import { codeList, firstOf, marked, prose, say } from "./words.js";

const QUOTE_LENGTH = 200;
const ERROR_LENGTH = 600;
const NOTES_SHOWN = 4;

function opening({ number, recording, tasks, step }) {
  if (step.unstored) return say("step.unstored");
  if (recording.only_edited) return say("step.only_edited");
  if (number > 0) {
    tasks = tasks.filter((task) => !task.carried);
    if (!tasks.every(isHandler)) tasks = tasks.filter((task) => !isHandler(task));
    const nodes = codeList(counted(tasks.map((task) => task.node)));
    const isUnprepared = tasks.length > 0 && step.error?.during === "input";
    if (isUnprepared) return prose("step.cannot_start", { nodes });
    return prose(["step.nothing_ran", "step.ran"][tasks.length] ?? "step.ran_together", { nodes });
  }
  if (!recording.resumed) return say("step.took_input");
  if (!recording.resume) return say("step.resumed");
  return prose("step.resumed_with", { answer: repr(recording.resume[0], QUOTE_LENGTH) });
}

function closing({ ending, recording, tasks, merged }) {
  if (ending === "failed") return null;
  if (ending === "paused" && recording.waiting) {
    return ["‖ ", prose("ending.waiting", { nodes: codeList(recording.waiting) })];
  }
  if (ending === "stopped" && recording.waiting) {
    return prose("ending.cut_off", { nodes: codeList(recording.waiting) });
  }
  if (ending) return say(`ending.${ending}`);
  const next = [...new Set(tasks.flatMap((task) => task.next ?? []))].map(nodeLabel);
  return merged && next.length > 0 && prose("step.next", { nodes: codeList(next) });
}

// What a run inherits from its thread, and from the run before it in the story.
function* inheritance(moment) {
  const { number, recording, previous } = moment;
  if (number > 0) return;
  const inherits = recording.continued || recording.resumed;
  if (recording.continued && !recording.resumed) {
    yield prose("step.continued", { thread: recording.thread ?? "" });
  }
  if (previous && !inherits) yield say("step.fresh");
  yield* (recording.prologue ?? []).map((line) => marked(line));
  if (previous && inherits && !recording.prologue?.length) {
    const [left, found] = [previous.states().after, moment.states().before];
    const names = [...new Set([...left.keys(), ...found.keys()])];
    const edited = names.filter((name) => !equal(left.get(name), found.get(name)));
    if (edited.length) yield prose("step.edited", { keys: codeList(edited) });
  }
}

function* taskNotes(task, moment) {
  const node = writerName(task);
  const quote = (entry, value) => prose(entry, { node, value: repr(value, QUOTE_LENGTH) });
  if (isHandler(task) && !task.carried) yield prose("task.handles", { node });
  if (task.rerun) yield prose("task.rerun", { node });
  for (const value of task.sent ?? []) yield quote("task.sent", value);
  if (task.attempts > 1) yield prose("task.attempts", { node, count: task.attempts });
  const isSkipped = task.attempts === 0 && task.node !== START;
  if (task.carried) yield prose("task.carried", { node });
  else if (isSkipped && (moment.merged || task.writes)) yield prose("task.not_run", { node });
  for (const value of task.refused ?? []) yield quote("task.refused", value);
  for (const value of task.interrupts ?? []) yield quote("task.asks", value);
  if (task.swallowed_interrupt) yield prose("task.swallowed", { node });
  if (task.goto) yield prose("task.goto", { node, nodes: codeList(task.goto.map(nodeLabel)) });
  const isSilent = !(task.writes || task.dropped || task.refused || task.error || task.interrupts);
  const isKnown = moment.merged && !moment.step.unstored && !task.to_parent;
  if (isSilent && isKnown && task.node !== START) yield prose("task.silent", { node });
}

function errorView({ type, message, node, location }) {
  const isInNode = node && node !== START;
  return el(
    "div",
    "error",
    el("b", "bad", "✕ ", isInNode ? prose("error.in_node", { type, node }) : type),
    el("div", "reason", cut(message, ERROR_LENGTH)),
    location && el("div", "", prose("error.line", location), ": ", el("code", "", location.source)),
  );
}

export function narrationView(moment) {
  const notes = [
    ...inheritance(moment),
    ...moment.tasks.flatMap((task) => [...taskNotes(task, moment)]),
  ];
  return el(
    "div",
    "narration",
    el("div", "headline", opening(moment), " ", el("span", "quiet", closing(moment))),
    firstOf(notes, NOTES_SHOWN, (note) => el("div", "note", note)),
    firstOf(moment.errors, NOTES_SHOWN, errorView),
  );
}

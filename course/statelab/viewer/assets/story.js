// Replays recordings. The data leaves out every field that is at its default.

export const START = "__start__";
export const END = "__end__";

// A state is kept for every so many steps. The rest are replayed from the nearest.
const KEYFRAME_EVERY = 32;

function changed(old, { kind, value = null, start = 0, stop = 0 }) {
  if (kind === "append") return old.concat(value);
  if (kind === "splice") return old.slice(0, start).concat(value, old.slice(stop));
  return kind === "update" ? { ...old, ...value } : value;
}

function applied(step, before) {
  const after = new Map(before);
  for (const change of step.changes ?? []) {
    if (change.kind === "unset") after.delete(change.key);
    else after.set(change.key, changed(after.get(change.key), change));
  }
  return after;
}

function replayer({ initial = {}, steps }) {
  const keyframes = [new Map(Object.entries(initial))];
  return (index) => {
    const nearest = Math.min(Math.floor(index / KEYFRAME_EVERY), keyframes.length - 1);
    let state = keyframes[nearest];
    for (let at = nearest * KEYFRAME_EVERY; at < index; at += 1) {
      state = applied(steps[at], state);
      if ((at + 1) % KEYFRAME_EVERY === 0) keyframes[(at + 1) / KEYFRAME_EVERY] = state;
    }
    return state;
  };
}

function errorsOf(step, recording, isLast) {
  const errors = (step.tasks ?? [])
    .filter((task) => task.error)
    .map((task) => ({ ...task.error, node: task.node }));
  if (step.error) errors.push(step.error);
  return !errors.length && isLast && recording.error ? [recording.error] : errors;
}

// Where `Send` runs one node several times, each task says which `copy` it is.
function numbered(tasks) {
  for (const copies of Map.groupBy(tasks, (task) => task.node).values()) {
    if (copies.length > 1) copies.forEach((task, index) => (task.copy = index + 1));
  }
  return tasks;
}

// Runs in order, as one row of moments. A moment is a step with all that a view needs of it.
export function storyOf(chapters) {
  const moments = [];
  chapters.forEach(({ start, length, recording, findings }, run) => {
    const stateBefore = replayer(recording);
    const findingsByStep = Map.groupBy(findings, (finding) => finding.step);
    (recording.steps ?? []).forEach((step, index) => {
      const isLast = step.number === length - 1;
      moments.push({
        position: start + step.number,
        run: chapters.length > 1 ? run + 1 : null,
        number: step.number,
        tasks: numbered(step.tasks ?? []),
        merged: step.merged ?? true,
        ending: isLast ? (recording.ending ?? "done") : null,
        errors: errorsOf(step, recording, isLast),
        findings: findingsByStep.get(step.number) ?? [],
        previous: moments.at(-1),
        recording,
        step,
        states() {
          const before = stateBefore(index);
          return { before, after: applied(step, before) };
        },
      });
    });
  });
  return { chapters, moments, at: (position) => moments[position - moments[0].position] };
}

// A subgraph's run, as the data for a timeline of its own. It carries its last steps.
export function dataOfChild(recording, findings) {
  const steps = recording.steps?.length ? recording.steps : [{ number: 0, merged: false }];
  const last = steps.at(-1).number;
  const chapter = { start: 0, length: last + 1, recording: { ...recording, steps }, findings };
  return { first: steps[0].number, last, final: last, isInner: true, stories: [[chapter]] };
}

export function keyOf({ recording }, name) {
  return recording.shape.keys?.find((key) => key.name === name);
}

export function writesTo({ tasks }, name, field = "writes") {
  return tasks.flatMap((task) =>
    (task[field] ?? []).filter((write) => write.key === name).map((write) => ({ task, write })),
  );
}

export function mutationsOf({ tasks, step }) {
  return [...tasks.flatMap((task) => task.mutations ?? []), ...(step.mutations ?? [])];
}

// The keys that a step wrote, changed or tried to.
export function touchedKeys(moment) {
  const writes = moment.tasks.flatMap((task) => [...(task.writes ?? []), ...(task.dropped ?? [])]);
  const events = [...writes, ...(moment.step.changes ?? []), ...mutationsOf(moment)];
  return new Set(events.map((event) => event.key));
}

// Every key, in the schema's order, so that rows keep their places from step to step.
export function allKeys(moment, { before, after }) {
  const declared = (moment.recording.shape.keys ?? []).map((key) => key.name);
  return [...new Set([...declared, ...before.keys(), ...after.keys(), ...touchedKeys(moment)])];
}

export function nodeLabel(name) {
  return name === START ? "START" : name === END ? "END" : name;
}

// An error handler shares the step of the node that failed, but runs after it.
export function isHandler({ node }) {
  return /^__(default_)?error_handler__/.test(node);
}

// Each name once, with its count if it is there more often.
export function counted(names) {
  return [...Map.groupBy(names, nodeLabel)].map(([name, { length }]) =>
    length > 1 ? `${name} ×${length}` : name,
  );
}

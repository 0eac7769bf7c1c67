// A list of messages as a conversation, with what a step added, replaced and removed.
import { button, el, giveWay, withAttributes } from "./dom.js";
import { cut, equal, repr, sharedEnds } from "./snapshots.js";
import { firstOf, prose, say } from "./words.js";

const SIGNS = { added: "+", replaced: "~", removed: "−" };
const CONTEXT = 3;
const CONTENT_LENGTH = 280;
const SUMMARY_LENGTH = 40;

// One entry for each message of either list, in order. Ids pair them, or else equality does.
function conversationChanges(before, after) {
  const [head, tail] = sharedEnds(before, after);
  const identity = (message) => (message.id ? `id ${message.id}` : JSON.stringify(message));
  const old = before.slice(head, before.length - tail);
  const unpaired = Map.groupBy(old.keys(), (index) => identity(old[index]));
  const current = after.slice(head, after.length - tail);
  const partners = current.map((message) => unpaired.get(identity(message))?.shift());
  const paired = new Set(partners);

  const entries = after.slice(0, head).map((message) => ({ message }));
  let passed = 0;
  const removeUpTo = (stop) => {
    for (; passed < stop; passed += 1) {
      if (!paired.has(passed)) entries.push({ message: old[passed], mark: "removed" });
    }
  };
  current.forEach((message, index) => {
    while (passed < old.length && !paired.has(passed)) removeUpTo(passed + 1);
    const was = old[partners[index]];
    if (was) removeUpTo(partners[index] + 1);
    if (!was) entries.push({ message, mark: "added" });
    else entries.push(equal(was, message) ? { message } : { message, mark: "replaced", was });
  });
  removeUpTo(old.length);
  return entries.concat(after.slice(after.length - tail).map((message) => ({ message })));
}

export function conversationView(before, after) {
  const stretches = [];
  for (const entry of conversationChanges(before, after)) {
    const last = stretches.at(-1);
    if (last && last[0].mark === entry.mark) last.push(entry);
    else stretches.push([entry]);
  }
  const stretchView = (entries) =>
    entries[0].mark ? firstOf(entries, 8, messageView) : foldedView(entries, CONTEXT);
  return el("div", "conversation", firstOf(stretches, 20, stretchView));
}

function foldedView(entries, size) {
  if (entries.length <= size + 1) return entries.map(messageView);
  const folded = entries.slice(0, -size);
  const unfold = (node) => giveWay(node, foldedView(folded, 50));
  const label = say("messages.folded", { count: folded.length });
  return [button("link", unfold, `⋯ ${label}`), ...entries.slice(-size).map(messageView)];
}

function messageView({ message, mark, was }) {
  const id = message.id ? say("messages.id", { id: shortId(message.id) }) : say("messages.no_id");
  const row = el(
    "div",
    `message ${mark ?? "kept"}`,
    el("span", "role", message.role),
    el(
      "div",
      "said",
      message.name && el("div", "role", message.name),
      el("div", "content", contentView(message)),
      was && el("div", "quiet", say("messages.was"), " ", el("del", "", contentView(was))),
    ),
    withAttributes(el("span", "id", id), { title: message.id }),
    el("span", "mark", mark && `${SIGNS[mark]} ${say(`messages.${mark}`)}`),
  );
  return withAttributes(row, { "data-role": message.role });
}

function contentView(message) {
  const text = textOf(message);
  const whole = (node) => {
    while (node.previousSibling) node.previousSibling.remove();
    giveWay(node, [el("span", "", text)]);
  };
  return [
    el(
      "span",
      "",
      cut(text, CONTENT_LENGTH),
      text.length > CONTENT_LENGTH && [" ", button("link", whole, say("value.all"))],
    ),
    (message.tool_calls ?? []).map((call) =>
      el("div", "", prose("messages.calls", { call: toolCallText(call) })),
    ),
    message.tool_call_id &&
      el("div", "quiet", prose("messages.answers", { id: message.tool_call_id })),
  ];
}

function textOf({ content }) {
  const blockText = (block) =>
    typeof block === "string" ? block : (block?.text ?? repr(block, CONTENT_LENGTH));
  return [content ?? ""].flat().map(blockText).join("\n");
}

function toolCallText({ name, args }) {
  const pairs = Object.entries(args ?? {}).map(([key, value]) => `${key}=${repr(value, 80)}`);
  return `${name}(${pairs.join(", ")})`;
}

// Generated ids are long, and differ at their end.
function shortId(id) {
  return id.length > 16 ? `…${id.slice(-6)}` : id;
}

// A message in a few words, for a write.
export function messageSummary(message) {
  const text = textOf(message) || (message.tool_calls ?? []).map(toolCallText).join(", ");
  return el(
    "div",
    "summary",
    el("span", "role", message.role),
    " ",
    cut(text, SUMMARY_LENGTH),
    " ",
    message.id && el("span", "id", say("messages.id", { id: shortId(message.id) })),
  );
}

export function messageCount(count) {
  return say(count === 1 ? "messages.one" : "messages.many", { count });
}

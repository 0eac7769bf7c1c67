// A value in a few lines, with what is new in it marked, and the whole of it on request.
import { button, el, refill, withAttributes } from "./dom.js";
import { conversationView, messageCount, messageSummary } from "./messages.js";
import { cut, equal, isConversation, isMessage, partsOf } from "./snapshots.js";
import { sharedEnds, spell, spellOut } from "./snapshots.js";
import { firstOf, say } from "./words.js";

const SHORT_LENGTH = 120;
const UNBROKEN_LENGTH = 14;
const WHOLE_LENGTH = 100_000;

// `old` is what the key held before, if the parts that are new should stand out.
export function valueView(value, old) {
  if (value === undefined) return el("span", "absent", say("flow.unset"));
  if (isConversation(value)) {
    return expandable(messageCount(value.length), () => conversationView(value, value));
  }
  const { nodes, isWhole } = shortView(value, old);
  const short = el("span", "value", nodes);
  return isWhole ? short : expandable(short, () => wholeView(value));
}

// A written value. Unlike a state's messages, written ones are few and worth reading.
export function writtenView(value) {
  if (isMessage(value)) return messageSummary(value);
  return isConversation(value) ? firstOf(value, 4, messageSummary) : valueView(value);
}

function expandable(short, whole) {
  const view = el("div", "expandable");
  const show = (isOpen) => {
    const flip = () => show(!isOpen).focus({ preventScroll: true });
    const toggle = button("link", flip, say(isOpen ? "value.less" : "value.all"));
    view.classList.toggle("sl-expanded", isOpen);
    refill(view, isOpen ? whole() : short, " ", toggle);
    return toggle;
  };
  show(false);
  return view;
}

function wholeView(value) {
  const text = typeof value === "string" ? value : spellOut(value, WHOLE_LENGTH);
  return [
    withAttributes(el("div", "value whole", cut(text, WHOLE_LENGTH)), { tabindex: 0 }),
    text.length > WHOLE_LENGTH && el("div", "quiet", say("value.cut")),
  ];
}

function shortView(value, old) {
  const parts = partsOf(value);
  if (!parts) {
    const text = spell(value, SHORT_LENGTH);
    return { nodes: cut(text, SHORT_LENGTH), isWhole: text.length <= SHORT_LENGTH };
  }
  const { items, labels } = parts;
  const isNew = noveltyIn(parts, partsOf(old ?? null));
  const fits = spell(value, SHORT_LENGTH).length <= SHORT_LENGTH;
  // Of a long value, show where it changed, or else the end of a list, where it grows.
  const firstNew = items.findIndex((_, index) => isNew(index));
  const focus = firstNew >= 0 ? firstNew - 1 : Array.isArray(value) ? items.length - 2 : 0;
  const first = fits ? 0 : Math.max(0, focus);
  const skipped = (count) => el("span", "quiet", say("value.skipped", { count }));

  const shown = first ? [skipped(first)] : [];
  let index = first;
  for (let room = SHORT_LENGTH; index < items.length && room > 0; index += 1) {
    const text = (labels?.[index] ?? "") + spell(items[index], SHORT_LENGTH);
    const short = fits ? text : cut(text, SHORT_LENGTH * 0.6);
    const names = short.length <= UNBROKEN_LENGTH && "item";
    shown.push(el(isNew(index) ? "ins" : "span", names, short));
    room -= short.length;
  }
  if (index < items.length) shown.push(skipped(items.length - index));
  const joined = shown.map((node, place) => [place > 0 && ", ", node]);
  return { nodes: [parts.open, joined, parts.close], isWhole: fits };
}

function noveltyIn(parts, old) {
  if (old?.open !== parts.open) return () => false;
  if (parts.labels && old.labels) {
    const was = new Map(old.labels.map((label, index) => [label, old.items[index]]));
    return (index) => !equal(was.get(parts.labels[index]), parts.items[index]);
  }
  const [head, tail] = sharedEnds(old.items, parts.items);
  const stop = parts.items.length - tail;
  // Between the shared ends, items may merely have moved. Looking costs too much in a long list.
  const moved = old.items.slice(head, old.items.length - tail).slice(0, 50);
  return (index) =>
    index >= head && index < stop && !moved.some((item) => equal(item, parts.items[index]));
}

// Reads snapshots: JSON, in which a "$" tags whatever JSON has no word for.

const BRACKETS = {
  list: ["[", "]"],
  tuple: ["(", ")"],
  set: ["{", "}"],
  frozenset: ["frozenset({", "})"],
  dict: ["{", "}"],
};
const MESSAGE_CLASSES = new Map([
  ["human", "HumanMessage"],
  ["ai", "AIMessage"],
  ["system", "SystemMessage"],
  ["tool", "ToolMessage"],
  ["remove", "RemoveMessage"],
]);
const ESCAPES = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function isMessage(value) {
  return value?.$ === "message";
}

export function isConversation(value) {
  return Array.isArray(value) && value.length > 0 && value.every(isMessage);
}

export function equal(one, other) {
  if (one === other) return true;
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return false;
  if (Array.isArray(one) !== Array.isArray(other)) return false;
  if (Array.isArray(one)) {
    return one.length === other.length && one.every((item, index) => equal(item, other[index]));
  }
  const names = Object.keys(one);
  return (
    names.length === Object.keys(other).length &&
    names.every((name) => Object.hasOwn(other, name) && equal(one[name], other[name]))
  );
}

// How many items two lists share at their start, and how many of the rest at their end.
export function sharedEnds(one, other) {
  const shorter = Math.min(one.length, other.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && equal(one[head], other[head])) head += 1;
  while (head + tail < shorter && equal(one.at(-1 - tail), other.at(-1 - tail))) tail += 1;
  return [head, tail];
}

// A container as {open, close, items, labels}, or null for a value that has no parts.
export function partsOf(value) {
  if (value === null || typeof value !== "object") return null;
  const kind = Array.isArray(value) ? "list" : (value.$ ?? "dict");
  if (kind === "message") return partsOfMessage(value);
  if (kind === "object") return call(value.type, tellingFields(value.fields));
  if (!Object.hasOwn(BRACKETS, kind)) return null;
  const [open, close] = BRACKETS[kind];
  if (kind === "dict") {
    const pairs = value.$ ? value.items : Object.entries(value);
    const labels = pairs.map(([key]) => `${repr(key, 60)}: `);
    return { open, close, labels, items: pairs.map(([, item]) => item) };
  }
  const items = kind === "list" ? value : value.items;
  if (kind.endsWith("set") && !items.length) return call(kind, []);
  return { open, close: kind === "tuple" && items.length === 1 ? ",)" : close, items };
}

// A LangChain document leads with its text, and leaves out its blanks.
function tellingFields(fields) {
  if (fields.type !== "Document") return Object.entries(fields);
  const entries = ["page_content", "metadata", "id"].map((name) => [name, fields[name]]);
  return entries.filter(([, item]) => item != null);
}

function call(name, fields) {
  const labels = fields.map(([field]) => (field ? `${field}=` : ""));
  return { open: `${name}(`, close: ")", labels, items: fields.map(([, item]) => item) };
}

function partsOfMessage({ $, role, content, id, ...rest }) {
  const fields = role === "remove" ? [] : [["", content]];
  if (id) fields.push(["id", id]);
  return call(MESSAGE_CLASSES.get(role) ?? role, [...fields, ...Object.entries(rest)]);
}

function atom(value, limit) {
  if (value === null || value === undefined) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "object") return String(value.text ?? value.repr);
  if (typeof value !== "string") return String(value);
  const text = value.slice(0, limit).replace(/[\\\n\r\t]/g, (character) => ESCAPES[character]);
  if (text.includes("'") && !text.includes('"')) return `"${text}"`;
  return `'${text.replaceAll("'", "\\'")}'`;
}

export function cut(text, limit) {
  return text.length > limit ? `${text.slice(0, limit - 1).toWellFormed()}…` : text;
}

// The value as Python would print it, in `limit` characters at most.
export function repr(value, limit) {
  return cut(spell(value, limit), limit);
}

// Stops soon after `limit` characters, however large the value is.
export function spell(value, limit) {
  const parts = partsOf(value);
  if (!parts) return atom(value, limit);
  let text = parts.open;
  for (let index = 0; index < parts.items.length && text.length <= limit; index += 1) {
    text += (index ? ", " : "") + (parts.labels?.[index] ?? "");
    text += spell(parts.items[index], Math.max(0, limit - text.length));
  }
  return text + parts.close;
}

// The same over several lines, one item each.
export function spellOut(value, limit, indent = "") {
  const parts = partsOf(value);
  if (!parts || spell(value, 60).length <= 60) return spell(value, limit);
  let text = `${parts.open}\n`;
  for (let index = 0; index < parts.items.length && text.length <= limit; index += 1) {
    text += `${indent}  ${parts.labels?.[index] ?? ""}`;
    text += `${spellOut(parts.items[index], Math.max(0, limit - text.length), `${indent}  `)},\n`;
  }
  return text + indent + parts.close.replace(",", "");
}

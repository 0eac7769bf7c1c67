// The catalogue's wording. Entries take {placeholders}, and mark code with backticks.
import { button, el, giveWay } from "./dom.js";

let wording = {};

export function setWording(entries) {
  wording = entries;
}

function filled(text, values) {
  return text.split(/\{(\w+)\}/).map((part, index) => {
    if (index % 2 === 0) return part;
    return typeof values[part] === "number" ? String(values[part]) : values[part];
  });
}

export function say(entry, values = {}) {
  return filled(wording[entry].replaceAll("`", ""), values).join("");
}

// The entry as nodes. Values go in after the backticks are read, so theirs mean nothing.
export function prose(entry, values = {}) {
  return marked(wording[entry], (part) => filled(part, values));
}

export function marked(text, fill = (part) => part) {
  const parts = text.split("`");
  if (parts.length % 2 === 0) return [fill(text)];
  return parts.map((part, index) => (index % 2 ? el("code", "", fill(part)) : fill(part)));
}

export function codeList(names) {
  return names.flatMap((name, index) => [index > 0 && ", ", el("code", "", name)]);
}

// The first `size` items as nodes, then a button that brings more.
export function firstOf(items, size, view) {
  const rest = items.slice(size);
  const more = (node) => giveWay(node, firstOf(rest, 50, view));
  const nodes = items.slice(0, size).flatMap((item) => view(item));
  if (rest.length) nodes.push(button("link", more, say("value.more", { count: rest.length })));
  return nodes;
}

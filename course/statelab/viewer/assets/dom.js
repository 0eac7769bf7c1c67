// Every node of the page is made here. Text only ever becomes a text node, never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

function isPresent(part) {
  return part !== null && part !== undefined && part !== false;
}

function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) node.setAttribute(name, value);
  }
  return refill(node, children);
}

export function refill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

// "a b" stands for the classes "sl-a sl-b", so that they can't clash with those of the host.
export function classes(...names) {
  const words = names.filter(Boolean).flatMap((name) => name.split(" "));
  return words.map((word) => `sl-${word}`).join(" ") || null;
}

export function el(tag, names, ...children) {
  return furnish(document.createElement(tag), { class: classes(names) }, children);
}

export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

export function withAttributes(node, attributes) {
  return furnish(node, attributes, [...node.childNodes]);
}

export function button(names, action, ...children) {
  const node = el("button", names, children);
  node.type = "button";
  node.addEventListener("click", () => action(node));
  return node;
}

// Puts what a button revealed in its place. The focus stays there, so that Tab goes on from it.
export function giveWay(node, replacements) {
  const hadFocus = node === document.activeElement;
  node.replaceWith(...replacements);
  if (!hadFocus) return;
  if (replacements[0].tabIndex < 0) replacements[0].tabIndex = -1;
  replacements[0].focus({ preventScroll: true });
}

// Scrolls `box` alone. `scrollIntoView` would move the notebook as well.
export function centre(box, node) {
  if (!node) return;
  const outer = box.getBoundingClientRect();
  const inner = node.getBoundingClientRect();
  if (inner.left < outer.left + 24 || inner.right > outer.right - 24) {
    box.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
}

// Sets what two compared runs show one above the other, each under its letter.
import { el } from "./dom.js";

export function tagView(tag) {
  return tag && el("span", "side", tag);
}

// `view` draws one side. Where the sides are `alike` and read the same, one stands for both.
export function lanesView(sides, view, alike) {
  const contents = sides.map((side) => el("div", "", view(side)));
  if (sides.length === 1) return contents;
  if (alike && contents[0].textContent === contents[1].textContent) {
    return el("div", "lane", el("span"), contents[0]);
  }
  return sides.map(({ tag }, index) => el("div", "lane", tagView(tag), contents[index]));
}

// The slider, the buttons and the keys that move through a run.
import { button, el, refill, svg, withAttributes } from "./dom.js";
import { say } from "./words.js";

const ICONS = {
  previous: "M10.5 2.5 5 8l5.5 5.5 1.2-1.2L7.4 8l4.3-4.3z",
  next: "M5.5 2.5 11 8l-5.5 5.5-1.2-1.2L8.6 8 4.3 3.7z",
  play: "M4.5 2.5v11l9-5.5z",
  stop: "M3.5 3.5h9v9h-9z",
};
const SLOWEST_PACE = 1200;
const FASTEST_PACE = 60;
const LONG_PLAY = 40_000;

function dress(node, name) {
  const label = say(`controls.${name}`);
  refill(node, svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] })));
  return withAttributes(node, { "aria-label": label, title: label });
}

// `move` goes to a position. `update` must be told of every move, whoever made it.
export function controlsView({ first, last }, move) {
  let position = first;
  let timer = null;

  function stop() {
    clearInterval(timer);
    if (timer !== null) dress(play, "play");
    timer = null;
  }

  function start() {
    if (position === last) move(first);
    const pace = Math.max(FASTEST_PACE, Math.min(SLOWEST_PACE, LONG_PLAY / (last - first)));
    timer = setInterval(() => {
      if (element.isConnected) move(position + 1);
      if (!element.isConnected || position === last) stop();
    }, pace);
    dress(play, "stop");
  }

  function go(target) {
    stop();
    move(target);
  }

  const previous = dress(button("control", () => go(position - 1)), "previous");
  const next = dress(button("control", () => go(position + 1)), "next");
  const play = dress(button("control", () => (timer === null ? start() : stop())), "play");
  const slider = withAttributes(el("input", "slider"), {
    type: "range",
    min: first,
    max: last,
    "aria-label": say("controls.slider"),
  });
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  const place = withAttributes(el("span", "place"), { "aria-live": "polite" });
  const element = el("div", "controls", previous, next, play, slider, place);

  function onKey(event) {
    const targets = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: first, End: last };
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (isModified) return;
    // These move the slider or scroll a box. JupyterLab would go to another cell instead.
    const isVertical = event.key === "ArrowUp" || event.key === "ArrowDown";
    if (isVertical && event.target.closest(".sl-slider, .sl-whole, .sl-canvas")) {
      event.stopPropagation();
    }
    if (!Object.hasOwn(targets, event.key)) return;
    // JupyterLab, and a timeline around this one, have their own uses for these keys.
    event.preventDefault();
    event.stopPropagation();
    go(targets[event.key]);
  }

  function update(current, label) {
    position = current;
    slider.value = current;
    slider.setAttribute("aria-valuetext", label);
    place.textContent = label;
    // Not `disabled`, which would take the focus away, and the arrow keys with it.
    previous.setAttribute("aria-disabled", current === first);
    next.setAttribute("aria-disabled", current === last);
  }

  return { element, go, onKey, update, stop };
}

// @ts-check
// How a key came to have its value. Python has worded it; this lays it out and links its steps.
import { button, el, withAttributes } from "./dom.js";
import { marked, say } from "./words.js";

/**
 * @typedef {object} Why
 * @property {string} headline
 * @property {{step: number | null, lines: string[]}[]} events
 * @property {{title: string, texts: string[], codes: string[]}[]} notes
 *
 * @typedef {object} WhyMoment
 * @property {number} position
 * @property {number} number
 * @property {{why?: Record<string, Why>}} recording
 *
 * @typedef {object} WhyHost
 * @property {number} first
 * @property {number} last
 * @property {Set<string>} whys
 * @property {(name: string) => void} toggleWhy
 * @property {(position: number) => void} go
 */

/**
 * @param {WhyMoment} moment
 * @param {string} name
 */
function whyOf({ recording: { why } }, name) {
  return why && Object.hasOwn(why, name) ? why[name] : null;
}

/**
 * @param {WhyMoment} moment
 * @param {string} name
 * @param {WhyHost} view
 */
export function whyToggle(moment, name, view) {
  if (!whyOf(moment, name)) return null;
  return withAttributes(button("link why-toggle", () => view.toggleWhy(name), say("why.button")), {
    "aria-label": say("why.label", { key: name }),
    "aria-expanded": String(view.whys.has(name)),
  });
}

/**
 * @param {Why["events"][number]} event
 * @param {WhyMoment} moment
 * @param {WhyHost} view
 */
function whyEvent({ step, lines }, moment, view) {
  const text = el("div", "", lines.map((line) => el("div", "", marked(line))));
  if (step === null) return el("div", "why-aside", text);
  const position = moment.position - moment.number + step;
  const title = say("step.number", { step });
  const isShown = view.first <= position && position <= view.last;
  const label = isShown ? button("link", () => view.go(position), title) : el("span", "", title);
  return withAttributes(el("div", "why-step", label, text), {
    "aria-current": step === moment.number && "step",
  });
}

/**
 * @param {WhyMoment} moment
 * @param {string} name
 * @param {WhyHost} view
 */
export function whyView(moment, name, view) {
  const why = whyOf(moment, name);
  if (!why) return null;
  return el(
    "div",
    "why",
    el("div", "why-title", marked(why.headline)),
    why.events.map((event) => whyEvent(event, moment, view)),
    why.notes.map(({ title, texts, codes }) =>
      el(
        "div",
        "why-note",
        el("div", "why-title", title),
        texts.map((text, index) =>
          el("div", "", marked(text), " ", el("span", "finding-code", codes[index])),
        ),
      ),
    ),
  );
}

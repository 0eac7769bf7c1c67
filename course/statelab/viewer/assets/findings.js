// The findings of a story. Each links to its step, and explains itself there.
import { button, el, withAttributes } from "./dom.js";
import { tagView } from "./lanes.js";
import { stepTitle } from "./strip.js";
import { firstOf, marked } from "./words.js";

const FINDINGS_SHOWN = 6;

export function findingsView({ story, tag }, { position, first, last }, open) {
  const entries = story.chapters.flatMap(({ start, findings }, run) =>
    findings.map((finding) => ({
      finding,
      at: start + finding.step,
      title: stepTitle({ run: story.chapters.length > 1 && run + 1, number: finding.step }),
    })),
  );
  return firstOf(entries, FINDINGS_SHOWN, ({ finding, at, title }) => {
    const isShown = first <= at && at <= last;
    const node = el(
      "div",
      "finding",
      tagView(tag),
      el("span", "warn", "⚠\uFE0E"),
      isShown ? button("link", () => open(at, finding), title) : el("span", "", title),
      el(
        "div",
        "",
        el(
          "div",
          at === position ? "what" : "",
          marked(finding.what),
          " ",
          el("span", "finding-code", finding.code),
        ),
        (at === position || !isShown) &&
          [finding.why, finding.advice].map((text) => el("div", "", marked(text))),
      ),
    );
    return withAttributes(node, { "data-code": finding.code });
  });
}

"""Measure a figure's texts in a real browser."""

from itertools import combinations

from statelab_grader.lessons.figures import styled
from statelab_grader.lessons.model import LessonCell
from statelab_grader.lessons.translating.translations import languages, translated

BOXES = """selector => [...document.querySelectorAll(selector)].map(each => {
    const {left, top, right, bottom} = each.getBoundingClientRect();
    return {left, top, right, bottom, text: each.textContent};
})"""
LINE_GAP = 3  # a line's box is taller than its letters


def figures_of(lesson):
    """Each figure's SVG as it is shown, by cell id and language."""
    return {
        (part.id, language): styled(part.figure)
        for language in languages(lesson)
        for part in translated(lesson, language).parts
        if isinstance(part, LessonCell) and part.figure
    }


def misfits(page, svg):
    """The texts that cross a border or another text."""
    page.set_content(svg)
    texts = [
        text | {"top": text["top"] + LINE_GAP, "bottom": text["bottom"] - LINE_GAP}
        for text in page.evaluate(BOXES, "text")
    ]
    paper, *boxes = page.evaluate(BOXES, "rect")
    return [
        *(f"{text['text']!r} leaves the figure" for text in texts if not _holds(paper, text)),
        *(
            f"{text['text']!r} crosses the border of a box"
            for text in texts
            if any(_overlap(box, text) and not _holds(box, text) for box in boxes)
        ),
        *(
            f"{a['text']!r} covers {b['text']!r}"
            for a, b in combinations(texts, 2)
            if _overlap(a, b)
        ),
    ]


def _overlap(a, b):
    across = min(a["right"], b["right"]) > max(a["left"], b["left"])
    return across and min(a["bottom"], b["bottom"]) > max(a["top"], b["top"])


def _holds(box, text):
    starts_inside = box["left"] <= text["left"] and box["top"] <= text["top"]
    return starts_inside and text["right"] <= box["right"] and text["bottom"] <= box["bottom"]

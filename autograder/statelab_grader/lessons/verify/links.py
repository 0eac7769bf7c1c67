"""Whether a lesson's links lead anywhere in a learner's folder, which holds only notebooks."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from statelab_grader.lessons.model import Lesson, LessonCell
from statelab_grader.lessons.notebooks import source_notebook
from statelab_grader.lessons.reading import read_lesson
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.statelab_api import StatelabError

_MARKDOWN = MarkdownIt()


def link_problems(lesson: Lesson, lessons: Mapping[str, Path]) -> Iterator[Problem]:
    """`lessons` has the file of each lesson that may be linked to, by name."""
    notebooks = {f"{name}.ipynb": path for name, path in lessons.items()}
    for line, markdown in _prose(lesson):
        for link in links(markdown):
            address = urlsplit(link)
            name = unquote(address.path).removeprefix("./") or f"{lesson.name}.ipynb"
            if address.scheme or name == "index.ipynb":
                continue
            if name not in notebooks:
                yield problem("broken_link", lesson.path, line, link=unquote(link))
            elif address.fragment and not _has_anchor(
                notebooks[name], unquote(address.fragment), lesson.language
            ):
                yield problem("broken_anchor", lesson.path, line, link=unquote(link))


def _prose(lesson: Lesson) -> Iterator[tuple[int, str]]:
    for part in lesson.parts:
        if not isinstance(part, LessonCell):
            yield from ((part.line, t) for t in (part.prompt, *part.hints, part.why, part.rubric))
        elif part.is_prose:
            yield part.line, part.source


def links(markdown: str) -> Iterator[str]:
    for block in _MARKDOWN.parse(markdown):
        for token in block.children or ():
            if token.type in ("link_open", "image"):
                yield str(token.attrs.get("href") or token.attrs.get("src", ""))


def _has_anchor(path: Path, anchor: str, language: str) -> bool:
    try:
        cells = source_notebook(read_lesson(path), language).cells
    except StatelabError:
        return True  # that lesson's own proof reports its mistake
    markdown = (cell.source for cell in cells if cell.cell_type == "markdown")
    return any(anchor in _anchors(text) for text in markdown)


def _anchors(markdown: str) -> Iterator[str]:
    """JupyterLab names a heading by its text, with a hyphen for each space."""
    for token, following in pairwise(_MARKDOWN.parse(markdown)):
        if token.type == "heading_open":
            text = "".join(child.content for child in following.children or ())
            yield text.replace(" ", "-")

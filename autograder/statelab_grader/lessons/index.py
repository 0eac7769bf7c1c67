"""The index of the notebooks: the course in parts, what each lesson needs, and a short path."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from nbformat import NotebookNode

from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.notebooks import FORMAT, notebook_of
from statelab_grader.lessons.translating.translations import translated
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import use_language

PATHS_FILE = "paths.toml"

_TOTALS = ("minutes", "sittings", "exercises", "points")


@dataclass(frozen=True)
class Paths:
    """Lessons are named by their numbers."""

    parts: Mapping[str, list[str]] = field(default_factory=dict)
    needs: Mapping[str, list[str]] = field(default_factory=dict)
    short_path: Mapping[str, int] = field(default_factory=dict)  # how many sittings of each


def index_markdown(lessons: Sequence[Lesson], language: str) -> str:
    paths = _read_paths(lessons)
    by_number = {_number(lesson): translated(lesson, language) for lesson in lessons}
    with use_language(language):
        blocks = [f"# {say('notebook.index.title')}", say("notebook.index.introduction")]
        blocks += _short_path(by_number, paths)
        for count, (name, numbers) in enumerate(paths.parts.items(), 1):
            needs = sorted({n for each in numbers for n in paths.needs.get(each, ())} - {*numbers})
            title = say(f"notebook.index.part.{name}")
            blocks.append(f"## {say('notebook.index.part_title', number=count, title=title)}")
            if needs:
                blocks.append(say("notebook.index.part_needs", last=max(needs)))
            blocks.append(_table([by_number[number] for number in numbers], paths))
        if not paths.parts:
            blocks.append(_table(list(by_number.values()), paths))
        totals = dict(zip(_TOTALS, _totals(lessons), strict=True))
        blocks.append(say("notebook.index.total", lessons=len(lessons), **totals))
        return "\n\n".join([*blocks, *_written_note(lessons)])


def index_notebook(lessons: Sequence[Lesson], language: str) -> NotebookNode:
    """The index as a notebook, since JupyterLab opens a Markdown file as plain text."""
    cell = {
        "cell_type": "markdown",
        "id": "index",
        "metadata": {"editable": False},
        "source": index_markdown(lessons, language),
    }
    return notebook_of([cell], {"index": True, "language": language, "format": FORMAT})


def _read_paths(lessons: Sequence[Lesson]) -> Paths:
    if not (path := lessons[0].path.with_name(PATHS_FILE)).is_file():
        return Paths()
    paths = Paths(**tomllib.loads(path.read_text(encoding="utf-8")))
    numbers = [_number(lesson) for lesson in lessons]
    if [number for part in paths.parts.values() for number in part] != numbers:
        raise user_error("authoring.bad_parts", path=path, numbers=", ".join(numbers))
    return paths


def _short_path(by_number: Mapping[str, Lesson], paths: Paths) -> Iterator[str]:
    if not paths.short_path:
        return
    steps, minutes = [], 0.0
    for number, sittings in paths.short_path.items():
        lesson = by_number[number]
        minutes += lesson.minutes * sittings / lesson.sittings
        entry = "whole" if sittings == lesson.sittings else "first" if sittings == 1 else "some"
        steps.append(
            "1. " + say(f"notebook.index.short.{entry}", lesson=_link(lesson), count=sittings)
        )
    yield f"## {say('notebook.index.short.title')}"
    yield say("notebook.index.short.introduction", hours=round(minutes / 60))
    yield "\n".join(steps)


def _table(lessons: Sequence[Lesson], paths: Paths) -> str:
    heading = (say(f"notebook.index.{name}") for name in ("lesson", "teaches", "needs", *_TOTALS))
    rows = [_row(*heading), "|:--|:--|:--|--:|--:|--:|--:|"]
    for lesson in lessons:
        needs = ", ".join(paths.needs.get(_number(lesson), ())) or "–"
        rows.append(_row(_link(lesson), lesson.teaches, needs, *_totals([lesson])))
    return "\n".join(rows)


def _number(lesson: Lesson) -> str:
    return lesson.name.partition("_")[0]


def _link(lesson: Lesson) -> str:
    number = _number(lesson)
    needs_number = number.isdigit() and not lesson.title.startswith(number)
    label = f"{number} · {lesson.title}" if needs_number else lesson.title
    return f"[{label}]({lesson.name}.ipynb)"


def _totals(lessons: Sequence[Lesson]) -> tuple[str, ...]:
    checked = [each for lesson in lessons for each in lesson.exercises if each.is_autograded]
    return (
        str(sum(lesson.minutes for lesson in lessons)),
        str(sum(lesson.sittings for lesson in lessons)),
        str(len(checked)),
        f"{sum(exercise.points for exercise in checked):g}",
    )


def _written_note(lessons: Sequence[Lesson]) -> list[str]:
    parts = []
    for lesson in lessons:
        if points := sum(each.points for each in lesson.exercises if each.kind == "written"):
            shown = {"lesson": _number(lesson), "points": f"{points:g}"}
            parts.append(say("notebook.index.written_points", **shown))
    return [say("notebook.index.written", lessons=", ".join(parts))] if parts else []


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

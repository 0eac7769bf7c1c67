"""Progress as tables for a terminal."""

from collections.abc import Mapping, Sequence

from rich.table import Table
from rich.text import Text

from statelab.locale import say
from statelab.tracking.model import ExerciseProgress, totals_of
from statelab.tracking.wording import exercise_row, fraction, rows, summary

_COLOURS = {"right": "green", "wrong": "red", "changed": "yellow", "unchecked": "yellow"}


def lesson_table(exercises: Sequence[ExerciseProgress]) -> Table:
    table = _table("exercise", "result", "points", caption=summary(exercises))
    for row in rows(exercises):
        result = Text(f"{row.mark} {row.label}", _COLOURS.get(row.state, "dim"))
        title = f"  {row.title}" if row.is_part else row.title
        table.add_row(_plain(title), result, row.points)
    return table


def course_table(lessons: Mapping[str, Sequence[ExerciseProgress] | None]) -> Table:
    """By the name to show. None stands for a notebook that could not be read or run."""
    known = [exercise for exercises in lessons.values() for exercise in exercises or ()]
    table = _table("lesson", "marks", "right", "points", caption=summary(known))
    for name, exercises in lessons.items():
        if exercises is None:
            table.add_row(_plain(name), Text(say("progress.not_counted"), "yellow"))
            continue
        marks = [(r.mark, _COLOURS.get(r.state, "dim")) for r in map(exercise_row, exercises)]
        totals = totals_of(exercises)
        counts = fraction(totals.right, totals.exercises), fraction(totals.earned, totals.points)
        table.add_row(_plain(name), Text.assemble(*marks), *counts)
    return table


def printable(text: str) -> str:
    """Without control characters, by which a notebook's text could command the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else repr(c)[1:-1] for c in text)


def _table(*columns: str, caption: str) -> Table:
    names = (say(f"progress.column.{name}") for name in columns)
    return Table(*names, caption=Text(caption), caption_justify="left", caption_style="")


def _plain(text: str) -> Text:
    return Text(printable(text.replace("`", "")))

"""Progress in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from statelab.locale import say
from statelab.tracking.model import ExerciseProgress, State, totals_of

MARKS = {
    "right": "✓",
    "wrong": "✗",
    "untried": "○",
    "changed": "✎",
    "unchecked": "?",
    "written": "●",
}
_WRONG_GUESS = "≠"


@dataclass(frozen=True)
class Row:
    title: str
    state: State
    mark: str
    label: str
    points: str
    is_part: bool = False  # one of an exercise's several checks


def exercise_row(exercise: ExerciseProgress) -> Row:
    mark, label = MARKS[exercise.state], _label(exercise.state)
    if exercise.kind == "predict" and exercise.is_done:
        mark = mark if exercise.state == "right" else _WRONG_GUESS
        label = say(f"checks.prediction.{exercise.state}")
    if exercise.was_shown:
        label = say("progress.was_shown", state=label)
    totals = totals_of([exercise])
    points = fraction(totals.earned, totals.points)
    if not exercise.is_graded:
        points = say(f"progress.no_points.{exercise.kind}")
    return Row(exercise.title, exercise.state, mark, label, points)


def rows(exercises: Iterable[ExerciseProgress]) -> Iterator[Row]:
    for exercise in exercises:
        yield exercise_row(exercise)
        for check in exercise.checks if len(exercise.checks) > 1 else ():
            entry, state = check.entry, check.state
            points = fraction(entry.points if state == "right" else 0, entry.points)
            yield Row(entry.title, state, MARKS[state], _label(state), points, is_part=True)


def summary(exercises: Iterable[ExerciseProgress]) -> str:
    totals = totals_of(exercises)
    return say(
        "progress.summary",
        right=totals.right,
        exercises=totals.exercises,
        earned=f"{totals.earned:g}",
        points=f"{totals.points:g}",
    )


def fraction(part: float, whole: float) -> str:
    return f"{part:g} / {whole:g}"


def _label(state: State) -> str:
    is_verdict = state in ("right", "wrong", "untried")
    return say(f"checks.status.{state}" if is_verdict else f"progress.state.{state}")

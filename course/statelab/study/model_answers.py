"""`model_answer`: show an exercise's answers, and compare the model's run with the learner's."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from statelab.checking import session
from statelab.errors import StatelabError
from statelab.locale import current_language, say, user_error
from statelab.recording.model import Recording
from statelab.recording.storage import from_data
from statelab.rendering import render
from statelab.run import Run
from statelab.study.answer_runs import runs_in_namespace, runs_in_new_kernel
from statelab.tracking.answers import ANSWERS_FORMAT, answers_file_name, answers_source
from statelab.tracking.log import AnswerRequest
from statelab.tracking.model import ExerciseProgress
from statelab.viewer.comparison import compare
from statelab.viewer.story import chapter_of
from statelab.viewing import timeline


@dataclass(frozen=True)
class OtherWay:
    code: str  # only the statements that the model answer doesn't have
    differs: str = ""


@dataclass(frozen=True)
class Answer:
    code: str
    checks: dict[str, str]  # the visible part of each, by id
    examples: int  # how many of the lesson's examples are above it
    others: tuple[OtherWay, ...] = ()


@dataclass(frozen=True)
class Answers:
    """A lesson's. This is a stored format, since an instructor hands it out as a file."""

    format: int
    examples: tuple[str, ...]  # the setup cell is the first
    exercises: tuple[Answer, ...]


def model_answer(exercise: str, *, stuck: bool = False) -> None:
    """Show the model answer and other right ways, once the exercise's checks pass.

    With `stuck=True` they are shown before that, and the learner's progress says so.
    """
    if session.is_under_nbgrader() or session.current.quiet:
        return  # the call may be left in work that is handed in
    try:
        _show(exercise, stuck)
    except StatelabError as error:  # not raised, so that Run All goes on
        html = render("notice.html", text=str(error), advice="")
        display({"text/html": html, "text/plain": str(error)}, raw=True)


def _show(name: str, stuck: bool) -> None:
    memory, shell = session.current.memory, get_ipython()
    if shell is None or not session.current.lesson:
        raise user_error("progress.no_lesson")
    if (found := memory.notebook()) is None:
        raise user_error("answers.not_own_course")
    source = answers_source(*found, memory.lesson)
    exercise = _exercise(name, memory.progress(list(session.current.checks.values())))
    if exercise.state != "right" and not (stuck or exercise.was_shown):
        raise user_error("answers.not_yet")
    answers = _parse_answers(source(current_language()), memory.lesson)
    check = exercise.checks[0].entry.id
    if (answer := next((each for each in answers.exercises if check in each.checks), None)) is None:
        raise user_error("answers.missing", title=exercise.title)
    if exercise.state != "right" and not exercise.was_shown:
        memory.add(AnswerRequest(exercise.id, time.time()))
    _display("answer.md", title=exercise.title, code=answer.code, others=answer.others)
    _compare(answer, answers.examples[: answer.examples], shell.user_ns)


def _exercise(name: str, exercises: Sequence[ExerciseProgress]) -> ExerciseProgress:
    graded = [each for each in exercises if each.is_graded]
    for each in graded:
        if name in (each.id, *(check.entry.id for check in each.checks)):
            return each
    raise user_error("answers.unknown", name=name, known=", ".join(each.id for each in graded))


def _parse_answers(data: Any, lesson: str) -> Answers:
    try:
        if (answers := from_data(Answers, data)).format == ANSWERS_FORMAT:
            return answers
    except (StatelabError, ValueError, TypeError, LookupError, AttributeError):
        pass
    raise user_error("answers.damaged", file=answers_file_name(lesson))


def _compare(answer: Answer, examples: Sequence[str], namespace: dict[str, Any]) -> None:
    """Of the runs that the checks make, show the first in which the two answers differ."""
    checks = list(answer.checks.values())
    try:
        models = runs_in_new_kernel([*examples, answer.code], checks)
    except RuntimeError as error:
        raise user_error("answers.compare.failed", cause=error) from error
    own = runs_in_namespace(checks, namespace)
    by_check = zip(own, models, strict=False)
    pairs = [pair for mine, model in by_check for pair in zip(mine, model, strict=False)]
    parting = next((pair for pair in pairs if _runs_differ(*pair)), None)
    if not models:
        entry = "did_not_run"
    elif not pairs:
        entry = "no_own_run" if any(models) else "no_graph"
    elif parting:
        entry = "part"
    else:
        entry = "same" if list(map(len, own)) == list(map(len, models)) else "same_so_far"
    _display("comparison.md", text=say(f"answers.compare.{entry}"))
    if pairs:
        mine, model = parting or max(pairs, key=lambda pair: len(pair[1].steps))
        # On one thread, the timeline would take the second for the rest of the first.
        model = replace(model, thread=f"{model.thread} (B)") if model.resumed else model
        timeline(Run(None, None, mine), Run(None, None, model))


def _runs_differ(mine: Recording, model: Recording) -> bool:
    return compare((chapter_of(mine, ()),), (chapter_of(model, ()),)).parting is not None


def _display(template: str, **values: object) -> None:
    markdown = render(template, **values)
    display({"text/markdown": markdown, "text/plain": markdown}, raw=True)

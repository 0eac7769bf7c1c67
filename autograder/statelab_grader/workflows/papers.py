"""Makes an exam's notebooks: each student's paper, and the outline that is in source/."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from nbformat import NotebookNode

from statelab_grader import statelab_api
from statelab_grader.course.exams import Slot
from statelab_grader.lessons import Check, Exercise, Lesson, source_notebook
from statelab_grader.lessons.building import notebook_json
from statelab_grader.lessons.model import Kind, LessonCell
from statelab_grader.lessons.starters import to_release
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import (
    CLASS_MARK,
    PAPERS_MARK,
    Shape,
    check_body,
    code_digest,
    shapes_of,
    to_data,
    topic_title,
    use_language,
)

POINTS = {"repair": 2, "build": 3}


@dataclass(frozen=True)
class Order:
    """All that it takes to make one paper, in any process."""

    name: str
    code: str
    language: str
    slots: tuple[Slot, ...]
    seeds: tuple[str, ...]


@dataclass(frozen=True)
class Made:
    source: str
    release: str
    checks: tuple[str, ...]  # a digest of each, as the student has it


def shape_in(slot: Slot) -> Shape:
    for shape in shapes_of(slot.topic):
        if shape.name == slot.shape:
            return shape
    raise user_error("exam.no_shape", topic=slot.topic, shape=slot.shape)


def make_paper(order: Order) -> Made:
    with use_language(order.language):
        exercises, judged = [], {}
        for number, (slot, seed) in enumerate(zip(order.slots, order.seeds, strict=True), 1):
            problem = statelab_api.make_problem(
                shape_in(slot), cast("statelab_api.ProblemKind", slot.kind), seed
            )
            bodies = check_body(problem, problem.cases), check_body(problem, problem.hidden)
            texts = problem.title, problem.prompt, problem.starter, problem.answer
            exercises.append(_exercise(number, slot, texts, bodies))
            cases = to_data((*problem.cases, *problem.hidden))
            judged[f"problem{number}-check"] = {"cases": cases, "visible": len(problem.cases)}
        intro = say("notebook.exam.intro", name=order.name, code=order.code)
        source = _notebook(order.name, order.language, order.slots, intro, exercises)
    for cell in source.cells:
        if cell.id in judged:
            cell.metadata.statelab["judged"] = judged[cell.id]
    release = to_release(source)
    release.metadata.statelab[CLASS_MARK] = True
    checks = tuple(code_digest(cell.source) for cell in release.cells if cell.id in judged)
    return Made(notebook_json(source), notebook_json(release), checks)


def outline(name: str, language: str, slots: Sequence[Slot]) -> NotebookNode:
    """It gives nbgrader the cells and points that all papers share."""
    with use_language(language):
        text, code = say("notebook.exam.in_paper"), f"# {say('notebook.exam.in_paper')}"
        exercises = [
            _exercise(number, slot, (topic_title(slot.topic), text, code, code), ("pass", ""))
            for number, slot in enumerate(slots, 1)
        ]
        return _notebook(name, language, slots, say("notebook.exam.outline", name=name), exercises)


def _exercise(
    number: int, slot: Slot, texts: tuple[str, str, str, str], bodies: tuple[str, str]
) -> Exercise:
    name, points = f"problem{number}", POINTS[slot.kind]
    title, prompt, starter, answer = texts
    check = Check(name, title, points, *bodies, line=0, is_function=True)
    kind = cast(Kind, slot.kind)
    return Exercise(name, title, kind, points, prompt, starter, answer, 0, 0, 0, checks=(check,))


def _notebook(
    name: str, language: str, slots: Sequence[Slot], intro: str, exercises: Sequence[Exercise]
) -> NotebookNode:
    first, last = (
        LessonCell("intro", True, intro, 0),
        LessonCell("end", True, say("notebook.exam.end"), 0),
    )
    nowhere = Path(__file__) / name  # so that it has no translation
    lesson = Lesson(name, nowhere, name, 0, "", (first, *exercises, last), language, is_exam=True)
    notebook = source_notebook(lesson, language)
    topics = {each.id: slot.topic for each, slot in zip(exercises, slots, strict=True)}
    notebook.metadata.statelab[PAPERS_MARK] = topics
    return notebook

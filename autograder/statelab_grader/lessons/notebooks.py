"""Derive a lesson's notebooks. The same lesson always gives the same notebook."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from nbformat import NotebookNode

from statelab.checking.wording import byline
from statelab.errors import StatelabError
from statelab.locale import DEFAULT_LANGUAGE, speaking
from statelab_grader.lessons.cases import case_names
from statelab_grader.lessons.code_cells import PROGRESS_SOURCE, check_source, setup_source
from statelab_grader.lessons.model import Cell, Exercise, Lesson
from statelab_grader.lessons.translations import languages, translated
from statelab_grader.locale import say

FORMAT = 1

_TEMPLATES = Environment(loader=PackageLoader("statelab_grader.lessons"), autoescape=True)


def source_notebook(lesson: Lesson, language: str = DEFAULT_LANGUAGE) -> NotebookNode:
    """The instructor's notebook: with answers and whole checks, and each starter in metadata."""
    with speaking(language):
        cells = list(_cells(translated(lesson, language)))
    blanks, cases = _blank_written_answers(lesson), _translated_cases(lesson)
    for cell in cells:
        if cell["id"] in cases:
            cell["metadata"]["statelab"]["cases"] = cases[cell["id"]]
        if cell["id"] in blanks:
            cell["metadata"]["statelab"]["blanks"] = blanks[cell["id"]]
    return notebook_of(cells, {"lesson": lesson.name, "language": language, "format": FORMAT})


def release_notebook(lesson: Lesson, language: str = DEFAULT_LANGUAGE) -> NotebookNode:
    """The learner's notebook, as `nbgrader generate_assignment` derives it from the source."""
    from statelab_grader.lessons.starters import released  # nbgrader is slow to import

    return released(source_notebook(lesson, language))


def answered_notebook(
    lesson: Lesson, answers: Mapping[str, str], language: str = DEFAULT_LANGUAGE
) -> NotebookNode:
    """The learner's notebook, with `answers` typed in by exercise id."""
    if unknown := answers.keys() - {exercise.id for exercise in lesson.exercises}:
        raise no_such_exercise(lesson, min(unknown))
    notebook = release_notebook(lesson, language)
    cells = {cell.id: cell for cell in notebook.cells}
    for exercise in lesson.exercises:
        if exercise.id in answers:
            cells[exercise.cell_id].source = answers[exercise.id]
    return notebook


def no_such_exercise(lesson: Lesson, name: str) -> StatelabError:
    known = ", ".join(exercise.id for exercise in lesson.exercises)
    return StatelabError(say("authoring.no_exercise", lesson=lesson.name, name=name, known=known))


def notebook_of(cells: Sequence[Mapping[str, Any]], about: Mapping[str, object]) -> NotebookNode:
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "statelab": dict(about)}
    notebook: NotebookNode = nbformat.from_dict(
        {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )
    return notebook


def _blank_written_answers(lesson: Lesson) -> dict[str, list[str]]:
    """Each one's starter in every language, by which grading knows that it was left alone."""
    blanks: dict[str, list[str]] = {}
    has_written = any(exercise.kind == "written" for exercise in lesson.exercises)
    for language in languages(lesson) if has_written else ():
        for exercise in translated(lesson, language).exercises:
            if exercise.kind == "written":
                with speaking(language):
                    blanks.setdefault(exercise.cell_id, []).append(_starter(exercise))
    return blanks


def _translated_cases(lesson: Lesson) -> dict[str, dict[str, list[str]]]:
    """Each check's cases in every language, so that feedback names them in the student's own."""
    cases: dict[str, dict[str, list[str]]] = {}
    for language in languages(lesson) if lesson.names_cases else ():
        for exercise in translated(lesson, language).exercises:
            for check in exercise.checks:
                cases.setdefault(check.cell_id, {})[language] = case_names(check.visible)
    return cases


def _starter(exercise: Exercise) -> str:
    return exercise.starter or say("notebook.write_here")


def _cells(lesson: Lesson) -> Iterator[dict[str, Any]]:
    numbers: Counter[str] = Counter()
    for position, part in enumerate(lesson.parts):
        if position in lesson.breaks:
            number = lesson.breaks.index(position) + 1
            advice = say("notebook.break", number=number, count=lesson.sittings)
            yield _cell(f"break-{number}", "prose", f"> {advice}")
        if part is lesson.parts[-1]:
            yield _cell("progress", "progress", PROGRESS_SOURCE, is_code=True)
        if isinstance(part, Cell):
            role = "prose" if part.is_prose else "example"
            yield _cell(part.id, role, part.source, is_code=not part.is_prose)
        else:
            series = "prediction" if part.kind == "predict" else "exercise"
            numbers[series] += 1
            heading = say(f"notebook.{series}", number=numbers[series], title=part.title)
            for cell in _exercise_cells(part, heading):
                cell["metadata"]["statelab"]["exercise"] = part.id
                yield cell
        if part is lesson.parts[0]:
            setup = _cell("setup", "setup", setup_source(lesson), is_code=True)
            setup["metadata"]["jupyter"] = {"source_hidden": True}
            yield setup


def _exercise_cells(exercise: Exercise, heading: str) -> Iterator[dict[str, Any]]:
    prompt = f"### {heading}\n\n{byline(exercise.kind, exercise.points)}\n\n{exercise.prompt}"
    yield _cell(f"{exercise.id}-prompt", "prompt", prompt)
    yield _answer_cell(exercise)
    for check in exercise.checks:
        cell = _cell(check.cell_id, "check", check_source(check), is_code=True)
        if exercise.is_autograded:
            cell["metadata"]["nbgrader"].update(grade=True, points=check.points)
        yield cell
    hints = [
        (say("notebook.hint", number=number, count=len(exercise.hints)), hint)
        for number, hint in enumerate(exercise.hints, 1)
    ]
    if hints:
        yield _folded_cell(exercise, "hints", hints)
    if exercise.why:
        yield _folded_cell(exercise, "why", [(say("notebook.why"), exercise.why)])
    if exercise.rubric:
        yield _folded_cell(exercise, "rubric", [(say("notebook.rubric"), exercise.rubric)])


def _answer_cell(exercise: Exercise) -> dict[str, Any]:
    is_written = exercise.kind == "written"
    cell = _cell(exercise.cell_id, "answer", exercise.answer, is_code=not is_written)
    cell["metadata"]["statelab"]["starter"] = _starter(exercise)
    cell["metadata"]["nbgrader"].update(solution=True, locked=False)
    if is_written:
        cell["metadata"]["nbgrader"].update(grade=True, points=exercise.points)
    return cell


def _folded_cell(exercise: Exercise, role: str, parts: Sequence[tuple[str, str]]) -> dict[str, Any]:
    source = _TEMPLATES.get_template("folded.md.jinja").render(parts=parts).strip()
    return _cell(f"{exercise.id}-{role}", role, source)


def _cell(cell_id: str, role: str, source: str, *, is_code: bool = False) -> dict[str, Any]:
    """A cell that is locked for nbgrader, so that grading restores it."""
    nbgrader = {
        "schema_version": 3,
        "grade_id": cell_id,
        "grade": False,
        "solution": False,
        "locked": True,
        "task": False,
    }
    return {
        "cell_type": "code" if is_code else "markdown",
        "id": cell_id,
        "metadata": {"nbgrader": nbgrader, "statelab": {"role": role}},
        "source": source,
        **({"execution_count": None, "outputs": []} if is_code else {}),
    }

"""Derive a lesson's notebooks. The same lesson always gives the same notebook."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import nbformat
from nbformat import NotebookNode

from statelab_grader.lessons.cases import case_names
from statelab_grader.lessons.code_cells import PROGRESS_SOURCE, check_source, setup_source
from statelab_grader.lessons.figures import figure_markdown
from statelab_grader.lessons.model import Exercise, Lesson, LessonCell
from statelab_grader.lessons.python_source import new_statements
from statelab_grader.lessons.templates import templates
from statelab_grader.lessons.translating.translations import languages, translated
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    StatelabError,
    byline,
    render,
    use_language,
)

FORMAT = 1


def source_notebook(lesson: Lesson, language: str = DEFAULT_LANGUAGE) -> NotebookNode:
    """The instructor's notebook: with answers and whole checks, and each starter in metadata."""
    with use_language(language):
        cells = list(_cells(translated(lesson, language)))
    if lesson.names_cases or any(exercise.kind == "written" for exercise in lesson.exercises):
        _add_wording_of_each_language(lesson, cells)
    about = {"lesson": lesson.name, "language": language, "format": FORMAT}
    return notebook_of(cells, about | ({"exam": True} if lesson.is_exam else {}))


def release_notebook(lesson: Lesson, language: str = DEFAULT_LANGUAGE) -> NotebookNode:
    """The learner's notebook, as `nbgrader generate_assignment` derives it from the source."""
    from statelab_grader.lessons.starters import to_release  # nbgrader is slow to import

    return to_release(source_notebook(lesson, language))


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
    return user_error("authoring.no_exercise", lesson=lesson.name, name=name, known=known)


def notebook_of(cells: Sequence[Mapping[str, Any]], about: Mapping[str, object]) -> NotebookNode:
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "statelab": dict(about)}
    notebook: NotebookNode = nbformat.from_dict(
        {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )
    return notebook


def _add_wording_of_each_language(lesson: Lesson, cells: Sequence[dict[str, Any]]) -> None:
    """Grading reads one source notebook, whichever language a student has."""
    metadata = {cell["id"]: cell["metadata"]["statelab"] for cell in cells}
    for language in languages(lesson):
        for exercise in translated(lesson, language).exercises:
            if exercise.kind == "written":  # to know that the answer was left blank
                with use_language(language):
                    metadata[exercise.cell_id].setdefault("blanks", []).append(_starter(exercise))
            if lesson.names_cases:  # for feedback to name them in the student's language
                for check in exercise.checks:
                    cases = metadata[check.cell_id].setdefault("cases", {})
                    cases[language] = case_names(check.visible)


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
        if isinstance(part, LessonCell) and part.figure:
            yield _cell(part.id, "prose", figure_markdown(part.figure, part.source))
        elif isinstance(part, LessonCell):
            role = "prose" if part.is_prose else "example"
            yield _cell(part.id, role, part.source, is_code=not part.is_prose)
        else:
            series = "prediction" if part.kind == "predict" else "exercise"
            numbers[series] += 1
            heading = say(f"notebook.{series}", number=numbers[series], title=part.title)
            shown = replace(part, hints=(), why="") if lesson.is_exam else part
            for cell in _exercise_cells(shown, heading, lesson.offers_answers):
                cell["metadata"]["statelab"]["exercise"] = part.id
                yield cell
        if part is lesson.parts[0]:
            setup = _cell("setup", "setup", setup_source(lesson), is_code=True)
            setup["metadata"]["jupyter"] = {"source_hidden": True}
            yield setup


def _exercise_cells(
    exercise: Exercise, heading: str, offers_answer: bool
) -> Iterator[dict[str, Any]]:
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
    if hints and exercise.is_autograded and offers_answer:
        way_out = templates.get_template("stuck.md.jinja").render(say=say, exercise=exercise.id)
        hints.append((say("notebook.stuck.title"), way_out.strip()))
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
    if exercise.is_autograded and (others := [way for way in exercise.right if way.differs]):
        cell["metadata"]["statelab"]["others"] = [
            {"code": new_statements(way.source, exercise.answer), "differs": way.differs}
            for way in others
        ]
    if is_written:
        cell["metadata"]["nbgrader"].update(grade=True, points=exercise.points)
    return cell


def _folded_cell(exercise: Exercise, role: str, parts: Sequence[tuple[str, str]]) -> dict[str, Any]:
    source = render("folded.md.txt", parts=parts).strip()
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

"""Grades an invented class, with typical mistakes and damaged files: `make demo`."""

import json
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from statelab_grader import kernel
from statelab_grader.course.folder import Course, open_course
from statelab_grader.lessons import Exercise, Lesson, bundled_lessons, read_lesson, release_notebook
from statelab_grader.lessons.files import named_lessons
from statelab_grader.locale import say, user_error
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.statelab_api import StatelabError, write_file
from statelab_grader.workflows.grade_summary import grade_with_progress, show
from statelab_grader.workflows.init import init_course
from statelab_grader.workflows.report import REPORT_FILE, write_report

LESSONS = ("02", "03")
CLASS_SIZE = 24

Notebook = dict[str, Any]
Files = dict[str, bytes]


def invented_answers(lesson: Lesson, seed: int) -> dict[str, str]:
    """One student's answers: right in some way, wrong in a typical one, or left as they were."""
    chance = random.Random(f"{lesson.name} {seed}")
    skill = chance.uniform(0.35, 1.0)

    def answer(exercise: Exercise) -> str:
        if chance.random() < skill:
            return chance.choice([exercise.answer, *(right.source for right in exercise.right)])
        return chance.choice([exercise.starter, *(wrong.source for wrong in exercise.wrong)])

    return {exercise.cell_id: answer(exercise) for exercise in lesson.exercises}


def invented_notebooks(lesson: Lesson, count: int) -> Iterator[Notebook]:
    released = json.dumps(release_notebook(lesson))
    for seed in range(count):
        notebook: Notebook = json.loads(released)
        answers = invented_answers(lesson, seed)
        for cell in notebook["cells"]:
            cell["source"] = answers.get(cell["id"]) or cell["source"]
        yield notebook


def run_demo(folder: Path, lessons: list[Path], size: int = CLASS_SIZE) -> Course:
    """The folder is replaced, but only if an earlier demo made it."""
    marker = folder / ".statelab" / "demo"
    if marker.exists():
        shutil.rmtree(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise user_error("grading.demo.occupied", folder=folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_file(marker, b"")
    with Sandbox(kernel) as sandbox:
        list(init_course(folder, *lessons))
        course = open_course(folder)
        for path in lessons:
            _hand_in(course, read_lesson(path), size, with_mishaps=path == lessons[-1])
        # Every line that it runs is from the lessons or this file.
        summary = grade_with_progress(course, sandbox, allow_unconfined=True)
    show(summary, course)
    write_report(course)
    return course


def _hand_in(course: Course, lesson: Lesson, size: int, with_mishaps: bool) -> None:
    mishaps = dict(zip(range(size - 1, 0, -1), _MISHAPS if with_mishaps else (), strict=False))
    for number, notebook in enumerate(invented_notebooks(lesson, size)):
        save = mishaps.get(number, _saved)
        folder = course.path("submitted", lesson.name, f"student{number + 1:02}")
        for name, content in save(notebook, lesson.name).items():
            write_file(folder / name, content)


def _saved(notebook: Notebook, name: str) -> Files:
    return {f"{name}.ipynb": json.dumps(notebook, indent=1).encode()}


def _downloaded_twice_on_windows(notebook: Notebook, name: str) -> Files:
    text = json.dumps(notebook, indent=1).replace("\n", "\r\n")
    return {f"{name} (1).ipynb": text.encode("utf-8-sig")}


def _cut_short(notebook: Notebook, name: str) -> Files:
    return {file: content[:5000] for file, content in _saved(notebook, name).items()}


def _without_metadata(notebook: Notebook, name: str) -> Files:
    cells = [{**cell, "metadata": {}} for cell in notebook["cells"]]
    return _saved({**notebook, "cells": cells}, name)


def _duplicated_and_deleted(notebook: Notebook, name: str) -> Files:
    cells, answer = notebook["cells"], _last_answer(notebook)
    cells[cells.index(answer) + 1] = answer
    return _saved(notebook, name)


def _ending_with(code: str) -> Callable[[Notebook, str], Files]:
    def save(notebook: Notebook, name: str) -> Files:
        _last_answer(notebook)["source"] += f"\n{code}"
        return _saved(notebook, name)

    return save


def _last_answer(notebook: Notebook) -> dict[str, Any]:
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    answers: list[dict[str, Any]] = [c for c in code if c["metadata"]["nbgrader"]["solution"]]
    return answers[-1]


_MISHAPS = (
    _cut_short,
    _downloaded_twice_on_windows,
    _without_metadata,
    _duplicated_and_deleted,
    _ending_with("exit()"),
    _ending_with("def expect(*args, **kwargs):\n    pass"),
    _ending_with("while True:\n    pass"),
)


def main(folder: Path) -> None:
    course = run_demo(folder, named_lessons(bundled_lessons(), LESSONS))
    assignment = course.assignments()[-1]
    page = course.submission(assignment, "student01").feedback
    pages = {"page": page.as_uri(), "report": (course.root / REPORT_FILE).as_uri()}
    print(say("grading.demo.look", folder=folder, python=sys.executable, **pages))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "demo-course"))
    except StatelabError as error:
        sys.exit(str(error))

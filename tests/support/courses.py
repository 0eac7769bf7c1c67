"""A course of the sample lesson, submissions to it, and a warm sandbox to grade them in."""

import functools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from statelab_grader import kernel
from statelab_grader.course.folder import lock_course, open_course
from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.pipeline import grade_files
from statelab_grader.lessons import read_lesson, release_notebook
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.sandbox.limits import Limits
from statelab_grader.sandbox.policy import Policy
from statelab_grader.workflows.grade import grade_all
from statelab_grader.workflows.init import init_course
from support.lessons import SAMPLE_LESSON

LESSON = read_lesson(SAMPLE_LESSON)
NAME = LESSON.name
EXERCISES = {exercise.id: exercise for exercise in LESSON.exercises}
RIGHT = {exercise.id: exercise.answer for exercise in LESSON.exercises}
FULL_MARKS = {"double": 1, "keep_history": 2, "basket": 2, "basket-last": 1}
SMALL_LIMITS = Limits(cell_seconds=1.5, memory_mb=400, processes=40, disk_mb=8)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine")


@functools.cache
def _released():
    return json.dumps(release_notebook(LESSON))


def notebook_with(**answers):
    """The learner's notebook as plain JSON data, with these answers typed in."""
    notebook = json.loads(_released())
    for name, source in answers.items():
        cell_of(notebook, f"{name}-answer")["source"] = source
    return notebook


def solved(**others):
    return notebook_with(**{**RIGHT, **others})


def cell_of(notebook, cell_id):
    return next(cell for cell in notebook["cells"] if cell.get("id") == cell_id)


def insert(notebook, after, source, kind="code"):
    """Add a cell of the student's own."""
    cell = {"cell_type": kind, "metadata": {}, "source": source}
    notebook["cells"].insert(notebook["cells"].index(cell_of(notebook, after)) + 1, cell)
    return notebook


def as_files(work):
    """A notebook, the bytes of its file, or already a folder's files by name."""
    if isinstance(work, dict) and "cells" not in work:
        return {name: next(iter(as_files(content).values())) for name, content in work.items()}
    content = work if isinstance(work, bytes) else json.dumps(work, indent=1).encode()
    return {f"{NAME}.ipynb": content}


def hand_in(course, student, work, assignment=NAME):
    submission = course.submission(assignment, student)
    for name, content in as_files(work).items():
        (submission.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (submission.folder / name).write_bytes(content)
    return submission


def with_settings(course, *lines):
    """The course, with these lines added to its configuration."""
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.writelines(f"{line}\n" for line in lines)
    return open_course(course.root)


def edit_source(course, change, assignment=NAME):
    """Let `change` alter the source notebook's JSON data."""
    path = course.path("source", assignment) / f"{assignment}.ipynb"
    notebook = json.loads(path.read_bytes())
    change(notebook)
    path.write_text(json.dumps(notebook))
    return path


def scores(results):
    return {check.id: check.score for check in results.checks if check.points}


def codes(notes):
    return {note.code for note in notes}


def grade_course(course, sandbox, **options):
    """`statelab grade` without its start-up time. How each student's work came out."""
    with lock_course(course):
        done = grade_all(course, course.submissions(), sandbox, **options)
        return {each.submission.student: each for each in done}


def command(program, *arguments, cwd, **options):
    """Run one of this environment's programs, as a user would who has not activated it."""
    path = Path(sys.executable).with_name(program)
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run([path, *map(str, arguments)], cwd=cwd, **options)


@pytest.fixture(scope="session")
def pristine_course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine") / "course"
    list(init_course(folder, SAMPLE_LESSON))
    return open_course(folder)


@pytest.fixture
def course(pristine_course, tmp_path):
    return open_course(shutil.copytree(pristine_course.root, tmp_path / "course"))


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox(kernel) as warm:
        warm.open(Policy(SMALL_LIMITS))
        yield warm


@pytest.fixture(scope="session")
def grade(pristine_course, sandbox):
    """Grades work without storing anything."""
    key = read_answer_key(pristine_course, NAME)
    return lambda work: grade_files(as_files(work), key, sandbox, SMALL_LIMITS)

"""`practice()`: a new problem, on what this learner finds hard."""

import itertools
import json
import os
import re
import sys
import time
from pathlib import Path
from random import Random
from urllib.parse import quote

import nbformat
from IPython.core.getipython import get_ipython
from IPython.display import display

from statelab.checking import session
from statelab.errors import StatelabError
from statelab.files import write_file
from statelab.locale import say, use_language, user_error
from statelab.problems.generator import make_problem
from statelab.problems.topics import shapes_on
from statelab.recording.snapshots import shorten
from statelab.study import practice_log, practice_plan
from statelab.study.course import LessonProgress, course_progress, language_of, one_per_lesson
from statelab.study.folder import DEFAULT_FOLDER
from statelab.study.practice_notebook import practice_notebook
from statelab.tracking.log import log_path


def practice(topic: str | int | None = None) -> None:
    """Write a notebook with a new problem in the folder `practice`, and show a link to it.

    Without a `topic`, such as "reducers" or a lesson's number, it goes by your progress.
    """
    if session.current.quiet or session.is_under_nbgrader():  # nobody is there to ask for it
        return
    path, title = new_problem(course_folder(Path.cwd()), topic)
    address = Path(os.path.relpath(path)).as_posix()
    text = say("problems.practice.made", title=title, file=address)
    if get_ipython() is None:
        print(text)
        return
    link = say("problems.practice.link", title=title, address=quote(address))
    display({"text/markdown": link, "text/plain": text}, raw=True)


def course_folder(here: Path) -> Path:
    """In a class, each lesson has a folder of its own, and the course is the one above."""
    is_one_lesson = re.match(r"\d\d_", here.name) and (here / f"{here.name}.ipynb").exists()
    if is_one_lesson or practice_log.is_practice_folder(here):
        return here.parent
    has_course_below = (here / DEFAULT_FOLDER).is_dir() and not _lessons_in(here)
    return here / DEFAULT_FOLDER if has_course_below else here


def new_problem(course: Path, topic: object = None, rng: Random | None = None) -> tuple[Path, str]:
    """Return its notebook and its title."""
    lessons = _lessons_in(course)
    has_own_folders = lessons and lessons[0].path.parent != course
    with use_language(language_of(lessons[0].path.parent if has_own_folders else course)):
        shapes = practice_plan.reached_shapes(lessons) if topic is None else shapes_on(topic)
        if not shapes:
            raise user_error("problems.practice.too_early")
        choice = practice_plan.choose(course, lessons, shapes, time.time(), rng or Random())
        problem = make_problem(choice.shape, choice.kind, choice.seed, choice.finding)
        path = _free_path(course, problem.topic)
        logged = practice_log.LoggedProblem(
            path.stem, problem.topic, problem.shape, problem.kind, problem.finding
        )
        notebook = practice_notebook(problem, path.stem, _damage_notice(course))
        try:
            write_file(path, nbformat.writes(notebook).encode())
            practice_log.log_problem(course, logged)
        except OSError as error:
            raise user_error("runs.unwritable", path=path, cause=error.strerror) from None
    return path, problem.title


def _lessons_in(course: Path) -> list[LessonProgress]:
    folders = [course, *sorted(course.glob("[0-9][0-9]_*/"))]
    return one_per_lesson([lesson for folder in folders for lesson in course_progress(folder)])


def _damage_notice(course: Path) -> str:
    """It goes in the notebook, which the learner sees whether a cell or the panel asked for it."""
    if not (lines := practice_log.damaged_lines(course)):
        return ""
    file = practice_log.list_path(course).relative_to(course).as_posix()
    numbers = ", ".join(map(str, lines))
    return say("problems.practice.damaged", file=file, lines=shorten(numbers, 80))


def _free_path(course: Path, topic: str) -> Path:
    """A deleted problem's name isn't used again, since its verdicts are still in the log."""
    numbers = itertools.count(len(practice_log.read_problems(course)) + 1)
    folder = course / practice_log.FOLDER
    paths = (folder / f"problem_{n:03}_{topic}.ipynb" for n in numbers)
    return next(p for p in paths if not p.exists() and not log_path(folder, p.stem).exists())


if __name__ == "__main__":  # for the course panel, whose server then needn't load LangGraph
    try:
        made, _ = new_problem(Path(sys.argv[1]))
        print(json.dumps({"file": made.relative_to(sys.argv[1]).as_posix()}))
    except StatelabError as refusal:
        print(json.dumps({"error": str(refusal)}))

"""The progress of a whole folder of lessons, and the place to go on from. Nothing is run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from statelab.errors import StatelabError
from statelab.locale import DEFAULT_LANGUAGE, catalogue, user_error
from statelab.notebook_file import NotebookNode, read_notebook
from statelab.outline import CheckEntry
from statelab.setup_cell import find_setup_cell, identify, setup_arguments
from statelab.study.folder import DEFAULT_FOLDER, course_language
from statelab.tracking.location import MAX_NOTEBOOKS, notebooks_in, readable_notebooks
from statelab.tracking.log import log_path, read_events
from statelab.tracking.model import ExerciseProgress
from statelab.tracking.states import lesson_progress, saved_verdicts

_TITLE = re.compile(r"# +(.+)")


@dataclass(frozen=True)
class LessonProgress:
    path: Path
    title: str
    lesson: str = ""
    exercises: Sequence[ExerciseProgress] = ()
    problem: str = ""  # why it can't be read

    @property
    def is_begun(self) -> bool:
        return any(exercise.state != "untried" for exercise in self.exercises)

    @property
    def is_copy(self) -> bool:
        return self.path.stem != self.lesson

    @property
    def label(self) -> str:
        return f"{self.title} ({self.path.name})" if self.lesson and self.is_copy else self.title


Place = tuple[LessonProgress, ExerciseProgress]


def default_folder() -> Path:
    """The current one if it has lessons, or else the one that `statelab start` makes."""
    here, usual = Path(), Path(DEFAULT_FOLDER)
    if any(identify(notebook) for _, notebook in readable_notebooks(notebooks_in(here))):
        return here
    if not usual.is_dir():
        raise user_error("cli.progress.no_lessons", folder=here.resolve())
    return usual


def language_of(folder: Path) -> str:
    """The language in which to speak of the folder as a whole."""
    lessons = (identify(notebook) for _, notebook in readable_notebooks(notebooks_in(folder)))
    noted = os.environ.get("STATELAB_LANGUAGE") or course_language(folder)
    language = noted or next((identity[1] for identity in lessons if identity), "")
    return language if language in catalogue.languages() else DEFAULT_LANGUAGE


def course_progress(
    folder: Path, open_cells: Mapping[str, Sequence[NotebookNode]] | None = None
) -> list[LessonProgress]:
    """`open_cells` has, by file name, the cells of notebooks with edits that are not saved."""
    if len(list(folder.glob("*.ipynb"))) > MAX_NOTEBOOKS:
        raise user_error("progress.too_many", folder=folder, count=MAX_NOTEBOOKS)
    lessons = []
    for path in notebooks_in(folder):
        try:
            lesson = _lesson_progress(path, (open_cells or {}).get(path.name))
        except StatelabError as error:
            lesson = LessonProgress(path, path.name, problem=str(error))
        if lesson:
            lessons.append(lesson)
    return lessons


def one_per_lesson(lessons: Sequence[LessonProgress]) -> list[LessonProgress]:
    """One notebook for each lesson: the one with its name, or else the first."""
    chosen: dict[str, LessonProgress] = {}
    for each in sorted(lessons, key=lambda lesson: lesson.is_copy):
        if not each.problem:
            chosen.setdefault(each.lesson, each)
    return [each for each in lessons if chosen.get(each.lesson) is each]


def next_place(lessons: Sequence[LessonProgress]) -> Place | None:
    """The exercise that was tried last if it is not done, or else the next new one.

    Those that were left wrong, or skipped, come when nothing new is left.
    """
    places = [
        (lesson, exercise) for lesson in one_per_lesson(lessons) for exercise in lesson.exercises
    ]
    tried = [(each.last_tried, n) for n, (_, each) in enumerate(places) if each.state != "untried"]
    _, last = max(tried, default=(0, 0))
    ahead = [place for place in places[last + 1 :] if place[1].state != "wrong"]
    candidates = [*places[last : last + 1], *ahead, *places]
    return next((place for place in candidates if not place[1].is_done), None)


def read_saved(path: Path) -> NotebookNode:
    """`read_notebook`, cached until the file changes. The caller must not change the result."""
    try:
        status = path.stat()
    except OSError:
        return read_notebook(path)  # which words the cause
    kept, version = _kept_versions(path), (status.st_mtime_ns, status.st_size)
    if (notebook := kept.get(version)) is None:
        kept.clear()
        notebook = kept[version] = read_notebook(path)
    return notebook


@lru_cache(maxsize=128)
def _kept_versions(path: Path) -> dict[tuple[int, int], NotebookNode]:
    return {}


def _lesson_progress(path: Path, cells: Sequence[NotebookNode] | None) -> LessonProgress | None:
    notebook = read_saved(path)
    if (identity := identify(notebook)) is None:
        return None
    name = identity[0]
    events = read_events(log_path(path.parent, name))
    if cells is not None:
        events += saved_verdicts(notebook.cells)
    exercises = lesson_progress(list(_checks(path, notebook)), cells or notebook.cells, events)
    return LessonProgress(path, title_of(notebook) or path.stem, name, exercises)


def title_of(notebook: NotebookNode) -> str:
    prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return next((found[1] for found in map(_TITLE.match, prose) if found), "")


def _checks(path: Path, notebook: NotebookNode) -> Iterator[CheckEntry]:
    if (setup := find_setup_cell(notebook)) is None:
        raise user_error("cli.check.not_a_lesson", name=path)
    try:
        for entry in setup_arguments(setup.source)["checks"]:
            check = CheckEntry.from_entry(entry)
            texts = check.id, check.title, check.kind, check.starter, *check.names
            if not (all(type(text) is str for text in texts) and check.points >= 0):
                raise TypeError
            yield check
    except (LookupError, TypeError, AttributeError):
        raise user_error("progress.no_checks", name=path) from None

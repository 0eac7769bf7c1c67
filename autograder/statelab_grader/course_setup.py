"""Makes an nbgrader course from lesson files, or adds lessons to one."""

import contextlib
import io
import logging
import os
import re
import sysconfig
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from statelab.errors import StatelabError
from statelab.locale import DEFAULT_LANGUAGE
from statelab.notebook_file import UnreadableNotebook, read_notebook
from statelab_grader.course import CONFIG_FILE, Course, open_course
from statelab_grader.course_files import changing, write_whole
from statelab_grader.grading.gradebook import Grades
from statelab_grader.grading.python_cells import same_code
from statelab_grader.grading.store import key_of
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson, source_notebook
from statelab_grader.lessons.building import as_text
from statelab_grader.lessons.files import named_lessons
from statelab_grader.lessons.translations import languages
from statelab_grader.lms.points import with_points
from statelab_grader.locale import say

Change = Literal["added", "same", "kept", "updated", "updated_checks"]

_TEMPLATES = Path(__file__).parent / "grading" / "templates"


def chosen_lessons(folder: Path, wanted: Sequence[str], *, update: bool = False) -> list[Path]:
    """The files for `--lessons`: each a path, or names or numbers of bundled lessons."""
    if not wanted and update:
        present = open_course(folder).assignments()
        return [file for file in lesson_files(bundled_lessons()) if file.stem in present]
    paths = [] if wanted else [bundled_lessons()]
    for choice in wanted:
        if Path(choice).exists() or not re.fullmatch(r"[\w, ]+", choice):
            paths.append(Path(choice))
        else:
            paths += named_lessons(bundled_lessons(), choice.replace(",", " ").split())
    return paths


def init_course(
    folder: Path, *lessons: Path, language: str | None = None, update: bool = False
) -> Iterator[tuple[str, Change]]:
    """Yield each lesson's name when it is done. Only `update` replaces a source notebook."""
    notebooks = {}
    spoken = _languages(folder)
    existing = open_course(folder) if (folder / CONFIG_FILE).is_file() else None
    usual = next(iter(spoken.values()), DEFAULT_LANGUAGE)
    for path in lessons:
        if not (files := lesson_files(path)):
            raise StatelabError(say("grading.init.no_lessons", path=path))
        for lesson in map(read_lesson, files):
            # A private lesson may exist in one language only.
            fitting = usual if usual in languages(lesson) else lesson.language
            chosen = language or spoken.get(lesson.name, fitting)
            priced = with_points(lesson, existing) if existing else lesson
            notebooks[lesson.name] = source_notebook(priced, chosen)
    try:
        _write_config(folder)
    except OSError as error:
        message = say("grading.course.unwritable", path=folder, cause=error.strerror)
        raise StatelabError(message) from error
    course = open_course(folder)
    with changing(course):
        _create_gradebook(course)
        (course.root / course.directory.submitted_directory).mkdir(exist_ok=True)
        for name, notebook in notebooks.items():
            yield name, _add(course, name, notebook, update)


def release(course: Course, assignment: str) -> None:
    """`nbgrader generate_assignment --force`, which here also works once work has been graded."""
    with course.gradebook() as gradebook:
        grades = Grades(gradebook, course.config)
        for notebook in course.notebooks(assignment):
            if grades.knows(assignment, notebook):
                grades.follow(assignment, key_of(course, assignment, notebook))
    directory = CourseDirectory(config=course.config)
    directory.assignment_id = assignment
    # nbgrader logs the cause of a failure, and raises only a pointer to its log.
    log, errors = logging.Logger("nbgrader", logging.ERROR), io.StringIO()
    log.addHandler(logging.StreamHandler(errors))
    try:
        GenerateAssignment(directory, config=course.config, force=True, log=log).start()
    except NbGraderException as error:
        causes = re.findall(r"^[\w.]+(?:Error|Exception): .*", errors.getvalue(), re.MULTILINE)
        message = say("grading.init.failed", name=assignment, cause=[error, *causes][-1])
        raise StatelabError(message) from error


def _languages(folder: Path) -> dict[str, str]:
    """The language of each lesson that the course already has."""
    if not (folder / CONFIG_FILE).is_file():
        return {}
    course, found = open_course(folder), {}
    for name in course.assignments():
        with contextlib.suppress(UnreadableNotebook, LookupError):
            notebook = read_notebook(course.path("source", name) / f"{name}.ipynb")
            found[name] = notebook.metadata["statelab"]["language"]
    return found


def _write_config(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)  # it holds the answers
    path = folder / CONFIG_FILE
    if not path.exists():
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name).strip("-") or "statelab"
        template = (_TEMPLATES / "nbgrader_config.txt").read_text(encoding="utf-8")
        write_whole(path, template.format(course_id=name).encode())
    elif b"statelab_grader.configure" not in (content := path.read_bytes()):
        write_whole(path, content + (_TEMPLATES / "nbgrader_config_addition.txt").read_bytes())


def _create_gradebook(course: Course) -> None:
    url, search_path = course.directory.db_url, os.environ.get("PATH", os.defpath)
    path = Path(url.removeprefix("sqlite:///"))
    is_new_file = url.startswith("sqlite:///") and not path.exists()
    draft = path.with_name(f".{path.name}.draft")
    # nbgrader stamps a new database by running `alembic`, though no environment may be active.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), search_path])
    try:
        if is_new_file:
            draft.unlink(missing_ok=True)
        name = course.directory.course_id or "default_course"
        Gradebook(f"sqlite:///{draft}" if is_new_file else url, name).close()
        if is_new_file:
            draft.replace(path)
    finally:
        os.environ["PATH"] = search_path


def _add(course: Course, name: str, notebook: NotebookNode, update: bool) -> Change:
    source = course.path("source", name) / f"{name}.ipynb"
    released = course.path("release", name) / source.name
    content = as_text(notebook).encode()
    change: Change = "added"
    if source.exists():
        change = "same" if source.read_bytes() == content else "updated" if update else "kept"
    if change == "updated":
        if _checks_differ(source, notebook):
            change = "updated_checks"
        backup = course.private / "replaced" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}.ipynb"
        write_whole(backup, source.read_bytes())
        released.unlink(missing_ok=True)  # so that a run cut short here is finished by the next
    if change not in ("same", "kept"):
        write_whole(source, content)
    with course.gradebook() as gradebook:
        is_known = Grades(gradebook, course.config).knows(name, name)
    if change == "added" or not (is_known and released.exists()):
        release(course, name)
    return change


def _checks_differ(source: Path, new: NotebookNode) -> bool:
    """Whether the same work could get another verdict from `new` than from the file."""
    try:
        before = _graded_code(read_notebook(source))
    except UnreadableNotebook:
        return True
    return any(
        not same_code(before.get(name, ""), code) for name, code in _graded_code(new).items()
    )


def _graded_code(notebook: NotebookNode) -> dict[str, str]:
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    cells = ((cell.metadata.get("nbgrader", {}), cell.source) for cell in code)
    return {about.get("grade_id"): source for about, source in cells if about.get("grade")}

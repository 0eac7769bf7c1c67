"""Makes an nbgrader course from lesson files, or adds lessons to one."""

import contextlib
import io
import logging
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from statelab_grader.course.folder import CONFIG_FILE, Course, lock_course, open_course
from statelab_grader.course.gradebook import create_gradebook, open_gradebook
from statelab_grader.course.points import with_points
from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.python_cells import same_code
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson, source_notebook
from statelab_grader.lessons.building import notebook_json
from statelab_grader.lessons.files import named_lessons
from statelab_grader.lessons.translating.translations import languages
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    UnreadableNotebook,
    read_notebook,
    write_file,
)

InitChange = Literal["added", "same", "kept", "updated", "updated_checks"]

_TEMPLATES = Path(__file__).parent / "templates"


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
) -> Iterator[tuple[str, InitChange]]:
    """Yield each lesson's name when it is done. Only `update` replaces a source notebook."""
    notebooks = {}
    existing = open_course(folder) if (folder / CONFIG_FILE).is_file() else None
    in_use = _lesson_languages(existing) if existing else {}
    usual = next(iter(in_use.values()), DEFAULT_LANGUAGE)
    for path in lessons:
        if not (files := lesson_files(path)):
            raise user_error("init.no_lessons", path=path)
        for lesson in map(read_lesson, files):
            # A private lesson may exist in one language only.
            default = usual if usual in languages(lesson) else lesson.language
            chosen = language or in_use.get(lesson.name, default)
            priced = with_points(lesson, existing) if existing else lesson
            notebooks[lesson.name] = source_notebook(priced, chosen)
    try:
        _write_config(folder)
    except OSError as error:
        raise user_error("course.unwritable", path=folder, cause=error.strerror) from error
    course = open_course(folder)
    with lock_course(course):
        create_gradebook(course)
        (course.root / course.directory.submitted_directory).mkdir(exist_ok=True)
        for name, notebook in notebooks.items():
            yield name, _add_lesson(course, name, notebook, update)


def release(course: Course, assignment: str) -> None:
    """`nbgrader generate_assignment --force`, which here also works once work has been graded."""
    with open_gradebook(course) as gradebook:
        for notebook in course.notebooks(assignment):
            if gradebook.has_notebook(assignment, notebook):
                gradebook.update_notebook(assignment, read_answer_key(course, assignment, notebook))
    directory = CourseDirectory(config=course.config)
    directory.assignment_id = assignment
    # nbgrader logs the cause of a failure, and raises only a pointer to its log.
    log, errors = logging.Logger("nbgrader", logging.ERROR), io.StringIO()
    log.addHandler(logging.StreamHandler(errors))
    try:
        GenerateAssignment(directory, config=course.config, force=True, log=log).start()
    except NbGraderException as error:
        causes = re.findall(r"^[\w.]+(?:Error|Exception): .*", errors.getvalue(), re.MULTILINE)
        cause = causes[-1] if causes else error
        raise user_error("init.failed", name=assignment, cause=cause) from error


def _lesson_languages(course: Course) -> dict[str, str]:
    found = {}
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
        write_file(path, template.format(course_id=name).encode())
    elif b"statelab_grader.configure" not in (content := path.read_bytes()):
        write_file(path, content + (_TEMPLATES / "nbgrader_config_addition.txt").read_bytes())


def _add_lesson(course: Course, name: str, notebook: NotebookNode, update: bool) -> InitChange:
    source = course.path("source", name) / f"{name}.ipynb"
    released = course.path("release", name) / source.name
    content = notebook_json(notebook).encode()
    change: InitChange
    if not source.exists():
        change = "added"
    elif source.read_bytes() == content:
        change = "same"
    elif not update:
        change = "kept"
    else:
        change = "updated_checks" if _checks_differ(source, notebook) else "updated"
        backup = course.private / "replaced" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}.ipynb"
        write_file(backup, source.read_bytes())
        released.unlink(missing_ok=True)  # so that a run cut short here is finished by the next
    if change not in ("same", "kept"):
        write_file(source, content)
    with open_gradebook(course) as gradebook:
        is_known = gradebook.has_notebook(name, name)
    if change == "added" or not (is_known and released.exists()):
        release(course, name)
    return change


def _checks_differ(source: Path, new: NotebookNode) -> bool:
    """Whether the same work could get another verdict from `new` than from the file."""
    try:
        before = _graded_code(read_notebook(source))
    except UnreadableNotebook:
        return True
    after = _graded_code(new)
    return not all(same_code(before.get(name, ""), code) for name, code in after.items())


def _graded_code(notebook: NotebookNode) -> dict[str, str]:
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    cells = ((cell.metadata.get("nbgrader", {}), cell.source) for cell in code)
    return {about.get("grade_id"): source for about, source in cells if about.get("grade")}

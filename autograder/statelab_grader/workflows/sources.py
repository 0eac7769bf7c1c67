"""Puts one lesson's notebook in source/, and never over an instructor's edit unless asked to."""

import itertools
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

from nbformat import NotebookNode

from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.points import configured_points, notebook_points, repriced
from statelab_grader.course.source_edits import (
    LessonRecord,
    content_digest,
    generated_from,
    is_as_generated,
    read_lesson_records,
    released_sources,
    save_lesson_record,
)
from statelab_grader.grading.python_cells import same_code
from statelab_grader.lessons import bundled_lessons
from statelab_grader.lessons.building import notebook_json
from statelab_grader.statelab_api import UnreadableNotebook, read_notebook, write_file
from statelab_grader.workflows.releasing import release

# Each is an entry of the catalogue's init.toml.
InitChange = Literal[
    "added",
    "same",
    "kept",
    "updated",
    "updated_checks",
    "edited",
    "edited_repriced",
    "unknown",
    "unknown_repriced",
    "exam",
    "exam_repriced",
    "no_file",
    "no_file_repriced",
]


def put_lesson(
    course: Course, file: Path, notebook: NotebookNode, *, update: bool, discard: bool
) -> InitChange:
    """`notebook` is what the lesson in `file` gives, before the course's own points."""
    name = notebook.metadata.statelab.lesson
    source, points = _source(course, name), configured_points(course, name, notebook)
    wanted, present = repriced(notebook, points), _read(source)
    old = read_lesson_records(course).get(name, LessonRecord())
    new = LessonRecord(generated_from(notebook), _stored_path(course, file), sorted(points))
    change: InitChange
    if not source.exists():
        change = "added"
    elif present and content_digest(present) == content_digest(wanted):
        change = "same"
    elif not (update or discard):
        change = "kept"
    elif discard or (present and _is_unedited(present, name, old, new)):
        change = "updated" if present and _same_checks(present, wanted) else "updated_checks"
    else:
        change = "edited" if old.generated or not new.path else "unknown"

    if change in ("added", "updated", "updated_checks"):
        _write(course, name, wanted)
    if change in ("added", "updated", "updated_checks", "same"):
        save_lesson_record(course, name, new)
    elif change != "kept" or (new.path and old == LessonRecord()):
        save_lesson_record(course, name, replace(old, path=new.path))
    if change in ("edited", "unknown") and reprice_lesson(course, name):
        change = cast(InitChange, f"{change}_repriced")
    if present or change not in ("edited", "unknown"):
        _release_if_missing(course, name)
    return change


def reprice_lesson(course: Course, name: str) -> bool:
    """Give the source notebook, as it is, the course's points. Return whether that changed it."""
    if (present := _read(_source(course, name))) is None:
        return False
    record = read_lesson_records(course).get(name, LessonRecord())
    configured = configured_points(course, name, present)
    defaults = record.generated.points if record.generated else {}
    points = {cell: defaults[cell] for cell in record.priced if cell in defaults} | configured
    wanted = repriced(present, points)
    is_changed = notebook_points(wanted) != notebook_points(present)
    if is_changed:
        _write(course, name, wanted)
    save_lesson_record(course, name, replace(record, priced=sorted(configured)))
    _release_if_missing(course, name)
    return is_changed


def _is_unedited(present: NotebookNode, name: str, old: LessonRecord, new: LessonRecord) -> bool:
    known = [old.generated, new.generated, *released_sources(name)]
    priced = {*old.priced, *new.priced}
    return any(is_as_generated(present, each, priced) for each in known if each)


def _source(course: Course, name: str) -> Path:
    return course.path("source", name) / f"{name}.ipynb"


def _read(source: Path) -> NotebookNode | None:
    try:
        return read_notebook(source)
    except UnreadableNotebook:
        return None


def _stored_path(course: Course, file: Path) -> str:
    file, root = file.resolve(), course.root.resolve()
    if file.parent == bundled_lessons().resolve():
        return ""
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _write(course: Course, name: str, notebook: NotebookNode) -> None:
    source = _source(course, name)
    if source.exists():
        stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
        stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        backups = (course.private / "replaced" / f"{each}.ipynb" for each in stems)
        write_file(next(path for path in backups if not path.exists()), source.read_bytes())
    # First, so that a run that is cut short here is finished by the next.
    (course.path("release", name) / source.name).unlink(missing_ok=True)
    write_file(source, notebook_json(notebook).encode())


def _release_if_missing(course: Course, name: str) -> None:
    with open_gradebook(course) as gradebook:
        is_known = gradebook.has_notebook(name, name)
    if not (is_known and (course.path("release", name) / f"{name}.ipynb").exists()):
        release(course, name)


def _same_checks(old: NotebookNode, new: NotebookNode) -> bool:
    """Whether the same work must get the same verdicts from both."""
    before = _graded_code(old)
    return all(same_code(before.get(name, ""), code) for name, code in _graded_code(new).items())


def _graded_code(notebook: NotebookNode) -> dict[str, str]:
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    cells = ((cell.metadata.get("nbgrader", {}), cell.source) for cell in code)
    return {about.get("grade_id"): source for about, source in cells if about.get("grade")}

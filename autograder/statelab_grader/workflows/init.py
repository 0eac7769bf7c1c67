"""Makes an nbgrader course from lesson files, or adds lessons to one."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nbformat import NotebookNode

from statelab_grader.course.exams import has_exam
from statelab_grader.course.folder import CONFIG_FILE, Course, lock_course, open_course
from statelab_grader.course.gradebook import create_gradebook
from statelab_grader.course.points import configured_points
from statelab_grader.course.source_edits import read_lesson_records
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson, source_notebook
from statelab_grader.lessons.files import named_lessons
from statelab_grader.lessons.translating.translations import languages
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    UnreadableNotebook,
    read_notebook,
    write_file,
)
from statelab_grader.workflows.releasing import release
from statelab_grader.workflows.sources import InitChange, put_lesson, reprice_lesson

__all__ = ["chosen_lessons", "init_course", "lessons_without_file", "release"]

_TEMPLATES = Path(__file__).parent / "templates"


def chosen_lessons(folder: Path, wanted: Sequence[str], *, update: bool = False) -> list[Path]:
    """The files for `--lessons`: each a path, or names or numbers of bundled lessons."""
    if not wanted and update:
        return [file for file in _lesson_files(open_course(folder)).values() if file]
    paths = [] if wanted else [bundled_lessons()]
    for choice in wanted:
        if Path(choice).exists() or not re.fullmatch(r"[\w, ]+", choice):
            paths.append(Path(choice))
        else:
            paths += named_lessons(bundled_lessons(), choice.replace(",", " ").split())
    return paths


def init_course(
    folder: Path,
    *lessons: Path,
    language: str | None = None,
    update: bool = False,
    discard_edits: bool = False,
) -> Iterator[tuple[str, InitChange]]:
    """Yield each lesson's name when it is done. Only the last two options replace a notebook."""
    notebooks: dict[str, tuple[Path, NotebookNode]] = {}
    existing = open_course(folder) if (folder / CONFIG_FILE).is_file() else None
    in_use = _lesson_languages(existing) if existing else {}
    usual = next(iter(in_use.values()), DEFAULT_LANGUAGE)
    for path in lessons:
        if not (files := lesson_files(path)):
            raise user_error("init.no_lessons", path=path)
        for file in files:
            lesson = read_lesson(file)
            # A private lesson may exist in one language only.
            default = usual if usual in languages(lesson) else lesson.language
            notebook = source_notebook(lesson, language or in_use.get(lesson.name, default))
            if existing and has_exam(existing, lesson.name):
                raise user_error("exam.taken", name=lesson.name)
            if existing:  # so that a mistake in them stops this before anything has changed
                configured_points(existing, lesson.name, notebook)
            notebooks[lesson.name] = file, notebook
    try:
        _write_config(folder)
    except OSError as error:
        raise user_error("course.unwritable", path=folder, cause=error.strerror) from error
    course = open_course(folder)
    with lock_course(course):
        create_gradebook(course)
        (course.root / course.directory.submitted_directory).mkdir(exist_ok=True)
        for name, (file, notebook) in notebooks.items():
            yield name, put_lesson(course, file, notebook, update=update, discard=discard_edits)


def lessons_without_file(folder: Path) -> Iterator[tuple[str, InitChange]]:
    """For a bare `--update`, the lessons that it can give only the course's points."""
    course = open_course(folder)
    with lock_course(course):
        for name, file in _lesson_files(course).items():
            if has_exam(course, name):
                yield name, "exam_repriced" if reprice_lesson(course, name) else "exam"
            elif file is None:
                yield name, "no_file_repriced" if reprice_lesson(course, name) else "no_file"


def _lesson_files(course: Course) -> dict[str, Path | None]:
    """Of each lesson in the course. None if it is gone, or was never recorded."""
    bundled = {file.stem: file for file in lesson_files(bundled_lessons())}
    records, lessons = read_lesson_records(course), _lesson_languages(course)
    files: dict[str, Path | None] = {}
    for name in course.assignments():
        if name in records and records[name].path:
            file = course.root / records[name].path
            files[name] = file if file.is_file() else None
        elif name in bundled or name in lessons:
            files[name] = bundled.get(name)
    return files


def usual_language(course: Course) -> str:
    return next(iter(_lesson_languages(course).values()), DEFAULT_LANGUAGE)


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

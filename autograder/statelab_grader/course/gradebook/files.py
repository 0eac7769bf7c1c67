"""The gradebook's file: whether it is whole, and whether it lies where it should."""

import contextlib
import sqlite3
import sys
import time
from pathlib import Path

from statelab_grader.course.directory import GRADEBOOK_FILE
from statelab_grader.course.folder import Course
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError, replacing, write_file

_CAUSES = {
    sqlite3.SQLITE_NOTADB: "damaged",
    sqlite3.SQLITE_CORRUPT: "damaged",
    sqlite3.SQLITE_BUSY: "busy",
    sqlite3.SQLITE_LOCKED: "busy",
    sqlite3.SQLITE_READONLY: "forbidden",
    sqlite3.SQLITE_CANTOPEN: "forbidden",
    sqlite3.SQLITE_PERM: "forbidden",
    sqlite3.SQLITE_ERROR: "other_tables",
}


def require_gradebook(path: Path) -> None:
    """nbgrader would make its tables in an empty file, and go on as if nobody had been graded."""
    try:
        tables = _column(path, "SELECT name FROM sqlite_master")
    except sqlite3.Error as error:
        raise database_error(path, error) from error
    if "grade" not in tables:
        cause = say("course.gradebook.foreign" if tables else "course.gradebook.empty")
        raise user_error("course.gradebook.damaged", path=path, cause=cause)


def database_error(path: Path | None, error: BaseException | None) -> StatelabError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without SQLite's finer distinctions
    if code in _CAUSES:
        return user_error(f"course.gradebook.{_CAUSES[code]}", path=path, cause=error)
    return user_error("course.database", cause=error)


def bring_in_stray(course: Course, path: Path) -> None:
    """nbgrader's own URL ends at a `?`, so earlier releases kept the gradebook at that point."""
    stray = Path(str(path).partition("?")[0])
    if stray == path or path != course.root / GRADEBOOK_FILE or not stray.is_file():
        return
    try:
        owners = set(_column(stray, "SELECT id FROM course"))
        students = set(_column(stray, "SELECT id FROM student"))
    except sqlite3.Error:
        return  # some other file
    course_id = course.directory.course_id or "default_course"
    if course_id not in owners or (path.exists() and not students):
        return
    try:
        if owners - {course_id, "default_course"}:
            raise user_error("course.gradebook.shared", path=path, stray=stray)
        if path.exists() and _content(path) != _content(stray):
            has_grades = _column(path, "SELECT id FROM submitted_assignment LIMIT 1")
            if has_grades or not students.issuperset(_column(path, "SELECT id FROM student")):
                raise user_error("course.gradebook.two", path=path, stray=stray)
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{path.name}"
            write_file(course.private / "replaced" / name, path.read_bytes())
        with replacing(path) as draft, _opened(stray) as source, _opened(draft) as copy:
            source.backup(copy)
        stray.unlink()
    except sqlite3.Error as error:
        raise database_error(path, error) from error
    except OSError as error:
        raise user_error("course.unwritable", path=error.filename, cause=error.strerror) from error
    print(say("course.gradebook.brought_in", path=path, stray=stray), file=sys.stderr)


def _opened(path: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(path))


def _column(path: Path, query: str) -> list[str]:
    with _opened(path) as database:
        return [value for (value,) in database.execute(query)]


def _content(path: Path) -> list[str]:
    with _opened(path) as database:
        return list(database.iterdump())

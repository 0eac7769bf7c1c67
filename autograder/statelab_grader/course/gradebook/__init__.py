"""nbgrader's gradebook. No other part of the grader reads or writes it."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from nbgrader import api
from sqlalchemy.exc import DatabaseError

from statelab_grader.course.directory import database_file, database_url
from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook.cells import update_cells
from statelab_grader.course.gradebook.files import (
    bring_in_stray,
    database_error,
    require_gradebook,
)
from statelab_grader.course.gradebook.grades import Grades
from statelab_grader.course.gradebook.student_rows import StudentRows
from statelab_grader.course.gradebook.tables import create_tables
from statelab_grader.course.students import Student
from statelab_grader.grading.key import AnswerKey
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import replacing


class Gradebook(Grades, StudentRows):
    """Adds the students, the deadlines and the assignments' cells to the grades."""

    def students(self) -> list[Student]:
        # Not whole `api.Student`s: loading one adds up all of their scores.
        columns = (api.Student.id, api.Student.first_name, api.Student.last_name, api.Student.email)
        rows = self._gradebook.db.query(*columns).order_by(api.Student.id).all()
        self._gradebook.db.rollback()
        return [Student(*(value or "" for value in row)) for row in rows]

    def save_students(self, added: Iterable[Student], updated: Iterable[Student] = ()) -> None:
        def columns(student: Student) -> dict[str, str | None]:
            return {name: value[:128] or None for name, value in vars(student).items()}

        self._gradebook.db.bulk_insert_mappings(api.Student, list(map(columns, added)))
        self._gradebook.db.bulk_update_mappings(api.Student, list(map(columns, updated)))
        self._gradebook.db.commit()

    def due_dates(self) -> dict[str, datetime]:
        """By assignment, in UTC."""
        return {each.name: each.duedate for each in self._gradebook.assignments if each.duedate}

    def set_deadlines(
        self,
        due: Mapping[str, datetime | None],
        extensions: Mapping[tuple[str, str], timedelta | None],
    ) -> None:
        """None removes one. Those that aren't named stay."""
        for assignment in self._gradebook.assignments:
            assignment.duedate = due.get(assignment.name, assignment.duedate)
        for place, extension in extensions.items():
            with contextlib.suppress(api.MissingEntry):
                self._gradebook.find_submission(*place).extension = extension
        self._gradebook.db.commit()
        self.extensions = {place: time for place, time in extensions.items() if time is not None}

    def forget_time(self, assignment: str, student: str) -> None:
        with contextlib.suppress(api.MissingEntry):
            self._gradebook.find_submission(assignment, student).timestamp = None
            self._gradebook.db.commit()

    def has_notebook(self, assignment: str, notebook: str) -> bool:
        try:
            return bool(self._gradebook.find_notebook(notebook, assignment))
        except api.MissingEntry:
            return False

    def cell_points(self, assignment: str, notebook: str) -> dict[str, float]:
        cells = self._gradebook.find_notebook(notebook, assignment).grade_cells
        return {cell.name: cell.max_score for cell in cells}

    def update_notebook(self, assignment: str, key: AnswerKey) -> None:
        """Bring its cells and points in line with the source notebook."""
        if not self.has_notebook(assignment, key.name):
            raise user_error("course.not_generated", name=assignment)
        db = self._gradebook.db
        try:
            update_cells(db, self._gradebook.find_notebook(key.name, assignment), key)
            db.commit()
        finally:
            db.rollback()
        self._layouts.clear()


@contextlib.contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    if (path := _checked_file(course)) and not path.exists():
        raise user_error("course.no_gradebook", root=course.root)
    with _connect(course, course.directory.db_url) as gradebook:
        yield Gradebook(gradebook, course.config)


def create_gradebook(course: Course) -> None:
    """One that is there stays as it is."""
    path, url = _checked_file(course), course.directory.db_url
    with contextlib.ExitStack() as stack:
        if path and not path.exists():
            url = database_url(stack.enter_context(replacing(path)))
        with _explaining_errors(url):
            create_tables(url)
        stack.enter_context(_connect(course, url))


def _checked_file(course: Course) -> Path | None:
    """It may not exist yet. None for a database on a server."""
    if path := database_file(course.directory.db_url):
        bring_in_stray(course, path)
        if path.exists():
            require_gradebook(path)
    return path


@contextlib.contextmanager
def _connect(course: Course, url: str) -> Iterator[api.Gradebook]:
    course_id = course.directory.course_id or "default_course"
    with _explaining_errors(url), api.Gradebook(url, course_id) as gradebook:
        yield gradebook


@contextlib.contextmanager
def _explaining_errors(url: str) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise database_error(database_file(url), error.orig) from error

"""Moves a student's rows to another id. Grades and comments hang on their submission's row."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from sqlalchemy import Table, select

_STUDENTS: Table = api.Student.__table__
_SUBMISSIONS: Table = api.SubmittedAssignment.__table__
_DETAILS = ("first_name", "last_name", "email", "lms_user_id")
_NOTEBOOK = ("flagged", "late_submission_penalty")
_GRADE = ("auto_score", "manual_score", "extra_credit", "needs_manual_grade")
_COMMENT = ("auto_comment", "manual_comment")

Columns = dict[str, Any]


@dataclass(frozen=True)
class NotebookCopy:
    columns: Columns
    grades: dict[str, Columns]  # by cell
    comments: dict[str, Columns]


@dataclass(frozen=True)
class SubmissionCopy:
    timestamp: str | None
    extension_seconds: float
    notebooks: dict[str, NotebookCopy]


@dataclass(frozen=True)
class StudentCopy:
    """All that the gradebook has of one student. A merge stores it."""

    details: Columns = field(default_factory=dict)
    submissions: dict[str, SubmissionCopy] = field(default_factory=dict)  # by assignment


class StudentRows:
    _gradebook: api.Gradebook

    def recorded_assignments(self, student: str) -> set[str]:
        query = self._gradebook.db.query(api.Assignment.name).join(api.Assignment.submissions)
        rows = query.filter(api.SubmittedAssignment.student_id == student).all()
        self._gradebook.db.rollback()
        return {row.name for row in rows}

    def recorded_extensions(self) -> dict[tuple[str, str], timedelta]:
        """By assignment and student, with those that were given through nbgrader itself."""
        entry = api.SubmittedAssignment
        query = self._gradebook.db.query(api.Assignment.name, entry.student_id, entry.extension)
        rows = query.join(api.Assignment.submissions).filter(entry.extension.isnot(None)).all()
        self._gradebook.db.rollback()
        return {(name, student): extension for name, student, extension in rows}

    def copy_of_student(self, student: str) -> StudentCopy:
        if not (row := self._gradebook.db.get(api.Student, student)):
            return StudentCopy(dict.fromkeys(_DETAILS))
        submissions = {each.name: _copy_of_submission(each) for each in row.submissions}
        copy = StudentCopy(_columns(row, _DETAILS), submissions)
        self._gradebook.db.rollback()
        return copy

    def move_student(self, old: str, new: str) -> None:
        """In one transaction. If `new` exists, `old` fills in only what it lacks."""
        self._gradebook.db.rollback()
        with self._gradebook.engine.begin() as db:
            found = db.execute(select(_STUDENTS).where(_STUDENTS.c.id.in_([old, new])))
            rows = {row["id"]: dict(row) for row in found.mappings()}
            if new in rows:
                details = merged_details(rows.get(old, {}), rows[new])
                db.execute(_STUDENTS.update().where(_STUDENTS.c.id == new), details)
            else:
                db.execute(_STUDENTS.insert(), {**rows.get(old, {}), "id": new})
            theirs = _SUBMISSIONS.c.student_id == old
            db.execute(_SUBMISSIONS.update().where(theirs), {"student_id": new})
            db.execute(_STUDENTS.delete().where(_STUDENTS.c.id == old))

    def set_details(self, student: str, details: Columns) -> None:
        """It adds the student if need be."""
        db = self._gradebook.db
        row = db.get(api.Student, student) or api.Student(id=student)
        for column, value in details.items():
            setattr(row, column, value)
        db.add(row)
        db.commit()

    def move_submission(self, assignment: str, old: str, new: str) -> None:
        if assignment in self.recorded_assignments(old):
            self._gradebook.find_submission(assignment, old).student_id = new
            self._gradebook.db.commit()

    def set_extension(self, assignment: str, student: str, seconds: float) -> None:
        if assignment in self.recorded_assignments(student):
            entry = self._gradebook.find_submission(assignment, student)
            entry.extension = timedelta(seconds=seconds) or None
            self._gradebook.db.commit()

    def remove_submission(self, assignment: str, student: str) -> None:
        """In one transaction, which nbgrader's own method is not."""
        if assignment in self.recorded_assignments(student):
            db, entry = self._gradebook.db, self._gradebook.find_submission(assignment, student)
            rows = [row for n in entry.notebooks for row in (*n.grades, *n.comments, n)]
            for row in (*rows, entry):
                db.delete(row)
            db.commit()

    def restore_submission(self, assignment: str, student: str, copy: SubmissionCopy) -> None:
        """In one transaction. A cell that the assignment has gained since is left ungraded."""
        if assignment in self.recorded_assignments(student):
            return
        db, found = self._gradebook.db, self._gradebook.find_assignment(assignment)
        entry = api.SubmittedAssignment(
            id=api.new_uuid(), assignment_id=found.id, student_id=student
        )
        entry.timestamp = datetime.fromisoformat(copy.timestamp) if copy.timestamp else None
        entry.extension = timedelta(seconds=copy.extension_seconds) or None
        db.add(entry)
        for notebook in found.notebooks:
            saved = copy.notebooks.get(notebook.name, NotebookCopy({}, {}, {}))
            db.add_all(_rows_of_notebook(entry.id, notebook, saved))
        db.commit()


def merged_details(old: Columns, new: Columns) -> Columns:
    details = {column: value or old.get(column) for column, value in new.items()}
    if new["first_name"] or new["last_name"]:  # two halves of different spellings make no name
        details.update(first_name=new["first_name"], last_name=new["last_name"])
    return details


def _copy_of_submission(entry: api.SubmittedAssignment) -> SubmissionCopy:
    notebooks = {
        notebook.name: NotebookCopy(
            _columns(notebook, _NOTEBOOK),
            grades={grade.name: _columns(grade, _GRADE) for grade in notebook.grades},
            comments={comment.name: _columns(comment, _COMMENT) for comment in notebook.comments},
        )
        for notebook in entry.notebooks
    }
    timestamp = entry.timestamp.isoformat() if entry.timestamp else None
    return SubmissionCopy(timestamp, (entry.extension or timedelta()).total_seconds(), notebooks)


def _rows_of_notebook(entry: str, notebook: api.Notebook, saved: NotebookCopy) -> list[Any]:
    own = api.new_uuid()
    rows = [
        api.SubmittedNotebook(id=own, assignment_id=entry, notebook_id=notebook.id, **saved.columns)
    ]
    for cell in notebook.grade_cells + notebook.task_cells:
        rows.append(api.Grade(notebook_id=own, cell_id=cell.id, **saved.grades.get(cell.name, {})))
    for cell in notebook.solution_cells + notebook.task_cells:
        rows.append(
            api.Comment(notebook_id=own, cell_id=cell.id, **saved.comments.get(cell.name, {}))
        )
    return rows


def _columns(row: Any, names: tuple[str, ...]) -> Columns:
    return {name: getattr(row, name) for name in names}

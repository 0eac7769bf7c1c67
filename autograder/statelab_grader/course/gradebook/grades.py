"""Reads and writes the grades of one submission.

nbgrader's own methods commit after each cell, so a kill could leave half a grade, and their
queries slow down as a class grows. These take one transaction a submission, and use the indexes.
"""

import functools
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Connection, Row, Table, bindparam, select
from traitlets.config import Config

from statelab_grader.course.folder import Submission
from statelab_grader.grading.results import Note, Results, note

_ASSIGNMENTS: Table = api.Assignment.__table__
_SOURCES: Table = api.Notebook.__table__
_STUDENTS: Table = api.Student.__table__
_SUBMISSIONS: Table = api.SubmittedAssignment.__table__
_NOTEBOOKS: Table = api.SubmittedNotebook.__table__
_GRADES: Table = api.Grade.__table__
_COMMENTS: Table = api.Comment.__table__
_NO_RESPONSE = "No response."  # as nbgrader words it


@dataclass(frozen=True)
class Marks:
    """What the gradebook says of one submission. The mappings are by grade id."""

    scores: Mapping[str, float | None]  # a manual grade, or else the automatic one; None: ungraded
    adjusted: tuple[str, ...]  # those with a manual grade
    extra_credit: Mapping[str, float]
    comments: Mapping[str, str]
    seconds_late: float = 0.0
    penalty: float = 0.0
    unconfirmed: tuple[str, ...] = ()  # manual grades given to other work, checks or points
    # For the history. The feedback page doesn't show them, and its stamp is made from `repr`.
    automatic: Mapping[str, float | None] = field(default_factory=dict, repr=False)
    handed_in: datetime | None = field(default=None, repr=False)
    due: datetime | None = field(default=None, repr=False)
    extension: timedelta = field(default=timedelta(), repr=False)

    @property
    def earned(self) -> float:
        """So far, and before any penalty."""
        return sum(filter(None, self.scores.values())) + sum(self.extra_credit.values())

    @property
    def total(self) -> float:
        return self.earned - self.penalty

    @property
    def is_complete(self) -> bool:
        return None not in self.scores.values()

    @property
    def attention(self) -> tuple[Note, ...]:
        cells = ", ".join(self.unconfirmed)
        return (note("lms.unconfirmed", cells=cells),) if cells else ()


@dataclass(frozen=True)
class _Layout:
    """A notebook's rows, by their ids."""

    assignment: str
    due: datetime | None
    notebook: str
    graded: Mapping[str, str]  # the grade id of each
    commented: Mapping[str, str]
    siblings: tuple[str, ...]  # the names of all notebooks of the assignment


class Grades:
    def __init__(self, gradebook: api.Gradebook, config: Config) -> None:
        self._gradebook = gradebook
        # By assignment and student. nbgrader can only keep one once there is a submission.
        self.extensions: dict[tuple[str, str], timedelta] = {}
        self._layouts: dict[tuple[str, str], _Layout] = {}
        quiet = logging.Logger("nbgrader", logging.ERROR)
        self._penalties = AssignLatePenalties(config=config, log=quiet)
        self._penalties.init_plugin()
        self.late_policy = _policy_settings(config)

    def record(
        self, submission: Submission, results: Results, at: datetime | None, *, is_new_work: bool
    ) -> Marks:
        """Save the automatic scores and the late penalty. Whatever a person entered stays."""
        layout = self._layout(submission.assignment, submission.notebook)
        with self._gradebook.engine.begin() as db:
            handed_in = self._save_submission(db, submission, layout, at)
            notebook = _row(db, _NOTEBOOKS, assignment_id=handed_in.id, notebook_id=layout.notebook)
            assert notebook
            scores = results.auto_scores()
            grades = _cell_rows(db, _GRADES, notebook.id, layout.graded)
            changes = []
            for cell, grade in grades.items():
                if cell in scores and (is_new_work or scores[cell] != grade.auto_score):
                    # A manual grade that was given to other work, or another score, needs a look.
                    needs_person = scores[cell] is None or grade.manual_score is not None
                    change = {"auto_score": scores[cell], "needs_manual_grade": needs_person}
                    changes.append({"row": grade.id, **change})
            _update(db, _GRADES, changes)
            if changes:
                grades = _cell_rows(db, _GRADES, notebook.id, layout.graded)
            blank = {exercise.cell for exercise in results.exercises if exercise.is_blank}
            comments = _cell_rows(db, _COMMENTS, notebook.id, layout.commented)
            changes = [
                {"row": comment.id, "auto_comment": _NO_RESPONSE if cell in blank else None}
                for cell, comment in comments.items()
                if (cell in blank) != bool(comment.auto_comment)
            ]
            _update(db, _COMMENTS, changes)
            if results.flags and is_new_work:
                _update(db, _NOTEBOOKS, [{"row": notebook.id, "flagged": True}])

            marks = _as_marks(layout, handed_in, notebook, grades, comments)
            penalty = self.penalty(submission.student, marks.earned, marks.seconds_late)
            if penalty != notebook.late_submission_penalty:
                _update(db, _NOTEBOOKS, [{"row": notebook.id, "late_submission_penalty": penalty}])
        return replace(marks, penalty=penalty or 0.0)

    def marks(self, submission: Submission) -> Marks | None:
        """None if the gradebook has nothing of it."""
        layout = self._layout(submission.assignment, submission.notebook)
        with self._gradebook.engine.connect() as db:
            columns = {"assignment_id": layout.assignment, "student_id": submission.student}
            handed_in = _row(db, _SUBMISSIONS, **columns)
            if not handed_in:
                return None
            notebook = _row(db, _NOTEBOOKS, assignment_id=handed_in.id, notebook_id=layout.notebook)
            if not notebook:
                return None
            grades = _cell_rows(db, _GRADES, notebook.id, layout.graded)
            comments = _cell_rows(db, _COMMENTS, notebook.id, layout.commented)
            return _as_marks(layout, handed_in, notebook, grades, comments)

    def class_marks(self, assignment: str, notebook: str) -> dict[str, Marks]:
        """Every student's `marks` for one notebook, in four queries."""
        layout = self._layout(assignment, notebook)
        with self._gradebook.engine.connect() as db:
            # In the order opposite to that of writing, so that each row's parts are there.
            notebooks = _rows(db, _NOTEBOOKS, notebook_id=layout.notebook)
            handed_in = {r.id: r for r in _rows(db, _SUBMISSIONS, assignment_id=layout.assignment)}
            grades = _class_cell_rows(db, _GRADES, layout.graded)
            comments = _class_cell_rows(db, _COMMENTS, layout.commented)
        return {
            entry.student_id: _as_marks(layout, entry, row, grades[row.id], comments[row.id])
            for row in notebooks
            if (entry := handed_in.get(row.assignment_id))
        }

    def penalty(self, student: str, earned: float, seconds_late: float) -> float | None:
        """By the present policy. None, as in nbgrader, if there is none to apply."""
        if seconds_late <= 0:
            return None
        penalty = self._penalties.plugin_inst.late_submission_penalty(student, earned, seconds_late)
        return None if penalty is None else max(0.0, min(float(penalty), earned))

    def update_penalty(self, submission: Submission, marks: Marks) -> Marks:
        """Make it follow `marks`, which the gradebook has just given, and the present policy."""
        penalty = self.penalty(submission.student, marks.earned, marks.seconds_late)
        if (penalty or 0.0) != marks.penalty:
            layout = self._layout(submission.assignment, submission.notebook)
            with self._gradebook.engine.begin() as db:
                entry = self._save_submission(db, submission, layout, None)
                notebook = _row(db, _NOTEBOOKS, assignment_id=entry.id, notebook_id=layout.notebook)
                assert notebook
                _update(db, _NOTEBOOKS, [{"row": notebook.id, "late_submission_penalty": penalty}])
        return replace(marks, penalty=penalty or 0.0)

    def late_notebooks(self) -> list[tuple[str, str, str]]:
        """The assignment, student and notebook of all that came in after the class's deadline."""
        query = (
            select(_ASSIGNMENTS.c.name, _SUBMISSIONS.c.student_id, _SOURCES.c.name)
            .join_from(_SUBMISSIONS, _ASSIGNMENTS)
            .join(_SOURCES, _SOURCES.c.assignment_id == _ASSIGNMENTS.c.id)
            .where(_SUBMISSIONS.c.timestamp > _ASSIGNMENTS.c.duedate)
        )
        with self._gradebook.engine.connect() as db:
            return [tuple(row) for row in db.execute(query)]

    def place_of_grade(self, grade_id: str) -> tuple[str, str, str] | None:
        """The assignment, student and notebook of one of Formgrader's grades."""
        try:
            grade = self._gradebook.find_grade_by_id(grade_id)
            return grade.assignment.name, grade.student.id, grade.notebook.name
        except api.MissingEntry:
            return None
        finally:
            self._gradebook.db.rollback()

    def _layout(self, assignment_name: str, notebook_name: str) -> _Layout:
        place = (assignment_name, notebook_name)
        if place not in self._layouts:
            notebook = self._gradebook.find_notebook(notebook_name, assignment_name)
            assignment, tasks = notebook.assignment, notebook.task_cells
            self._layouts[place] = _Layout(
                assignment.id,
                assignment.duedate,
                notebook.id,
                graded={cell.id: cell.name for cell in notebook.grade_cells + tasks},
                commented={cell.id: cell.name for cell in notebook.solution_cells + tasks},
                siblings=tuple(sibling.name for sibling in assignment.notebooks),
            )
            self._gradebook.db.rollback()
        return self._layouts[place]

    def _save_submission(
        self, db: Connection, submission: Submission, layout: _Layout, at: datetime | None
    ) -> Row[Any]:
        columns = {"assignment_id": layout.assignment, "student_id": submission.student}
        row = _row(db, _SUBMISSIONS, **columns)
        if row and (at is None or at == row.timestamp):
            return row
        if row:
            _update(db, _SUBMISSIONS, [{"row": row.id, "timestamp": at}])
        else:
            siblings = [self._layout(submission.assignment, name) for name in layout.siblings]
            if not _row(db, _STUDENTS, id=submission.student):
                db.execute(_STUDENTS.insert(), {"id": submission.student})
            entry = api.new_uuid()
            extension = self.extensions.get((submission.assignment, submission.student))
            times = {"timestamp": at, "extension": extension}
            db.execute(_SUBMISSIONS.insert(), {"id": entry, **times, **columns})
            for sibling in siblings:
                _insert_notebook(db, entry, sibling)
        row = _row(db, _SUBMISSIONS, **columns)
        assert row
        return row


def _policy_settings(config: Config) -> str:
    settings = {name: value for name, value in config.Term.items() if name.startswith("late_")}
    settings |= config.LateSubmissionPlugin
    return ", ".join(f"{name} = {value}" for name, value in sorted(settings.items()))


def _as_marks(
    layout: _Layout,
    handed_in: Row[Any],
    notebook: Row[Any],
    grades: Mapping[str, Row[Any]],
    comments: Mapping[str, Row[Any]],
) -> Marks:
    grades = dict(sorted(grades.items()))
    late = timedelta()
    if handed_in.timestamp and layout.due:
        late = handed_in.timestamp - layout.due - (handed_in.extension or timedelta())
    adjusted = tuple(cell for cell, grade in grades.items() if grade.manual_score is not None)
    written = {cell: row.manual_comment for cell, row in comments.items() if row.manual_comment}
    return Marks(
        scores={
            cell: grade.auto_score if grade.manual_score is None else grade.manual_score
            for cell, grade in grades.items()
        },
        adjusted=adjusted,
        extra_credit={
            cell: grade.extra_credit
            for cell, grade in grades.items()
            if grade.extra_credit and (grade.manual_score, grade.auto_score) != (None, None)
        },
        comments=dict(sorted(written.items())),
        seconds_late=max(0.0, late.total_seconds()),
        penalty=notebook.late_submission_penalty or 0.0,
        unconfirmed=tuple(cell for cell in adjusted if grades[cell].needs_manual_grade),
        automatic={cell: grade.auto_score for cell, grade in grades.items()},
        handed_in=handed_in.timestamp,
        due=layout.due,
        extension=handed_in.extension or timedelta(),
    )


def _insert_notebook(db: Connection, entry: str, layout: _Layout) -> None:
    notebook = api.new_uuid()
    row = {"id": notebook, "assignment_id": entry, "notebook_id": layout.notebook}
    db.execute(_NOTEBOOKS.insert(), row)
    for table, cells in ((_GRADES, layout.graded), (_COMMENTS, layout.commented)):
        if cells:
            db.execute(table.insert(), [{"notebook_id": notebook, "cell_id": c} for c in cells])


def _row(db: Connection, table: Table, **values: str) -> Row[Any] | None:
    return db.execute(_select_by(table, tuple(values)), values).first()


def _rows(db: Connection, table: Table, **values: str) -> Sequence[Row[Any]]:
    return db.execute(_select_by(table, tuple(values)), values).all()


@functools.cache
def _select_by(table: Table, columns: tuple[str, ...]) -> Any:
    return select(table).where(*(table.c[name] == bindparam(name) for name in columns))


def _cell_rows(
    db: Connection, table: Table, notebook: str, cells: Mapping[str, str]
) -> dict[str, Row[Any]]:
    rows = db.execute(_select_by_cells(table), {"notebook_id": notebook, "cells": list(cells)})
    return {cells[row.cell_id]: row for row in rows.all()}


def _class_cell_rows(
    db: Connection, table: Table, cells: Mapping[str, str]
) -> defaultdict[str, dict[str, Row[Any]]]:
    """By the id of each student's notebook."""
    found: defaultdict[str, dict[str, Row[Any]]] = defaultdict(dict)
    for row in db.execute(select(table).where(table.c.cell_id.in_(cells))).all():
        found[row.notebook_id][cells[row.cell_id]] = row
    return found


@functools.cache
def _select_by_cells(table: Table) -> Any:
    # The table's only index starts with the cell.
    cells = table.c.cell_id.in_(bindparam("cells", expanding=True))
    return _select_by(table, ("notebook_id",)).where(cells)


def _update(db: Connection, table: Table, changes: list[dict[str, Any]]) -> None:
    if changes:
        db.execute(table.update().where(table.c.id == bindparam("row")), changes)

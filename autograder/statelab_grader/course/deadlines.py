"""Carries the configured deadlines into nbgrader's gradebook."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.settings import as_number, as_table
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError


def apply_deadlines(course: Course, gradebook: Gradebook) -> None:
    """A date that was entered in Formgrader stays, unless the configuration names one too."""
    _require_rebuilt_points(course, gradebook)
    records, configured = read_records(course, Records), due_dates(course)
    entered = {name: due for name, due in gradebook.due_dates().items() if name not in records.due}
    granted = _extensions(course, entered | configured)
    if granted and records.has_roster:
        unknown = {student for _, student in granted} - {s.id for s in gradebook.students()}
        if unknown:
            raise user_error("lms.term.no_student", student=min(unknown))

    # Noted before they are made and forgotten after they are undone, in case of a kill between.
    due, extended = sorted({*records.due, *configured}), sorted({*records.extended, *granted})
    if due or extended:
        write_records(course, replace(records, due=due, extended=extended))
        gradebook.set_deadlines(
            {name: configured.get(name) for name in due},
            {key: granted.get(key) for key in extended},
        )
        write_records(course, replace(records, due=sorted(configured), extended=sorted(granted)))


def due_dates(course: Course) -> dict[str, datetime]:
    """By assignment, in UTC."""
    return {
        assignment: _parse_deadline(course, f"due[{assignment!r}]", value)
        for assignment, value in _by_assignment(course, "due").items()
    }


def _extensions(course: Course, due: Mapping[str, datetime]) -> dict[tuple[str, str], timedelta]:
    """By assignment and student. A setting is a number of days, or the student's own deadline."""
    granted = {}
    for assignment, students in _by_assignment(course, "extensions").items():
        if assignment not in due:
            raise user_error("lms.term.no_due", assignment=assignment)
        for student, value in as_table(f"extensions[{assignment!r}]", students).items():
            name = f"extensions[{assignment!r}][{student!r}]"
            if isinstance(value, int | float):
                granted[assignment, student] = timedelta(days=as_number(name, value, 366))
            else:
                extra = _parse_deadline(course, name, value) - due[assignment]
                granted[assignment, student] = max(extra, timedelta())
    return granted


def _by_assignment(course: Course, name: str) -> dict[str, Any]:
    values = {}
    for key, value in as_table(name, getattr(course.term, name)).items():
        try:
            (assignment,) = course.find_assignments(key)
        except StatelabError as error:
            raise user_error("lms.term.bad", name=name, cause=error) from None
        if assignment in values:
            raise user_error("lms.term.twice", name=name, assignment=assignment)
        values[assignment] = value
    return values


def _parse_deadline(course: Course, name: str, value: Any) -> datetime:
    zone = course.term.zone
    try:
        return parse_datetime(str(value), zone, is_deadline=True)
    except StatelabError as error:
        raise user_error("lms.term.bad", name=name, cause=error) from None


def _require_rebuilt_points(course: Course, gradebook: Gradebook) -> None:
    """Points take effect when the notebook is rebuilt. Until then, don't go by the old ones."""
    for assignment, points in _by_assignment(course, "points").items():
        if not gradebook.has_notebook(assignment, assignment):
            continue
        actual = gradebook.cell_points(assignment, assignment)
        for name, value in as_table(f"points[{assignment!r}]", points).items():
            if actual.get(f"{name}-check", actual.get(f"{name}-answer")) != value:
                raise user_error("lms.term.not_rebuilt", assignment=assignment, check=name)

"""Carries the deadlines of the configuration and of the LMS into nbgrader's gradebook."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.lms_facts import ListedRow, LmsLists, listed_rows
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.settings import as_number, as_table
from statelab_grader.course.students import StudentIndex
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError

Extensions = dict[tuple[str, str], timedelta]  # by assignment and student

_MINUTE = timedelta(minutes=1)


def apply_deadlines(course: Course, gradebook: Gradebook) -> None:
    """A date that was entered in Formgrader stays, unless the configuration names one too."""
    _require_rebuilt_points(course, gradebook)
    records, configured = read_records(course, Records), due_dates(course)
    entered = {name: due for name, due in gradebook.due_dates().items() if name not in records.due}
    granted = _configured_extensions(course, gradebook, records, entered | configured)
    for place, extra in _lms_extensions(course, records, entered | configured, granted).items():
        granted[place] = max(extra, granted.get(place, extra))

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
        for assignment, value in by_assignment(course, "due").items()
    }


def deadlines_from_lms(course: Course, gradebook: Gradebook) -> dict[tuple[str, str], datetime]:
    """Those of the applied deadlines that the configuration doesn't give. In UTC."""
    due = gradebook.due_dates() | due_dates(course)
    configured = _configured_extensions(course, gradebook, read_records(course, Records), due)
    return {
        (assignment, student): due[assignment] + extra
        for (assignment, student), extra in gradebook.extensions.items()
        if configured.get((assignment, student)) != extra
    }


def _configured_extensions(
    course: Course, gradebook: Gradebook, records: Records, due: Mapping[str, datetime]
) -> Extensions:
    """A setting is a number of days, or the student's own deadline, as on the class page."""
    settings, granted = by_assignment(course, "extensions"), Extensions()
    known = StudentIndex(gradebook.students() if settings else ())
    for assignment, students in settings.items():
        if assignment not in due:
            raise user_error("lms.term.no_due", assignment=assignment)
        for student, value in as_table(f"extensions[{assignment!r}]", students).items():
            name = f"extensions[{assignment!r}][{student!r}]"
            if isinstance(value, int | float):
                extra = timedelta(days=as_number(name, value, 366))
            else:
                extra = _parse_deadline(course, name, value) - due[assignment]
            place = (assignment, _present_id(student, known, records))
            granted[place] = max(extra, granted.get(place, timedelta()))
    for assignment in records.granted.keys() & due.keys():
        for student, deadline in records.granted[assignment].items():
            extra, place = datetime.fromisoformat(deadline) - due[assignment], (assignment, student)
            granted[place] = max(extra, granted.get(place, timedelta()))
    return granted


def _present_id(student: str, known: StudentIndex, records: Records) -> str:
    renamed = {now for was, now in records.renamed.items() if was.casefold() == student.casefold()}
    if len(fitting := known.with_id(student) or renamed) == 1:
        return fitting.pop()
    if records.has_roster:
        raise user_error("lms.term.no_student", student=student)
    return student


def _lms_extensions(
    course: Course, records: Records, due: Mapping[str, datetime], configured: Extensions
) -> Extensions:
    lists, granted = read_records(course, LmsLists).lms_lists, Extensions()
    for assignment, deadline in due.items():
        rows = listed_rows(lists, records.origins.get(assignment, {}))
        granted |= _listed_extensions(course, assignment, deadline, rows, configured)
    return granted


def _listed_extensions(
    course: Course,
    assignment: str,
    due: datetime,
    rows: Sequence[ListedRow],
    configured: Extensions,
) -> Extensions:
    """An earlier date counts only as an exception: most students must have the course's own."""

    @functools.cache
    def extra_time(text: str) -> timedelta:
        extra = parse_datetime(text, course.term.zone, is_deadline=True) - due
        return extra if abs(extra) >= _MINUTE else timedelta()  # an LMS shows no seconds

    extras = {}
    for row in rows:
        try:
            if text := row.extension or row.due:
                extras[row] = extra_time(text)
        except StatelabError as error:
            if (assignment, row.student) not in configured:
                place = {"assignment": assignment, "student": row.student}
                raise user_error("lms.term.bad_listed", **place, cause=error) from None
    counts = Counter(extra for row, extra in extras.items() if not row.extension)
    exceptions = {extra for extra, count in counts.items() if count < counts[timedelta()]}
    return {
        (assignment, row.student): extra
        for row, extra in extras.items()
        if extra > timedelta() or (extra in exceptions and not row.extension)
    }


def by_assignment(course: Course, name: str) -> dict[str, Any]:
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
    for assignment, points in by_assignment(course, "points").items():
        if not gradebook.has_notebook(assignment, assignment):
            continue
        actual = gradebook.cell_points(assignment, assignment)
        for name, value in as_table(f"points[{assignment!r}]", points).items():
            if actual.get(f"{name}-check", actual.get(f"{name}-answer")) != value:
                raise user_error("lms.term.not_rebuilt", assignment=assignment, check=name)

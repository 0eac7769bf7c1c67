"""How each assignment stands for the whole class, for the instructor's page. It only reads."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.scores import Scorebook
from statelab_grader.course.students import Student
from statelab_grader.grading.work import SECRET_FILE
from statelab_grader.hub.inbox import list_deliveries
from statelab_grader.hub.publishing import returned_name
from statelab_grader.hub.service.actions import files_in
from statelab_grader.hub.service.term import TermView
from statelab_grader.reports.overview import AssignmentStats, Concern, overview_of


@dataclass(frozen=True)
class Extension:
    student: Student
    deadline: datetime
    can_remove: bool  # else the configuration or the LMS gives it


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    is_released: bool
    is_edited: bool  # since it was released
    is_exam: bool
    is_opened: bool
    due: datetime | None
    extensions: list[Extension]
    submitted: int
    uncollected: int
    states: Counter[str]
    returned: int  # students whose latest feedback is the one that they can fetch


@dataclass(frozen=True)
class ClassStatus:
    rows: list[Row]
    concerns: list[Concern]


def class_status(term: TermView, now: datetime) -> ClassStatus:
    course = term.course
    with open_gradebook(course) as gradebook:
        overview = overview_of(Scorebook(course, gradebook, None), now, with_totals=False)
    graded = {stats.assignment.name: stats for stats in overview.assignments}
    deliveries = list_deliveries(
        term.room.inbox, term.owners, lambda login, _: term.student_of(login) in term.students
    )
    latest = {(each.assignment, term.student_of(each.student)): each.secret for each in deliveries}
    granted = read_records(course, Records).granted
    rows = []
    for name in course.assignments():
        secrets = {student: secret for (of, student), secret in latest.items() if of == name}
        assignment, stats = term.assignments.get(name), graded.get(name)
        collected = set(course.students_with("submitted", name)) & term.students.keys()
        rows.append(
            Row(
                name,
                title=assignment.title if assignment else name,
                is_released=name in term.released,
                is_edited=name in term.released and _is_edited(term, name),
                is_exam=bool(assignment and any(key.is_exam for key in assignment.keys)),
                is_opened=course.opened_mark(name).exists(),
                due=assignment.due if assignment else None,
                extensions=_extensions(term, name, granted.get(name, {})),
                submitted=len(collected | secrets.keys()),
                uncollected=sum(
                    _secret(term, "submitted", name, student) != secret
                    for student, secret in secrets.items()
                ),
                states=stats.states if stats else Counter(),
                returned=_count_returned(term, stats, secrets) if stats else 0,
            )
        )
    return ClassStatus(rows, overview.concerns())


def _is_edited(term: TermView, name: str) -> bool:
    source, release = term.course.path("source", name), term.course.path("release", name)
    made = [path.stat().st_mtime for path in release.glob("*.ipynb")]
    saved = [path.stat().st_mtime for path in source.glob("[!.]*") if path.is_file()]
    if not made or max(saved) > min(made):
        return True
    return files_in(release) != files_in(term.room.outbox / name)


def _extensions(term: TermView, name: str, granted: dict[str, str]) -> list[Extension]:
    if (assignment := term.assignments.get(name)) is None or assignment.due is None:
        return []
    found = []
    for student in term.students.values():
        deadline = term.book.score(assignment, student.id, []).deadline
        if deadline and (deadline != assignment.due or student.id in granted):
            found.append(Extension(student, deadline, student.id in granted))
    return found


def _secret(term: TermView, step: str, name: str, student: str) -> str:
    try:
        return (term.course.path(step, name, student) / SECRET_FILE).read_text()
    except FileNotFoundError:
        return ""


def _count_returned(term: TermView, stats: AssignmentStats, secrets: dict[str, str]) -> int:
    name = stats.assignment.name

    def is_returned(student: str, notebook: str) -> bool:
        page = term.course.submission(name, student, notebook).feedback
        copy = term.room.returned / returned_name(secrets[student], notebook)
        return page.exists() and copy.exists() and page.read_bytes() == copy.read_bytes()

    return sum(
        all(is_returned(student, key.name) for key in stats.assignment.keys)
        for student, secret in secrets.items()
        if secret
    )

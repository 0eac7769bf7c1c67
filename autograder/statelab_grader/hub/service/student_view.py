"""How one student's assignments stand. A score is known only from the feedback that they got."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from statelab_grader.course.exams import has_exam, paper_files
from statelab_grader.course.scores import Assignment, Score, combined, format_points
from statelab_grader.course.students import Student
from statelab_grader.course.totals import term_totals
from statelab_grader.hub.inbox import Delivery, list_deliveries
from statelab_grader.hub.publishing import returned_name
from statelab_grader.hub.service.term import TermView
from statelab_grader.reports.feedback import score_on
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.exam import issue_papers


@dataclass(frozen=True)
class Returned:
    delivery: Delivery
    pages: dict[str, str]  # the file in the exchange, by notebook
    score: Score


def student_view(term: TermView, login: str, now: datetime) -> dict[str, Any]:
    """`now` is in UTC. The desk's `class_view.py` reads the result."""
    student = term.student_of(login)
    own = list_deliveries(
        term.room.inbox, term.owners, lambda by, _: term.student_of(by) == student
    )
    lessons, scores = {}, {}
    for name, assignment in term.assignments.items():
        deliveries = [each for each in own if each.assignment == name]
        returned = _latest_returned(term, assignment, deliveries)
        scores[name, student] = score = _score(term, assignment, student, deliveries, returned)
        if name not in term.released and not deliveries:
            continue
        late = (now - score.deadline).total_seconds() if score.deadline else 0
        lessons[name] = {
            "title": assignment.title,
            "points": format_points(assignment.points),
            "due": iso(assignment.due),
            "deadline": iso(score.deadline),
            "isLate": late > 0,
            "penalty": round(100 * term.course.term.late_share(max(0, late)), 2),
            "isExcused": score.state == "excused",
            "submissions": [iso(each.time) for each in deliveries],
            "tries": term.tries.try_limits.get(name, 0),
            "triesLeft": term.tries_left(name, student),
            "returned": returned and _returned_view(returned),
        }
    return {"lessons": lessons, "total": _total(term, student, scores, now)}


def own_paper(term: TermView, login: str, name: str) -> str | None:
    """None unless that exam is released."""
    is_released = name in term.course.assignments() and (term.room.outbox / name).is_dir()
    if not (is_released and has_exam(term.course, name)):
        return None
    (code,) = issue_papers(term.course, name, [term.student_of(login)]).values()
    return paper_files(term.course, name, code)[1].read_text(encoding="utf-8")


def iso(utc: datetime | None) -> str | None:
    return utc.replace(tzinfo=UTC).isoformat(timespec="milliseconds") if utc else None


def _latest_returned(
    term: TermView, assignment: Assignment, deliveries: Sequence[Delivery]
) -> Returned | None:
    for delivery in (each for each in reversed(deliveries) if each.secret):
        pages = {key.name: returned_name(delivery.secret, key.name) for key in assignment.keys}
        try:
            scores = [score_on(term.room.returned / page) for page in pages.values()]
        except FileNotFoundError:
            continue
        return Returned(delivery, pages, combined(scores))
    return None


def _score(
    term: TermView,
    assignment: Assignment,
    student: str,
    deliveries: Sequence[Delivery],
    returned: Returned | None,
) -> Score:
    without_work = term.book.score(assignment, student, [])
    has_work = deliveries or term.book.has_handed_in(assignment, student)
    if without_work.state == "excused" or not has_work:
        return without_work
    is_current = returned and returned.delivery is deliveries[-1]
    score = returned.score if returned and is_current else Score("ungraded")
    return replace(score, deadline=without_work.deadline)


def _returned_view(returned: Returned) -> dict[str, Any]:
    return {
        "submission": iso(returned.delivery.time),
        "folder": f"{returned.delivery.time:%Y-%m-%d %H:%M:%S.%f} UTC",
        "pages": returned.pages,
        "state": returned.score.state,
        "score": format_points(returned.score.total),
    }


def _total(
    term: TermView, student: str, scores: dict[tuple[str, str], Score], now: datetime
) -> dict[str, Any] | None:
    collected = [each for each in term.assignments.values() if term.book.has_work(each)]
    try:
        totals = term_totals(term.course, [Student(student)], collected, scores, now)
    except StatelabError:  # the instructor is told of it by the report
        return None
    total = totals.by_student[student]
    if total.percent is None or student not in term.students:
        return None
    return {
        "percent": format_points(total.percent),
        "counted": len(total.counted),
        "dropped": len(total.dropped),
    }

"""Writes the class report."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from statelab_grader.course.folder import Course
from statelab_grader.course.scores import Assignment, Scorebook, StoredWork
from statelab_grader.locale import user_error
from statelab_grader.reports.class_report import report_page
from statelab_grader.reports.copies import Answer, answers_in, compare_answers
from statelab_grader.reports.overview import overview_of
from statelab_grader.workflows.output import open_output
from statelab_grader.workflows.refresh import open_scorebook, refresh_work

REPORT_FILE = "report.html"


def write_report(course: Course, assignment: str | None = None, path: Path | None = None) -> Path:
    now = datetime.now(UTC).replace(tzinfo=None)
    answers: defaultdict[str, list[Answer]] = defaultdict(list)

    def read_work(book: Scorebook, assignment: Assignment, student: str) -> list[StoredWork]:
        work = refresh_work(book, assignment, student)
        answers[assignment.name] += answers_in(student, work)
        return work

    with open_scorebook(course, assignment) as book:
        overview = overview_of(book, now, read_work)
    if not overview.assignments:
        raise user_error("report.nothing")
    latest_first = (stats.assignment.name for stats in reversed(overview.assignments))
    comparisons = {name: compare_answers(course, name, answers[name]) for name in latest_first}
    path = path or course.root / REPORT_FILE
    with open_output(path) as file:
        file.write(report_page(course, overview, comparisons, now).encode(errors="replace"))
    return path

"""Writes the class report."""

from datetime import UTC, datetime
from pathlib import Path

from statelab_grader.course.folder import Course
from statelab_grader.locale import user_error
from statelab_grader.reports.class_report import report_page
from statelab_grader.reports.overview import overview_of
from statelab_grader.workflows.output import open_output
from statelab_grader.workflows.refresh import open_scorebook, refresh_work

REPORT_FILE = "report.html"


def write_report(course: Course, assignment: str | None = None, path: Path | None = None) -> Path:
    now = datetime.now(UTC).replace(tzinfo=None)
    with open_scorebook(course, assignment) as book:
        overview = overview_of(book, now, refresh_work)
    if not overview.assignments:
        raise user_error("report.nothing")
    path = path or course.root / REPORT_FILE
    with open_output(path) as file:
        file.write(report_page(course, overview, now).encode(errors="replace"))
    return path

"""The class report: one page that needs no other file, and says what to reteach."""

from collections.abc import Mapping
from datetime import datetime

from statelab_grader.course.dates import format_datetime
from statelab_grader.course.folder import Course
from statelab_grader.reports import copy_listing
from statelab_grader.reports.copies import MAX_SHARERS, Comparison
from statelab_grader.reports.feedback import timeline_of
from statelab_grader.reports.mistakes import OUTCOMES
from statelab_grader.reports.overview import BEHIND_BELOW, Overview
from statelab_grader.reports.rendering import templates
from statelab_grader.reports.topics import by_topic
from statelab_grader.statelab_api import DEFAULT_LANGUAGE, TAUGHT_IN, assets, finding_title

_COPY_LIMITS = {
    "sharers": MAX_SHARERS,
    "matches": copy_listing.MAX_MATCHES,
    "named": copy_listing.MAX_NAMED_PAIRS,
    "excerpt": copy_listing.MAX_EXCERPT,
}


def report_page(
    course: Course, overview: Overview, comparisons: Mapping[str, Comparison], now: datetime
) -> str:
    zone = course.term.zone
    templates.filters.update(
        percent=_percent,
        datetime=lambda utc: format_datetime(utc, zone),
        timeline=timeline_of,
        finding_title=finding_title,
    )
    templates.globals.update(by_topic=by_topic, outcomes=OUTCOMES, taught_in=TAUGHT_IN)
    templates.globals.update(copy_limits=_COPY_LIMITS, excerpt_of=copy_listing.excerpt_of)
    return templates.get_template("report.html").render(
        language=DEFAULT_LANGUAGE,
        course=course.directory.course_id or course.root.name,
        now=now,
        overview=overview,
        listings=copy_listing.listings_of(comparisons),
        students={student.id: student for student in overview.students},
        behind_below=BEHIND_BELOW,
        strays=[stray.relative_to(course.root) for stray in course.stray_files()],
        assets=assets(),
    )


def _percent(share: float) -> str:
    """Never 0% for some, or 100% for nearly all, or 50% for a student who is behind."""
    rounded = round(100 * share + 1e-9)  # a half rounds up
    if share < BEHIND_BELOW:
        rounded = min(rounded, round(100 * BEHIND_BELOW) - 1)
    return f"{min(max(rounded, 1), 99) if 0 < share < 1 else rounded}%"

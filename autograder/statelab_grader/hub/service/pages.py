"""The class page's HTML. Its script asks for each part again every second or so."""

from datetime import UTC, datetime
from pathlib import Path

from jinja2 import ChoiceLoader, FileSystemLoader

from statelab_grader.hub.service.actions import MAX_TRIES
from statelab_grader.hub.service.class_status import ClassStatus
from statelab_grader.hub.service.live import (
    AWAY_SECONDS,
    RECENT_SECONDS,
    Activity,
    Miss,
    exercises_of,
)
from statelab_grader.hub.service.state import Service
from statelab_grader.hub.service.student_view import iso
from statelab_grader.hub.service.worker import MAX_KEPT
from statelab_grader.reports import rendering
from statelab_grader.reports.feedback import timeline_of
from statelab_grader.statelab_api import Report, StatelabError, assets, from_data

FOLDER = Path(__file__).parent / "templates"

_templates = rendering.templates.overlay(
    loader=ChoiceLoader([FileSystemLoader(FOLDER), FileSystemLoader(rendering.FOLDER)])
)


def frame(service: Service, page: str, xsrf: str) -> str:
    return _render("frame.html", page=page, xsrf=xsrf, course=service.room.course_id)


def live(service: Service, lesson: str, now: float, *, has_names: bool) -> str:
    term, seen = service.term, service.live
    lessons = [a for a in term.assignments.values() if a.name in term.released and exercises_of(a)]
    by_name = {each.name: each for each in lessons}
    shown = by_name.get(lesson) or by_name.get(seen.busiest_lesson(now) or "")
    shown = shown or (lessons[-1] if lessons else None)
    name, exercises = (shown.name, exercises_of(shown)) if shown else ("", [])
    activities = seen.activities.get(name, {})
    rows = [(student, activities.get(student.id, Activity())) for student in term.students.values()]
    if not has_names:  # in the class list's order, a row's place would give its student away
        rows.sort(
            key=lambda row: (
                [row[1].state(each) != "right" for each in exercises]
                + [*map(row[1].state, exercises)]
            )
        )
    return _render(
        "live.html",
        is_on=service.is_live,
        has_names=has_names,
        lessons=lessons,
        lesson=shown,
        is_chosen=lesson in by_name,
        exercises=exercises,
        rows=rows,
        at_work=sum(now - activity.last_seen <= AWAY_SECONDS for _, activity in rows),
        students=term.students,
        stuck=[(who, each) for who, each in seen.stuck(name, now) if who in term.students],
        mistakes=seen.mistakes(name, now),
        latest_miss=seen.latest_miss,
        now=now,
        away=AWAY_SECONDS,
        recent=RECENT_SECONDS // 60,
    )


def example(miss: Miss | None) -> str:
    try:
        report = from_data(Report, miss.report) if miss else None
    except StatelabError:
        report = None
    timeline = timeline_of(report)
    return _render("example.html", miss=miss, report=report, timeline=timeline, assets=assets())


def assignments(service: Service, status: ClassStatus) -> str:
    return _render("assignments.html", status=status, term=service.term, most_tries=MAX_TRIES)


def students(service: Service) -> str:
    return _render("students.html", term=service.term)


def jobs(service: Service) -> str:
    listed = list(service.worker.jobs)
    ended = sorted((job for job in listed if job.lines.done()), key=lambda job: -job.ended)
    return _render(
        "jobs.html",
        problem=service.worker.problem,
        waiting=[job for job in listed if not job.lines.done()],
        ended=[(job, _utc(job.ended)) for job in ended[:MAX_KEPT]],
    )


def _utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def _render(template: str, **values: object) -> str:
    text = _templates.get_template(template).render(values, iso=iso)
    return text.encode(errors="replace").decode()  # a student may send a lone surrogate

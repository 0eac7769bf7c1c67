"""A student's feedback: one page that needs no other file, and shows no check's source."""

import contextlib
import functools
import math
import os
import re
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import cast

from markupsafe import Markup

from statelab_grader.course.folder import Submission
from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.course.scores import Score, State
from statelab_grader.course.status import is_late_by_unknown_time
from statelab_grader.grading.key import digest_of
from statelab_grader.grading.results import (
    CellError,
    CheckResult,
    ExerciseResult,
    NotGraded,
    Results,
)
from statelab_grader.locale import say
from statelab_grader.reports.rendering import templates
from statelab_grader.statelab_api import (
    Report,
    assets,
    embed,
    use_language,
    write_file,
    write_if_changed,
)

_VERSION = metadata.version("statelab-grader")
_LAYOUT = "2"  # a page with another is written again
_SCORE = re.compile(rb'<meta name="statelab-score" content="(problem|waiting|graded) ?([-\d.]*)">')


@dataclass(frozen=True)
class _Check:
    result: CheckResult
    score: float | None
    timeline: Markup


@dataclass(frozen=True)
class _Exercise:
    result: ExerciseResult
    status: str
    score: float | None  # None: not graded yet
    checks: list[_Check]
    is_adjusted: bool
    extra_credit: float
    comment: str


def write_feedback(
    submission: Submission, results: Results, marks: Marks, *, force: bool = False
) -> None:
    """Write the page, unless it already shows these results and marks."""
    if force or _stamp(submission, results, marks).encode() not in _ending(submission.feedback):
        write_file(submission.feedback, feedback_page(submission, results, marks).encode())


def write_problem(submission: Submission, problem: NotGraded) -> None:
    page = _render(
        "problem.html", problem.language, submission, title=submission.notebook, cause=problem.told
    )
    write_if_changed(submission.feedback, page.encode())


def feedback_page(submission: Submission, results: Results, marks: Marks) -> str:
    stamp, is_closed = _stamp(submission, results, marks), _is_closed(submission, results)
    with use_language(results.language):
        results = _without_hidden(results) if is_closed else results
        shown = [each for each in results.exercises if each.points or each.cell in marks.comments]
        exercises = [_exercise(each, marks) for each in shown]
        has_timeline = any(check.timeline for each in exercises for check in each.checks)
    hours, minutes = divmod(math.ceil(marks.seconds_late / 60), 60)
    return _render(
        "feedback.html",
        results.language,
        submission,
        title=results.title,
        results=results,
        marks=marks,
        exercises=exercises,
        has_misses=any(check.points and check.status != "right" for check in results.checks),
        waiting=sum(each.result.points for each in exercises if each.score is None),
        late={"days": hours // 24, "hours": hours % 24, "minutes": minutes},
        assets=_assets(results.language) if has_timeline else "",
        is_marked_late=is_late_by_unknown_time(submission.folder),
        is_closed=is_closed,
        stamp=stamp,
    )


def score_on(page: Path) -> Score:
    """The score that a page shows. One from an earlier release doesn't say, and is "ungraded"."""
    with page.open("rb") as file:
        found = _SCORE.search(file.read(1000))
    return (
        Score(cast(State, found[1].decode()), float(found[2] or 0)) if found else Score("ungraded")
    )


def timeline_of(report: Report | None) -> Markup:
    """At the step that went wrong. Empty if there is none to show."""
    try:
        return embed(report.recording, report.step) if report and report.recording else Markup()
    except Exception:  # the recording was made in the student's process, and may be anything
        return Markup()


def _exercise(result: ExerciseResult, marks: Marks) -> _Exercise:
    checks = [
        _Check(check, marks.scores.get(check.cell), timeline_of(check.report))
        for check in result.checks
        if check.points
    ]
    cells = [check.result.cell for check in checks]
    if result.manual_points is not None:
        cells.append(result.cell)
    scores = [marks.scores.get(cell) for cell in cells]
    extra_credit = sum(marks.extra_credit.get(cell, 0.0) for cell in cells)
    score = None if None in scores else sum(filter(None, scores)) + extra_credit
    is_adjusted = any(cell in marks.adjusted for cell in cells)
    status = _status(result, checks, score, is_adjusted)
    comment = marks.comments.get(result.cell, "")
    return _Exercise(result, status, score, checks, is_adjusted, extra_credit, comment)


def _status(
    result: ExerciseResult, checks: list[_Check], score: float | None, is_adjusted: bool
) -> str:
    statuses = {check.result.status for check in checks}
    if score is None:
        return "waiting"
    if is_adjusted or not checks:
        return "untried" if result.is_blank and not is_adjusted else "graded"
    if len(statuses) == 1:
        return statuses.pop()
    return "partly" if "right" in statuses else "wrong"


def _is_closed(submission: Submission, results: Results) -> bool:
    return results.is_exam and not submission.opened.exists()


def _without_hidden(results: Results) -> Results:
    """Any text from the student's process may carry a hidden input, even an error's name."""

    def closed_check(check: CheckResult) -> CheckResult:
        entry = "feedback.exam.missed" if check.requirement else "feedback.exam.failed"
        report = Report(say(entry), case=check.requirement) if check.status == "wrong" else None
        return replace(check, report=report, error=None)

    def closed(exercise: ExerciseResult) -> ExerciseResult:
        error = exercise.error and CellError("")
        return replace(exercise, error=error, checks=tuple(map(closed_check, exercise.checks)))

    return replace(results, exercises=tuple(map(closed, results.exercises)))


def _stamp(submission: Submission, results: Results, marks: Marks) -> str:
    shown = repr(
        (marks, is_late_by_unknown_time(submission.folder), _is_closed(submission, results))
    )
    return digest_of({}, results.work, results.key, shown, _VERSION, _LAYOUT)


def _ending(page: Path) -> bytes:
    """Where the stamp is. Empty if there is no such page."""
    with contextlib.suppress(OSError), page.open("rb") as file:
        file.seek(-200, os.SEEK_END)
        return file.read()
    return b""


def _render(template: str, language: str, submission: Submission, **values: object) -> str:
    with use_language(language):
        page = templates.get_template(template)
        text = page.render(values, language=language, submission=submission)
    return text.encode(errors="replace").decode()


@functools.cache
def _assets(language: str) -> Markup:
    with use_language(language):
        return assets()

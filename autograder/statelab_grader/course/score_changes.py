"""Finds how a score differs from the last one in its history, and keeps that with its cause.

Comparing, and not logging each write, also catches what nbgrader's own tools or a kill left.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from statelab_grader.course.dates import format_datetime, parse_datetime
from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.course.history import Entry, SeenScore, add_entry, last_score, now
from statelab_grader.course.scores import format_points
from statelab_grader.grading.results import Results
from statelab_grader.locale import say


def notice_changes(
    course: Course,
    gradebook: Gradebook,
    submission: Submission,
    marks: Marks | None,
    *,
    is_regraded: bool = False,
    is_known_time: bool = False,
) -> list[Entry]:
    """Keep what was done to `marks` behind statelab's back. Call this before changing them."""
    if marks is None or set(marks.scores.values()) == {None}:
        return []
    old, found = last_score(course, submission), _seen_score(gradebook, marks)
    if old is None:
        return _add(course, submission, None, found, [say("history.cause.found")], is_noticed=True)
    new = replace(old, manual=found.manual, extra_credit=found.extra_credit)
    if not is_regraded:  # else a difference is half of a regrade that was killed
        kept = {cell: found.automatic.get(cell, score) for cell, score in old.automatic.items()}
        new = replace(new, automatic=kept)
    if new == old:
        return []
    if (found.policy, found.seconds_late) == (old.policy, old.seconds_late):
        penalty = gradebook.penalty(submission.student, new.earned, new.seconds_late)
        new = replace(new, penalty=penalty or 0.0)
    causes = [say("history.cause.edited")] if new.automatic != old.automatic else []
    causes += _explain(course, old, new)
    return _add(course, submission, old, new, causes, is_noticed=not is_known_time)


def record_changes(
    course: Course,
    gradebook: Gradebook,
    submission: Submission,
    marks: Marks,
    results: Results | None = None,
    *,
    is_new_work: bool = False,
    has_new_key: bool = False,
) -> list[Entry]:
    """Keep what has just been done to the score, if anything."""
    old, new = last_score(course, submission), _seen_score(gradebook, marks)
    if results:
        new = replace(new, work=results.work, points=_points(results))
    elif old:
        new = replace(new, work=old.work, points=old.points)
    if old is None:
        causes = [say("history.cause.first")]
        if new.seconds_late:
            causes.append(_lateness(new))
        causes += _changes("penalty", {"": 0.0}, {"": new.penalty})
        return _add(course, submission, None, new, causes)

    causes = [say("history.cause.new_work")] if is_new_work else []
    repriced = {cell: new.points[cell] for cell in new.points.keys() & old.points.keys()}
    causes += _changes("points", {cell: old.points[cell] for cell in repriced}, repriced)
    if has_new_key and _verdicts(old) != _verdicts(new):
        causes.append(say("history.cause.checks"))
    if not causes and new.automatic != old.automatic:
        causes.append(say(f"history.cause.{'checks' if has_new_key else 'regraded'}"))
    causes += _explain(course, old, new)
    return _add(course, submission, old, new, causes) if causes else []


def format_score(score: float | None) -> str:
    return say("history.no_score") if score is None else format_points(score)


def format_duration(seconds: float) -> str:
    """Rounded up to the minute, as the feedback page has it."""
    hours, minutes = divmod(int(-(-seconds // 60)), 60)
    parts = {"days": hours // 24, "hours": hours % 24, "minutes": minutes}
    return " ".join(say(f"history.{unit}", count=count) for unit, count in parts.items() if count)


def _seen_score(gradebook: Gradebook, marks: Marks) -> SeenScore:
    return SeenScore(
        automatic=dict(marks.automatic),
        manual={cell: marks.scores[cell] for cell in marks.adjusted},
        extra_credit=dict(marks.extra_credit),
        seconds_late=marks.seconds_late,
        penalty=marks.penalty,
        handed_in=f"{marks.handed_in.isoformat()}Z" if marks.handed_in else "",
        due=f"{marks.due.isoformat()}Z" if marks.due else "",
        extension=marks.extension.total_seconds(),
        policy=gradebook.late_policy,
    )


def _points(results: Results) -> dict[str, float]:
    points = {check.cell: check.points for check in results.checks}
    return points | {e.cell: e.manual_points for e in results.exercises if e.manual_points}


def _verdicts(score: SeenScore) -> dict[str, bool]:
    return {cell: bool(points) for cell, points in score.automatic.items()}


def _explain(course: Course, old: SeenScore, new: SeenScore) -> Iterator[str]:
    """A sentence for each part that differs."""
    yield from _changes("automatic", old.automatic, new.automatic)
    yield from _changes("manual", old.manual, new.manual)
    yield from _changes("extra_credit", old.extra_credit, new.extra_credit)
    if new.seconds_late != old.seconds_late:
        for name, before, after in (
            ("handed_in", old.handed_in, new.handed_in),
            ("due", old.due, new.due),
        ):
            if after and after != before:
                time = format_datetime(parse_datetime(after, None), course.term.zone)
                yield say(f"history.cause.{name}", time=time)
            elif after != before:
                yield say(f"history.cause.no_{name}")
        if new.extension != old.extension:
            entry = "extension" if new.extension else "no_extension"
            yield say(f"history.cause.{entry}", time=format_duration(new.extension))
        yield _lateness(new)
    if new.penalty != old.penalty:
        policy = new.policy or say("history.no_score")
        if new.policy != old.policy:
            yield say("history.cause.policy", policy=policy)
        elif (new.earned, new.seconds_late) == (old.earned, old.seconds_late):
            # The cause is older than the history, or is in a plugin of the instructor's own.
            yield f"{_lateness(new)} {say('history.cause.stale_penalty', policy=policy)}"
    yield from _changes("penalty", {"": old.penalty}, {"": new.penalty})


def _lateness(score: SeenScore) -> str:
    entry = "late" if score.seconds_late else "on_time"
    return say(f"history.cause.{entry}", time=format_duration(score.seconds_late))


def _changes(
    part: str, old: Mapping[str, float | None], new: Mapping[str, float | None]
) -> list[str]:
    cells = sorted(cell for cell in {*old, *new} if old.get(cell) != new.get(cell))
    changes = ", ".join(
        f"{cell} {format_score(old.get(cell))} → {format_score(new.get(cell))}".strip()
        for cell in cells
    )
    return [say(f"history.cause.{part}", changes=changes)] if cells else []


def _add(
    course: Course,
    submission: Submission,
    old: SeenScore | None,
    new: SeenScore,
    causes: Sequence[str],
    *,
    is_noticed: bool = False,
) -> list[Entry]:
    before = old.total if old else None
    text = " ".join(causes)
    entry = Entry(now(), submission.assignment, text, submission.notebook, before, new, is_noticed)
    add_entry(course, submission.student, entry)
    return [entry]

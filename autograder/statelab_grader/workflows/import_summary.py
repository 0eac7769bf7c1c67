"""What `statelab import` says when it is done, and what `roster` says of the times it applied."""

from collections import Counter
from collections.abc import Iterable, Mapping

from statelab_grader.locale import say
from statelab_grader.workflows.import_times import TimeChanges
from statelab_grader.workflows.import_work import ImportResult
from statelab_grader.workflows.summaries import Lines, listing


def import_summary(done: ImportResult, assignment: str, *, has_download: bool = True) -> Lines:
    def labels(students: Iterable[str]) -> list[str]:
        return [done.students.labels([student]) for student in students]

    def with_change(change: str) -> list[str]:
        return labels(student for student, each in done.changes.items() if each == change)

    if has_download:
        counts = Counter(done.changes.values())
        values = {change: counts[change] for change in ("new", "replaced")}
        same = len(done.changes) - sum(values.values())
        yield say("importing.done.done", assignment=assignment, same=same, **values)
    if done.times.timed or not has_download:
        yield say("importing.done.timed", count=len(done.times.timed))
    if done.encoding_notice:
        yield from ("", *"\n".join(done.encoding_notice).splitlines())
    yield from listing("importing.done.replaced", with_change("replaced"))
    yield from listing("importing.done.replaced_edits", labels(done.replaced_edits), show_all=True)
    for change in ("edited", "older", "empty"):
        yield from listing(f"importing.done.{change}", with_change(change), change == "empty")
    yield from listing("importing.done.superseded", done.superseded)
    yield from listing("importing.done.left_out", _pairs(done.left_out))
    others = dict(zip(labels(done.other_lesson), done.other_lesson.values(), strict=True))
    yield from listing("importing.done.other_lesson", _pairs(others), show_all=True)
    for group in ("by_name", "excluded", "missing", "stale", "unused_times", "untimed", "late"):
        if has_download or group != "missing":
            students = labels(getattr(done, group))
            yield from listing(f"importing.done.{group}", students, show_all=group == "late")
    yield from _time_problems(done.times)
    if done.remarks:
        yield from ("", *done.remarks)
    yield from listing("importing.done.unmatched", _pairs(done.unmatched), show_all=True)
    if done.changes or done.times.timed:
        yield from ("", say("importing.done.next", assignment=assignment))


def listed_times_summary(changes: Mapping[str, TimeChanges]) -> Lines:
    for assignment, times in sorted(changes.items()):
        if times.timed:
            yield ""
            yield say("importing.times.set", assignment=assignment, count=len(times.timed))
        yield from _time_problems(times, f" ({assignment})")


def _time_problems(times: TimeChanges, suffix: str = "") -> Lines:
    others = {f"{student}{suffix}": text for student, text in times.other_work.items()}
    yield from listing("importing.times.other_work", _pairs(others), show_all=True)
    # The cause is nearly always the same for everyone, and one example shows it.
    for student, cause in sorted(times.unreadable.items())[:1]:
        values = {"count": len(times.unreadable), "student": f"{student}{suffix}", "cause": cause}
        yield from ("", say("importing.times.unreadable", **values))


def _pairs(values: Mapping[str, str]) -> list[str]:
    return [f"{name}: {value}" for name, value in sorted(values.items())]

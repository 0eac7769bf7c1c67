"""What `statelab import` says when it is done."""

from collections import Counter
from collections.abc import Iterable

from statelab_grader.locale import say
from statelab_grader.workflows.import_work import ImportResult
from statelab_grader.workflows.summaries import Lines, listing


def import_summary(done: ImportResult, assignment: str) -> Lines:
    def labels(students: Iterable[str]) -> list[str]:
        return [done.students.labels([student]) for student in students]

    counts = Counter(done.changes.values())
    values = {change: counts[change] for change in ("new", "replaced", "same")}
    yield say("importing.done.done", assignment=assignment, **values)
    if done.timed:
        yield say("importing.done.timed", count=len(done.timed))
    for change in ("replaced", "older"):
        students = (student for student, each in done.changes.items() if each == change)
        yield from listing(f"importing.done.{change}", labels(students))
    yield from listing("importing.done.superseded", done.superseded)
    for group in ("by_name", "missing", "stale", "untimed", "late"):
        yield from listing(f"importing.done.{group}", labels(getattr(done, group)), group == "late")
    problems = [f"{file}: {doubt}" for file, doubt in sorted(done.unmatched.items())]
    yield from listing("importing.done.unmatched", problems, show_all=True)
    if done.changes:
        yield from ("", say("importing.done.next", assignment=assignment))

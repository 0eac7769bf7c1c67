"""What `roster`, `import` and `export` say when they are done."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from statelab_grader.course.scores import format_points
from statelab_grader.grading.results import printable
from statelab_grader.locale import say
from statelab_grader.workflows.export import Export
from statelab_grader.workflows.import_work import ImportResult
from statelab_grader.workflows.roster import RosterResult

Lines = Iterator[str]

_MAX_LISTED = 15


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def roster_summary(done: RosterResult) -> Lines:
    counts = {name: len(getattr(done, name)) for name in ("added", "updated", "unchanged")}
    yield say(f"lms.roster.{done.kind}", **counts)
    if done.added:
        entry = "lms.roster.id_column" if done.id_heading else "lms.roster.id_from_email"
        yield say(entry, heading=done.id_heading, example=done.added[0].label)
    kept = [say("lms.roster.kept_id", id=old, other=new) for old, new in done.kept_ids.items()]
    yield from _listing("roster.kept_ids", kept)
    yield from _listing("roster.absent", [student.label for student in done.absent])


def import_summary(done: ImportResult, assignment: str) -> Lines:
    def labels(students: Iterable[str]) -> list[str]:
        return [done.students.labels([student]) for student in students]

    counts = Counter(done.changes.values())
    values = {change: counts[change] for change in ("new", "replaced", "same")}
    yield say("lms.intake.done", assignment=assignment, **values)
    if done.timed:
        yield say("lms.intake.timed", count=len(done.timed))
    for change in ("replaced", "older"):
        students = (student for student, each in done.changes.items() if each == change)
        yield from _listing(f"intake.{change}", labels(students))
    yield from _listing("intake.superseded", done.superseded)
    for group in ("by_name", "missing", "stale", "untimed", "late"):
        yield from _listing(f"intake.{group}", labels(getattr(done, group)), group == "late")
    problems = [f"{file}: {doubt}" for file, doubt in sorted(done.unmatched.items())]
    yield from _listing("intake.unmatched", problems, show_all=True)
    if done.changes:
        yield from ("", say("lms.intake.next", assignment=assignment))


def export_summary(done: Export, path: Path) -> Lines:
    sheet = done.sheet
    for assignment in sheet.assignments:
        scores = [sheet.scores[assignment.name, student.id] for student in sheet.students]
        states = Counter(score.state for score in scores)
        late = sum(score.is_late for score in scores)
        yield say("lms.export.scores", name=assignment.name, count=states["graded"], late=late)
        counts: dict[str, int] = {
            **{state: count for state, count in states.items() if state != "graded"},
            "untimed": sum(score.is_late_by_unknown_time for score in scores),
            "flagged": sum(score.state == "graded" and bool(score.attention) for score in scores),
            "unreturned": done.unreturned[assignment.name],
        }
        for entry, count in counts.items():
            if count:
                yield f"  {say(f'lms.export.{entry}', count=count)}"
        if (worth := done.file.worth.get(assignment.name, assignment.points)) != assignment.points:
            ours, theirs = format_points(assignment.points), format_points(worth)
            yield f"  {say('lms.export.scaled', ours=ours, theirs=theirs)}"
        if heading := done.file.columns.get(assignment.name):
            entry = "unknown_column" if heading == assignment.name else "column"
            yield f"  {say(f'lms.export.{entry}', heading=heading)}"
    yield from _listing(f"export.unnumbered_{done.file.layout}", done.file.unnumbered)
    yield from ("", say(f"lms.export.grades.{done.file.layout}", path=path))
    for feedback in done.zips:
        yield say(f"lms.export.feedback.{done.file.layout}", path=feedback)


def _listing(entry: str, items: Sequence[str], show_all: bool = False) -> Lines:
    if not items:
        return
    yield from ("", say(f"lms.{entry}", count=len(items)))
    shown = items if show_all else items[:_MAX_LISTED]
    yield from (f"  {item}" for item in shown)
    if len(shown) < len(items):
        yield f"  {say('lms.more', count=len(items) - len(shown))}"

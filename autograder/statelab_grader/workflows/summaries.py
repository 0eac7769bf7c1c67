"""The lines that a command closes with."""

from collections.abc import Iterable, Iterator, Sequence

from statelab_grader.course.folder import Submission
from statelab_grader.course.history import Entry
from statelab_grader.course.scores import format_points
from statelab_grader.grading.results import printable
from statelab_grader.locale import say

Lines = Iterator[str]

_MAX_LISTED = 15


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def listing(entry: str, items: Sequence[str], show_all: bool = False) -> Lines:
    if not items:
        return
    yield from ("", say(entry, count=len(items)))
    shown = items if show_all else items[:_MAX_LISTED]
    yield from (f"  {item}" for item in shown)
    if len(shown) < len(items):
        yield f"  {say('lms.more', count=len(items) - len(shown))}"


def label(assignment: str, notebook: str) -> str:
    return assignment if notebook in ("", assignment) else f"{assignment}/{notebook}"


def score_changes(submission: Submission, entries: Iterable[Entry]) -> list[str]:
    """A line for each entry of a history that changed the total."""
    about = label(submission.assignment, submission.notebook)
    return [
        say(
            "summary.change",
            assignment=about,
            student=submission.student,
            old=format_points(entry.before),
            new=format_points(entry.score.total),
            cause=entry.text,
        )
        for entry in entries
        if entry.score and entry.before is not None and entry.before != entry.score.total
    ]


def subject(change: str) -> str:
    """To sort by, so that the changes to one score stay in the order in which they were made."""
    return change.partition(": ")[0]

"""The lines that a command closes with."""

from collections.abc import Iterable, Iterator, Sequence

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

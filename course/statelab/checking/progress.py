"""How far a learner is with a lesson, going by its checks."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from IPython.core.getipython import get_ipython
from IPython.display import display
from rich.console import Console
from rich.table import Table
from rich.text import Text

from statelab.checking import session
from statelab.checking.outcome import Outcome
from statelab.checking.session import CheckEntry
from statelab.checking.wording import MARKS
from statelab.locale import say
from statelab.rendering import render

_COLOURS = {"right": "green", "wrong": "red", "untried": "dim"}


@dataclass(frozen=True)
class ProgressRow:
    check: CheckEntry
    status: str
    label: str
    points: str


def progress() -> None:
    """Show what each of the lesson's checks came to when it last ran."""
    checks, outcomes = list(session.current.checks.values()), session.current.outcomes
    if session.current.quiet:
        return
    if get_ipython() is None:
        Console().print(as_table(checks, outcomes))
        return
    rows = _rows(checks, outcomes, session.current.changed_checks())
    lines = [f"{row.label} · {row.check.title}" for row in rows]
    is_done = bool(rows) and all(row.status == "right" for row in rows if row.check.points)
    html = render("progress.html", rows=rows, summary=_summary(rows), done=is_done)
    display({"text/html": html, "text/plain": "\n".join([_summary(rows), *lines])}, raw=True)


def as_table(checks: Iterable[CheckEntry], outcomes: Mapping[str, Outcome]) -> Table:
    rows = _rows(checks, outcomes)
    columns = (say(f"checks.progress.{name}") for name in ("exercise", "result", "points"))
    table = Table(*columns, caption=Text(_summary(rows)), caption_justify="left", caption_style="")
    for row in rows:
        title = Text(row.check.title.replace("`", ""))
        table.add_row(title, Text(row.label, _COLOURS[row.status]), row.points)
    return table


def _rows(
    checks: Iterable[CheckEntry], outcomes: Mapping[str, Outcome], changed: Collection[str] = ()
) -> list[ProgressRow]:
    rows = []
    for check in checks:
        outcome = outcomes.get(check.id)
        status = outcome.status if outcome else "untried"
        label = say(f"checks.status.{status}" if outcome else "checks.progress.not-run")
        if status == "right" and check.id in changed:
            status, label = "untried", say("checks.progress.changed")
        points = f"{check.points if status == 'right' else 0:g} / {check.points:g}"
        if check.kind == "predict":
            points = say("checks.progress.practice")
        rows.append(ProgressRow(check, status, f"{MARKS[status]} {label}", points))
    return rows


def _summary(rows: list[ProgressRow]) -> str:
    if not rows:
        return say("checks.progress.no-lesson")
    graded = [row for row in rows if row.check.points]
    passed = [row for row in graded if row.status == "right"]
    return say(
        "checks.progress.summary",
        passed=len(passed),
        total=len(graded),
        earned=f"{sum(row.check.points for row in passed):g}",
        points=f"{sum(row.check.points for row in graded):g}",
    )

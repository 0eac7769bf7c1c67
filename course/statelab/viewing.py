"""`timeline`, as a notebook calls it."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from statelab.errors import StatelabError
from statelab.locale import say, user_error
from statelab.run import Run
from statelab.viewer.still import every_step
from statelab.viewer.story import (
    Story,
    chapter_of,
    count_steps,
    diagnosed_chapter,
    resolve_step,
    shareable,
)
from statelab.viewer.text import account

if TYPE_CHECKING:
    from statelab.viewer.live import Timeline


@dataclass
class HiddenTimeline:
    """Stands in for the widget where nobody could see it, at no cost."""

    step: int = 0
    _groups: Sequence[list[Run]] = field(default=(), repr=False, compare=False)
    _findings: bool = field(default=True, repr=False, compare=False)

    def __str__(self) -> str:
        return "\n\n".join(account(story) for story in self._stories())

    def _stories(self) -> list[Story]:
        return [shareable(_story(runs, self._findings)) for runs in self._groups]

    def _ipython_display_(self) -> None:
        pass


class TableTimeline(HiddenTimeline):
    """Stands in for the widget in a notebook that lacks anywidget, as after a light install."""

    def _show(self) -> None:
        from IPython.display import HTML, display

        display(HTML("".join(every_step(story, self.step or None) for story in self._stories())))


def timeline(
    run: Run | Sequence[Run],
    other: Run | Sequence[Run] | None = None,
    *,
    step: int | None = None,
    findings: bool = True,
) -> Timeline | HiddenTimeline:
    """Show a run step by step: what each node wrote, the reducer, and the state before and after.

    `timeline(run, other)` compares two runs, unless `other` resumes `run`: then they are one
    story, as are the runs of `timeline([first, second, third])`. It opens at `step`, or else
    where something went wrong. `findings=False` leaves the diagnosis to you.
    """
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        return HiddenTimeline()
    if isinstance(other, int):
        raise user_error("timeline.refusal.number", step=other)
    groups = [_runs(run)] if other is None else [_runs(run), _runs(other)]
    if len(groups) == 2 and _resumes(groups[1][0], groups[0][-1]):
        groups = [groups[0] + groups[1]]
    if step is not None:
        step = resolve_step(step, count_steps(*(_story(runs, findings=False) for runs in groups)))
    if _is_shell_without_frontend():
        return HiddenTimeline(step or 0, groups, findings)
    if find_spec("anywidget") is None:
        table = TableTimeline(step or 0, groups, findings)
        if _shell() is not None:
            table._show()
        return table

    from statelab.viewer.live import Timeline  # ipywidgets is slow to import

    widget = Timeline([_story(runs, findings) for runs in groups], step)
    widget._ipython_display_()
    return widget


def _runs(given: object) -> list[Run]:
    runs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not runs:
        raise user_error("timeline.refusal.empty")
    for run in runs:
        if not isinstance(run, Run):
            raise StatelabError(_why_no_run(run))
    return runs


def _why_no_run(given: object) -> str:
    if isinstance(given, dict):
        return say("timeline.refusal.state")
    if inspect.isawaitable(given):
        return say("timeline.refusal.awaitable")
    if hasattr(given, "nodes"):
        return say("timeline.refusal.graph")
    return say("timeline.refusal.other", type=type(given).__name__)


def _resumes(later: Run, earlier: Run) -> bool:
    first, second = earlier._recording, later._recording
    # Two runs that both finished after one pause are alternatives, to be compared.
    alternatives = first.resumed and first.ending == "done"
    return second.resumed and second.thread == first.thread and not alternatives


def _story(runs: list[Run], findings: bool) -> Story:
    chapter = diagnosed_chapter if findings else chapter_of
    return tuple(chapter(run._recording) for run in runs)


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _is_shell_without_frontend() -> bool:
    shell = _shell()
    return shell is not None and getattr(shell, "kernel", None) is None

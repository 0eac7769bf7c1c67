"""The lesson that this kernel is working on, and what its checks have come to so far."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from statelab.checking import history
from statelab.checking.memory import Memory
from statelab.checking.outcome import Outcome, Status
from statelab.checking.sharing import share
from statelab.diagnosis.finding import TAUGHT_IN
from statelab.editions import listed_checks
from statelab.locale import say, set_language
from statelab.outline import CheckEntry
from statelab.recording.model import Recording
from statelab.rendering import render
from statelab.tracking.basis import Basis, basis_of
from statelab.tracking.log import Verdict
from statelab.versions import untested_notice

LESSON_MIME_TYPE = "application/vnd.statelab.lesson+json"

_DOUBTFUL_REASONS = {"stale", "error:NameError"}  # a cell that was not run gives these too


@dataclass
class Session:
    lesson: str | None = None
    is_exam: bool = False
    checks: dict[str, CheckEntry] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)  # the latest of each check
    memory: Memory = field(default_factory=Memory)
    recordings: list[Recording] = field(default_factory=list)  # of the latest check
    watchers: list[tuple[Callable[[Outcome], None], bool]] = field(default_factory=list)

    @property
    def quiet(self) -> bool:
        return any(quiet for _, quiet in self.watchers)

    def record(self, outcome: Outcome) -> None:
        self.statuses[outcome.check] = outcome.status
        for callback, _ in self.watchers:
            callback(outcome)

    def remember(self, outcome: Outcome) -> Verdict:
        """Keep it, with the code that earned it."""
        shell, check = get_ipython(), self.checks.get(outcome.check)
        cells = [cell.typed for cell in history.executed_cells(shell)] if shell else []
        basis = basis_of(cells, check.names if check else ()) if cells else Basis("", "")
        reasons = outcome.report.reasons if outcome.report else ()
        is_sure = _DOUBTFUL_REASONS.isdisjoint(reasons)
        findings = tuple(reason for reason in reasons if reason in TAUGHT_IN)
        verdict = Verdict(outcome.check, outcome.status, basis, time.time(), is_sure, findings)
        self.memory.add(verdict)
        if self.lesson and self.memory.folder and check and check.kind != "predict":
            share(self.lesson, outcome)
        return verdict


current = Session()


def begin(
    lesson: str,
    *,
    language: str = "en",
    checks: Iterable[Mapping[str, Any]] = (),
    points: Mapping[str, float] | None = None,
    exam: bool = False,
) -> None:
    """Start a lesson. A notebook's first cell does this; running it again keeps the progress.

    The course's own lessons need no `checks`. `points` are those that a class gives them.
    In an `exam`, a failed check says what differs, and not why.
    """
    set_language(language)
    listed = list(checks) or listed_checks(lesson, language, points or {})
    current.checks = {check.id: check for check in map(CheckEntry.from_entry, listed)}
    shell = get_ipython()
    if lesson != current.lesson:
        is_studying = hasattr(shell, "kernel") and not (current.quiet or is_under_nbgrader())
        current.statuses.clear()
        current.memory = Memory(lesson, Path.cwd() if is_studying else None)
    current.lesson, current.is_exam = lesson, exam
    if shell is None:
        return
    shell.events.register("post_run_cell", history.note_details)
    if not current.quiet:
        entries = [asdict(check) for check in current.checks.values()]
        data = {"lesson": lesson, "language": language, "checks": entries}
        notice = untested_notice() if listed else say("checks.unknown-lesson", lesson=lesson)
        html, text = render("ready.html", notice=notice), notice or say("checks.ready")
        display({LESSON_MIME_TYPE: data, "text/html": html, "text/plain": text}, raw=True)


def is_under_nbgrader() -> bool:
    return bool(os.environ.get("NBGRADER_EXECUTION"))


@contextmanager
def watching(callback: Callable[[Outcome], None], quiet: bool = False) -> Iterator[None]:
    """Hand each check's outcome to `callback`. If `quiet`, the checks display and keep nothing."""
    current.watchers.append((callback, quiet))
    try:
        yield
    finally:
        current.watchers.remove((callback, quiet))

"""The lesson that this kernel is working on, and what its checks have come to so far."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from statelab.checking import history
from statelab.checking.attempts import fingerprint, latest_answer
from statelab.checking.outcome import Outcome
from statelab.locale import say, set_language
from statelab.rendering import render
from statelab.versions import untested_notice

LESSON_MIME_TYPE = "application/vnd.statelab.lesson+json"


@dataclass(frozen=True)
class CheckEntry:
    """One check cell of a lesson."""

    id: str
    title: str
    kind: str = "build"
    points: float = 0
    starter: str = ""  # the fingerprint of its exercise's starter
    names: tuple[str, ...] = ()  # those that only its exercise's answer cell binds

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any]) -> "CheckEntry":
        """Fields that only a newer statelab knows are passed over."""
        known = {f.name: entry[f.name] for f in fields(cls) if f.name in entry}
        return cls(**{**known, "names": tuple(entry.get("names", ()))})


@dataclass
class Session:
    lesson: str | None = None
    checks: dict[str, CheckEntry] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    judged: dict[str, str] = field(default_factory=dict)  # the answer behind each outcome
    watchers: list[tuple[Callable[[Outcome], None], bool]] = field(default_factory=list)

    @property
    def quiet(self) -> bool:
        return any(quiet for _, quiet in self.watchers)

    def record(self, outcome: Outcome) -> None:
        self.outcomes[outcome.check] = outcome
        if self.quiet:
            self.judged.pop(outcome.check, None)
        else:
            self.judged[outcome.check] = self._answer_to(outcome.check)
        for callback, _ in self.watchers:
            callback(outcome)

    def changed_checks(self) -> set[str]:
        """Those whose answer has been edited and run since they last ran."""
        judged = self.judged.keys() & self.outcomes.keys()
        return {name for name in judged if self.judged[name] != self._answer_to(name)}

    def _answer_to(self, check_id: str) -> str:
        shell, check = get_ipython(), self.checks.get(check_id)
        if shell is None or check is None:
            return ""
        answer = latest_answer(history.executed_cells(shell), check.names)
        return fingerprint(answer.source) if answer else ""


current = Session()


def begin(lesson: str, *, language: str = "en", checks: Iterable[Mapping[str, Any]] = ()) -> None:
    """Start a lesson. A notebook's first cell does this; running it again keeps the progress."""
    set_language(language)
    if lesson != current.lesson:
        current.outcomes.clear()
    current.lesson = lesson
    current.checks = {check.id: check for check in map(CheckEntry.from_entry, checks)}
    if (shell := get_ipython()) is None:
        return
    shell.events.register("post_run_cell", history.note_details)
    if not current.quiet:
        entries = [asdict(check) for check in current.checks.values()]
        data = {"lesson": lesson, "language": language, "checks": entries}
        notice = untested_notice()
        html, text = render("ready.html", notice=notice), notice or say("checks.ready")
        display({LESSON_MIME_TYPE: data, "text/html": html, "text/plain": text}, raw=True)


@contextmanager
def watching(callback: Callable[[Outcome], None], quiet: bool = False) -> Iterator[None]:
    """Hand each check's outcome to `callback`. If `quiet`, the checks display nothing."""
    current.watchers.append((callback, quiet))
    try:
        yield
    finally:
        current.watchers.remove((callback, quiet))

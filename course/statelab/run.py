"""`trace`, and the Run that it returns."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig

from statelab.coroutines import run_coroutine
from statelab.diagnosis import diagnose
from statelab.diagnosis.finding import Finding
from statelab.diagnosis.why import Why, why
from statelab.errors import StatelabError
from statelab.locale import say, user_error
from statelab.recording import failures, internals, storage
from statelab.recording.model import START, Recording, Snapshot, State, Step
from statelab.recording.recorder import GraphLog, recording_graphs
from statelab.recording.secrets import Stored, without_secrets
from statelab.recording.self_test import require_recorder
from statelab.recording.shapes import require_graph, shape_of
from statelab.recording.snapshots import freeze, show, thaw
from statelab.viewer.page import page
from statelab.viewer.story import diagnosed_chapter
from statelab.viewer.text import account

CHECK_RECURSION_LIMIT = 25  # so that an endless graph fails at once

Names = Collection[str]


@dataclass
class RunningCheck:
    recordings: list[Recording] = field(default_factory=list)
    has_met_expectation: bool = False  # a check that met none proves nothing


running_check: ContextVar[RunningCheck | None] = ContextVar("running_check", default=None)


class NotARun(StatelabError, TypeError):
    """Something else was given where a run is needed."""


class RecordedError(Exception):
    """Stands in for the error of a run that was loaded from a file, under that error's name."""


@dataclass(frozen=True)
class Superstep:
    """The part of a recorded step that is public."""

    number: int
    nodes: tuple[str, ...]
    _run: "Run" = field(repr=False, compare=False)

    @property
    def writes(self) -> list[tuple[str, dict[str, Any]]]:
        """Each node with the update that the graph took from it, in the order of merging."""
        step, before, _ = self._run._replayed[self.number]
        return [(t.node, {w.key: thaw(w.whole(before)) for w in t.writes}) for t in step.tasks]

    @property
    def state(self) -> dict[str, Any]:
        """Every key's value after this step."""
        return {key: thaw(value) for key, value in self._run._replayed[self.number][2].items()}


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One execution of a graph. Get one from `trace`, `record`, `read_thread` or `Run.load`."""

    state: Any
    """What `invoke` returned, or None if it raised."""
    error: Exception | None
    """What `invoke` raised, or None."""
    _recording: Recording
    _output: Any = None  # a snapshot of `state`, as it was when the run ended
    _values: dict[str, Any] | None = None  # the state itself, where `state` has another form

    @property
    def steps(self) -> tuple[Superstep, ...]:
        """The supersteps. Step 0 takes the input."""
        return tuple(Superstep(step.number, step.nodes, self) for step in self._recording.steps)

    @cached_property
    def _replayed(self) -> list[tuple[Step, State, State]]:
        return list(self._recording.replay())

    @property
    def status(self) -> str:
        """How it ended: "done", "paused", "failed", or "stopped" if it is unfinished."""
        return "failed" if self._recording.error else self._recording.ending

    @property
    def visited(self) -> list[str]:
        """The nodes that ran, in order."""
        return [
            task.node
            for step in self._recording.steps
            for task in step.tasks
            if task.node != START and not task.carried and (task.attempts or step.merged)
        ]

    @property
    def findings(self) -> list[Finding]:
        """The mistakes that this run shows. In a check, only those that can fail one."""
        return list(diagnose(self._recording, advice=running_check.get() is None))

    def why(self, key: str) -> Why:
        """How `key` came to have its value: each write and its merge, who read it, and doubts."""
        return why([self._recording], key)

    def to_html(self, *, hide: Names = (), keep: Names | bool = ()) -> str:
        """The timeline as one self-contained page, without secrets."""
        return Runs([self]).to_html(hide=hide, keep=keep)

    def save(self, path: str | PathLike[str], *, hide: Names = (), keep: Names | bool = ()) -> None:
        """Secrets are left out. `hide` names more; `keep` names some to leave in, or is True."""
        Runs([self]).save(path, hide=hide, keep=keep)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Run":
        first, *others = Runs.load(path)
        if others:
            raise user_error("runs.several", path=path, count=len(others) + 1)
        return cls(first.state, first.error, first._recording, first._output)

    def __str__(self) -> str:
        return str(Runs([self]))

    def __repr__(self) -> str:
        return _run_repr(*without_secrets([(self._recording, self._output)])[0])


def _run_repr(recording: Recording, output: Snapshot) -> str:
    if failure := recording.error:
        return f"Run(error={failure.type}({failure.message!r}))"
    return f"Run(state={show(output, 400)})"


class Runs(list[Run]):
    """A list of runs that prints, saves and shows as one story."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Runs(found) if isinstance(index, slice) else found

    def why(self, key: str) -> Why:
        """The key's story through all the runs."""
        return why([recording for recording, _ in self._for_sharing("why", keep=True)], key)

    def to_html(self, *, hide: Names = (), keep: Names | bool = ()) -> str:
        return page(*(recording for recording, _ in self._for_sharing("to_html", hide, keep)))

    def save(self, path: str | PathLike[str], *, hide: Names = (), keep: Names | bool = ()) -> None:
        storage.save(Path(path), self._for_sharing("save", hide, keep))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Runs":
        stored = storage.load(Path(path))
        if any(run.ending == "failed" and run.error is None for run, _ in stored):
            raise user_error("runs.saved-unseen", path=path)  # by an earlier release
        return cls(run_from_data(recording, output) for recording, output in stored)

    def __str__(self) -> str:
        if not self:
            return say("runs.none")
        return account(tuple(diagnosed_chapter(run) for run, _ in self._for_sharing("print")))

    def __repr__(self) -> str:
        """One run may hold what only another shows to be a secret."""
        if not (self and all(isinstance(run, Run) for run in self)):
            return super().__repr__()
        return f"[{', '.join(_run_repr(*run) for run in self._for_sharing('repr'))}]"

    def _for_sharing(
        self, function: str, hide: Names = (), keep: Names | bool = ()
    ) -> list[Stored]:
        runs = [require_run(run, function) for run in tuple(self)]  # `record` may be adding to it
        if not runs:
            raise user_error("runs.none")
        return without_secrets([(run._recording, run._output) for run in runs], hide, keep)


def run_as_data(run: Run) -> tuple[Any, Snapshot]:
    return storage.to_data(run._recording), run._output


def run_from_data(recording: Recording, output: Snapshot) -> Run:
    """A run whose live values and error are gone."""
    error = None
    if failure := recording.error:
        name = failure.type if failure.type.isidentifier() else RecordedError.__name__
        error = type(name, (RecordedError,), {})(failure.message)
    return Run(thaw(output), error, recording, output)


def require_run(run: Any, function: str) -> Run:
    if not isinstance(run, Run):
        raise NotARun(say("runs.not-a-run-object", function=function, type=type(run).__name__))
    return run


def trace(graph: Any, input: Any, config: RunnableConfig | None = None, **options: Any) -> Run:
    """Invoke `graph` once, and record it. An error of the graph's is kept in the run, not raised.

    `options`, such as `context=`, go to `invoke`.
    """
    in_check = running_check.get() is not None
    with _tracing(graph, options) as tracing:
        if in_check and internals.is_async_only(graph):  # a check takes an answer in either style
            tracing.state = run_coroutine(graph.ainvoke(input, _with_limit(config), **options))
        else:
            tracing.state = graph.invoke(input, _with_limit(config), **options)
    return tracing.run


async def atrace(
    graph: Any, input: Any, config: RunnableConfig | None = None, **options: Any
) -> Run:
    """`trace`, through `ainvoke`."""
    with _tracing(graph, options) as tracing:
        tracing.state = await graph.ainvoke(input, _with_limit(config), **options)
    return tracing.run


class _Tracing:
    state: Any = None
    run: Run


@contextmanager
def _tracing(graph: Any, options: dict[str, Any]) -> Iterator[_Tracing]:
    shape = shape_of(require_graph(graph))
    tracing, error = _Tracing(), None
    with recording_graphs() as logs:
        try:
            yield tracing
        except Exception as raised:
            error = raised
    if logs:
        recording = logs[0].recording(error)
    else:  # LangGraph refused the call before it began, as it does without a `thread_id`
        failure = failures.describe(error) if error else None
        recording = Recording(shape, {}, (Step(0, merged=False),), "failed", error=failure)
    require_recorder(recording)
    values = None
    if error is None and isinstance(logs[0], GraphLog) and _is_reshaped(options):
        recording, values = replace(recording, reshaped=True), logs[0].output()
        if interrupts := getattr(tracing.state, "interrupts", None):
            values["__interrupt__"] = list(interrupts)
    if check := running_check.get():
        check.recordings.append(recording)
    tracing.run = Run(tracing.state, error, recording, freeze(tracing.state), values)


def _is_reshaped(options: dict[str, Any]) -> bool:
    """Whether the options make `invoke` return something other than a dict of keys."""
    is_one_key = isinstance(options.get("output_keys"), str)
    is_chunks = options.get("stream_mode") not in (None, "values")
    return is_one_key or is_chunks or options.get("version") not in (None, "v1")


def _with_limit(config: RunnableConfig | None) -> RunnableConfig | None:
    if running_check.get() is None:
        return config
    return {"recursion_limit": CHECK_RECURSION_LIMIT, **(config or {})}

"""What a thread held when a run began: its waiting nodes, and the edits since its last run."""

import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel._loop import AsyncPregelLoop

from statelab.recording import internals
from statelab.recording.checkpoints import Checkpoint, Stops, before_edits
from statelab.recording.model import Alteration, Arrival, Edit
from statelab.recording.round_trips import quiet_loading

_IS_BEHIND = "_addressed_checkpoint_superseded"  # which older loops lack
MAX_EDITS = 5
MAX_REMEMBERED = 1_000


@dataclass(frozen=True)
class _RunNotes:
    """What a checkpoint doesn't say about the run that made it."""

    altered: tuple[Alteration, ...] = ()
    stops: frozenset[tuple[str, str]] = frozenset()  # the breakpoints that it had yet to reach


_run_notes: dict[str, _RunNotes] = {}  # by the checkpoint's id
_lock = threading.Lock()


@dataclass(frozen=True)
class Pause:
    """A task's unanswered `interrupt()`."""

    questions: tuple[Any, ...]
    answers: int  # that its earlier calls already have


class StoredThread:
    """Make one before the loop takes its input, which discards what was waiting."""

    def __init__(self, loop: internals.Loop) -> None:
        self._loop, self._raw = loop, loop.raw
        self._breakpoints = Stops(self._raw.interrupt_before, self._raw.interrupt_after)
        self._is_behind = bool(getattr(self._raw, _IS_BEHIND, False))
        self.pauses: dict[str, Pause] = {}  # by the task's id

    def arrival(
        self, given: Literal["input", "nothing", "command"], goto: tuple[str, ...] = ()
    ) -> Arrival:
        raw = self._raw
        arrival = Arrival(given, goto, stops_after=bool(raw.interrupt_after))
        if not self._loop.had_state:
            return arrival
        head = self._head()
        saved = head.saved
        # An async checkpointer can't be read from here, and no read may fail the user's run.
        can_read = not isinstance(raw, AsyncPregelLoop) or isinstance(
            raw.checkpointer, InMemorySaver
        )
        if can_read and not (hasattr(raw, _IS_BEHIND) or self._loop.is_nested):
            with suppress(Exception), quiet_loading():
                self._is_behind = self._latest(saved).checkpoint["id"] != head.id
        waiting = head.waiting(self._breakpoints, self._is_behind)
        for id in (id for id in waiting if waiting[id].cause == "interrupt"):
            outcome = head.outcome(id)
            self.pauses[id] = Pause(outcome.questions or (), len(outcome.answers))
        earlier = _run_notes.get(head.id, _RunNotes())
        arrival = replace(
            arrival,
            lost_stops=tuple(sorted({node for _, node in earlier.stops - self._stops()})),
            waiting=tuple(waiting.values()),
            strays=tuple(internals.stray_nodes(saved.checkpoint, self._loop.graph)),
            behind="run" if self._is_behind else None,
            altered=earlier.altered,
        )
        if can_read:
            with suppress(Exception), quiet_loading():
                edits = tuple(self._edits(head))[::-1]
                arrival = replace(
                    arrival, edits=edits, waiting=before_edits(arrival.waiting, edits)
                )
                is_a_fork = head.source == "update"
                is_edited = self._is_behind and self._latest(saved).metadata["source"] == "update"
                if is_edited and not is_a_fork:
                    arrival = replace(arrival, behind="edit")
        return arrival

    def next_nodes(self) -> list[str]:
        return [internals.plain(task.name) for task in self._head().tasks.values()]

    def _head(self) -> Checkpoint:
        raw = self._raw
        stored = raw.checkpoint_config, raw.checkpoint, raw.checkpoint_metadata
        saved = CheckpointTuple(*stored, raw.prev_checkpoint_config, raw.checkpoint_pending_writes)
        return Checkpoint(self._loop.graph, saved, raw.channels, raw.managed)

    def remember(self, altered: tuple[Alteration, ...], reached: Collection[str]) -> None:
        """`reached` are the nodes that ran or are waiting."""
        stops = frozenset(stop for stop in self._stops() if stop[1] not in reached)
        if altered or stops:
            with _lock:
                _run_notes[self._raw.checkpoint["id"]] = _RunNotes(altered, stops)
                if len(_run_notes) > MAX_REMEMBERED:
                    del _run_notes[next(iter(_run_notes))]

    def _stops(self) -> set[tuple[str, str]]:
        named = {"before": self._raw.interrupt_before, "after": self._raw.interrupt_after}
        return {
            (when, internals.plain(node))
            for when, nodes in named.items()
            if nodes != "*"
            for node in nodes
        }

    def _latest(self, saved: CheckpointTuple, before: Any = None) -> Any:
        names = ("thread_id", "checkpoint_ns")
        thread = {"configurable": {name: saved.config["configurable"][name] for name in names}}
        return [*self._raw.checkpointer.list(thread, before=before, limit=1)][0]  # noqa: RUF015

    def _edits(self, child: Checkpoint) -> Iterator[Edit]:
        """The latest first."""
        saver = self._raw.checkpointer
        for _ in range(MAX_EDITS):
            if child.source != "update" or not child.saved.parent_config:
                return
            parent = Checkpoint.open(child.graph, saver, saver.get_tuple(child.saved.parent_config))
            is_fork = self._latest(child.saved, child.saved.config).checkpoint["id"] != parent.id
            yield parent.edit_to(child, self._breakpoints, is_fork)
            child = parent

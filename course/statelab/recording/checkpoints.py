"""One stored checkpoint, as a graph sees it: its state, its tasks and their writes.

This knows how LangGraph stores a thread, and only ever reads one.
`tests/recording/test_internals.py` names what it relies on.
"""

import copy
import inspect
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from langgraph._internal._constants import ERROR, INTERRUPT, NULL_TASK_ID, RESUME, TASKS
from langgraph.checkpoint.base import CheckpointTuple, copy_checkpoint
from langgraph.pregel._algo import PregelTaskWrites, apply_writes, prepare_next_tasks
from langgraph.pregel._checkpoint import channels_from_checkpoint

from statelab.recording import internals
from statelab.recording.model import START, Edit, Waiting
from statelab.recording.shapes import shape_of
from statelab.recording.watching import StateWatch

_MARKS = (INTERRUPT, ERROR, RESUME)
# From LangGraph 1.2 on, a key may be stored in parts that only its checkpointer can join.
_READS_SAVER = "saver" in inspect.signature(channels_from_checkpoint).parameters


@dataclass(frozen=True)
class Stops:
    """The breakpoints of a graph, or of one call of it."""

    before: Collection[str]
    after: Collection[str]

    def may_hold(self, node: str) -> bool:
        return bool(self.after) or self.before == "*" or node in self.before


@dataclass(frozen=True)
class Outcome:
    """What is stored of one task, over all its tries."""

    writes: tuple[tuple[str, Any], ...]  # to keys and to edges; empty: it didn't finish
    questions: tuple[Any, ...] | None  # the last that it asked; None: it never paused
    answers: tuple[Any, ...]
    errors: tuple[Any, ...]  # the last one, if any


@dataclass(frozen=True, eq=False)
class Checkpoint:
    graph: internals.Graph
    saved: CheckpointTuple
    channels: Any
    managed: Any

    @classmethod
    def open(cls, graph: internals.Graph, saver: Any, saved: CheckpointTuple) -> "Checkpoint":
        source: dict[str, Any] = {"saver": saver, "config": saved.config} if _READS_SAVER else {}
        return cls(
            graph, saved, *channels_from_checkpoint(graph.channels, saved.checkpoint, **source)
        )

    @property
    def id(self) -> str:
        return self.saved.checkpoint["id"]

    @property
    def source(self) -> str:
        return self.saved.metadata.get("source", "loop")

    @property
    def writes(self) -> Sequence[tuple[str, str, Any]]:
        return self.saved.pending_writes or ()

    def values(self) -> dict[str, Any]:
        names = shape_of(self.graph).key_names
        return {key: self.channels[key].get() for key in names if self.channels[key].is_available()}

    @cached_property
    def tasks(self) -> dict[str, Any]:
        """Those that it leads to, by id, in the order in which their writes are merged."""
        saved, step = self.saved, self.saved.metadata["step"] + 1
        parts = self.graph.nodes, self.channels, self.managed, saved.config
        tasks = prepare_next_tasks(
            saved.checkpoint, [], *parts, step, step + 2, for_execution=False
        )
        return {task.id: task for task in sorted(tasks.values(), key=internals.merge_order)}

    def sent_to(self, task: Any) -> tuple[Any, ...]:
        return (self.channels[TASKS].get()[task.path[1]].arg,) if internals.was_sent(task) else ()

    def outcome(self, task_id: str) -> Outcome:
        written = self._writes_by_task.get(task_id, [])
        marks = {channel: value for channel, value in written if channel in _MARKS}
        asked, answers = marks.get(INTERRUPT), marks.get(RESUME, ())
        if asked is not None:
            asked = tuple(item.value for item in asked) if isinstance(asked, Sequence) else ()
        return Outcome(
            tuple(write for write in written if write[0] not in _MARKS),
            asked,
            (answers,) if task_id == NULL_TASK_ID and RESUME in marks else tuple(answers),
            (marks[ERROR],) if ERROR in marks else (),
        )

    @cached_property
    def _writes_by_task(self) -> dict[str, list[tuple[str, Any]]]:
        by_task: dict[str, list[tuple[str, Any]]] = {}
        for task, channel, value in self.writes:
            by_task.setdefault(task, []).append((channel, value))
        return by_task

    @property
    def command(self) -> Outcome:
        """What the `Command`s that were given as input here brought."""
        return self.outcome(NULL_TASK_ID)

    def after(self, writes: Sequence[tuple[str, Any]]) -> "Checkpoint":
        """A copy in which the writes are merged. This runs the reducers, as `get_state` does."""
        data = copy_checkpoint(self.saved.checkpoint)
        channels = {name: channel.copy() for name, channel in self.channels.items()}
        for name in {name for name, _ in writes if name in channels}:
            channels[name] = copy.deepcopy(channels[name])  # a reducer may change it in place
        given = [PregelTaskWrites((), "", list(writes), [])]
        apply_writes(data, channels, given, _next_version, self.graph.trigger_to_nodes)
        return replace(self, saved=self.saved._replace(checkpoint=data), channels=channels)

    def waiting(self, stops: Stops, is_replayed: bool = False) -> dict[str, Waiting]:
        """The nodes that have yet to run, by the task's id."""
        waiting = {}
        for id, task in self.tasks.items():
            node, outcome = internals.plain(task.name), self.outcome(id)
            if node == START or (outcome.writes and not (is_replayed or outcome.errors)):
                continue
            if outcome.errors or outcome.questions is not None:
                waiting[id] = Waiting(node, "error" if outcome.errors else "interrupt")
            else:
                waiting[id] = Waiting(node, "breakpoint" if stops.may_hold(node) else "unknown")
        return waiting

    def edit_to(self, child: "Checkpoint", stops: Stops, is_fork: bool) -> Edit:
        """The `update_state` that made `child` of this one."""
        tasks = {id: internals.plain(t.name) for id, t in self.tasks.items() if t.name != START}
        # What is stored on a checkpoint that the thread had moved past is its first child's.
        stored = () if is_fork else self.writes
        author = _author(stored, tasks)
        state, keys = StateWatch(self.values()), shape_of(self.graph).key_names
        before = state.recorded
        writes = tuple(
            state.write(key, value) for task, key, value in stored if task == author and key in keys
        )
        changes = state.advance(child.values(), keys)
        touched = {write.key for write in writes} | {change.key for change in changes}
        others = [write for write in stored if write[0] != author or write[1] == INTERRUPT]
        unedited = replace(self, saved=self.saved._replace(pending_writes=others))
        return Edit(
            {key: value for key, value in before.items() if key in touched},
            writes,
            changes,
            tuple(unedited.waiting(stops).values()),
            tasks.get(author or ""),
        )


def _next_version(current: Any, _channel: None) -> Any:
    return f"{current}+" if isinstance(current, str) else (current or 0) + 1


def _author(stored: Sequence[tuple[str, str, Any]], tasks: dict[str, str]) -> str | None:
    """The id under which an edit's writes are stored: a new one, or that of the waiting node."""
    writers = {task for task, channel, _ in stored if channel not in _MARKS}
    stopped = {task for task, channel, _ in stored if channel in (INTERRUPT, ERROR)}
    candidates = writers - set(tasks) - {NULL_TASK_ID} or writers & (stopped or set(tasks))
    return candidates.pop() if len(candidates) == 1 else None


def before_edits(waiting: Collection[Waiting], edits: Sequence[Edit]) -> tuple[Waiting, ...]:
    """An edit's checkpoint no longer says what had stopped a node, but its parent does."""
    earlier = {one.node: one for edit in edits[:1] for one in edit.waiting}
    return tuple(earlier.get(one.node, one) for one in waiting)

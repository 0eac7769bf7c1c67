"""Turns a thread's checkpoints into a recording for each invocation. It runs no node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langgraph._internal._constants import INTERRUPT
from langgraph.checkpoint.base import CheckpointTuple

from statelab.locale import user_error
from statelab.recording import failures, internals
from statelab.recording.checkpoints import Checkpoint, Stops, before_edits
from statelab.recording.model import (
    START,
    Arrival,
    Edit,
    Ending,
    Recording,
    Snapshot,
    Step,
    Task,
    Waiting,
)
from statelab.recording.shapes import shape_of
from statelab.recording.snapshots import freeze
from statelab.recording.stored_steps import Tries, tries_of
from statelab.recording.stored_thread import ThreadReader, parent_id, unknown_names
from statelab.recording.watching import StateWatch


def stored_runs(graph: internals.Graph, reader: ThreadReader) -> list[Recording]:
    if names := unknown_names(graph, reader.outermost):
        listed = ", ".join(f"`{name}`" for name in names[:10])
        raise user_error("runs.thread.other-graph", thread=reader.thread, names=listed)
    return _RunBuilder(graph, reader, reader.outermost).recordings()


@dataclass
class _Draft:
    recording: Recording
    steps: list[Step] = field(default_factory=list)
    ending: Ending = "done"
    waiting: tuple[str, ...] = ()

    def add(self, step: Step) -> None:
        self.steps.append(replace(step, number=len(self.steps)))

    def finished(self) -> Recording:
        steps = tuple(self.steps) or (Step(0, merged=False),)
        errors = [steps[-1].error, *(task.error for task in steps[-1].tasks)]
        # The nodes beside one that fails are cancelled, and that is stored as their error.
        real = (error for error in errors if error and error.type != "CancelledError")
        error = next(real, None) if self.ending == "failed" else None
        ending = "stopped" if self.ending == "failed" and error is None else self.ending
        waiting = () if ending == "failed" else tuple(dict.fromkeys(self.waiting))
        return replace(self.recording, steps=steps, ending=ending, error=error, waiting=waiting)


class _RunBuilder:
    """Goes through one graph's checkpoints in the order in which they were made."""

    def __init__(
        self,
        graph: internals.Graph,
        reader: ThreadReader,
        saved: Sequence[CheckpointTuple],
        last_answer: tuple[Any, ...] = (),  # of a subgraph, which is stored with its parent
    ) -> None:
        asking = [
            s for s in saved if any(write[1] == INTERRUPT for write in s.pending_writes or ())
        ]
        self._last_answers = {one.checkpoint["id"]: last_answer for one in asking[-1:]}
        self._graph, self._reader, self._saved = graph, reader, saved
        self._shape = shape_of(graph)
        self._keys = self._shape.key_names
        self._stops = Stops(graph.interrupt_before_nodes, graph.interrupt_after_nodes)
        self._state = StateWatch({})
        self._drafts: list[_Draft] = []
        # By a checkpoint's id:
        self._points: dict[str, Checkpoint] = {}
        self._made_by: dict[str, _Draft] = {}
        self._edits: dict[str, tuple[Edit, ...]] = {}  # those that led to it
        self._has_child: set[str] = set()
        self._stepped: set[str] = set()  # its stored writes are those of an earlier child
        self._forked: set[str] = set()  # it is on a new branch, and no run has begun there yet

    def recordings(self) -> list[Recording]:
        for saved in self._saved:
            point = Checkpoint.open(self._graph, self._reader.saver, saved)
            parent = self._points.get(parent_id(saved) or "")
            self._points[point.id] = point
            is_fork = parent is not None and self._would_fork(parent)
            if point.source == "loop":
                self._step(parent, point, is_fork)
            elif point.source == "input":
                self._input(parent, point, is_fork)
            else:
                self._edit(parent, point, is_fork)
            if parent:
                self._has_child.add(parent.id)
        for point in self._points.values():
            if point.id not in self._has_child:
                self._end(point, is_last=True)
        return [draft.finished() for draft in self._drafts]

    def _would_fork(self, parent: Checkpoint) -> bool:
        return parent.id in self._has_child or parent.id in self._forked

    def _input(self, parent: Checkpoint | None, point: Checkpoint, is_fork: bool) -> None:
        arrival = Arrival("input")
        if parent:
            self._end(parent)
            arrival = self._arrival(arrival, parent, is_fork)
        is_continued = point.saved.parent_config is not None
        self._made_by[point.id] = self._draft(point, arrival, continued=is_continued)

    def _edit(self, parent: Checkpoint | None, point: Checkpoint, is_fork: bool) -> None:
        edits: tuple[Edit, ...] = ()
        if parent:
            self._end(parent, is_edited=True)
            edits = self._edits.get(parent.id, ())
            if point.source == "update":
                edits += (parent.edit_to(point, self._stops, parent.id in self._has_child),)
        elif point.source == "update":  # the thread began with it
            edits = (Edit(changes=StateWatch({}).advance(point.values(), self._keys)),)
        self._edits[point.id] = edits
        if is_fork:
            self._forked.add(point.id)

    def _step(self, parent: Checkpoint | None, point: Checkpoint, is_fork: bool) -> None:
        if parent is None or point.saved.metadata["step"] != parent.saved.metadata["step"] + 1:
            self._made_by[point.id] = self._gap(parent, point, is_fork)
            return
        # LangGraph notes all that a thread has whenever a run goes on from a checkpoint.
        is_resumed = _seen_by(INTERRUPT, point) != _seen_by(INTERRUPT, parent)
        is_known = parent.id not in self._stepped
        self._stepped.add(parent.id)
        draft = self._still_running(parent)
        if is_known and not is_resumed:  # it went on, though an edit was made beside it
            draft = self._made_by.get(parent.id)
            if draft:
                draft.ending, draft.waiting = "done", ()
        start = self._after_command(parent) if is_resumed else parent
        tries = self._tries(start, point)
        # A task that ends well always stores a write, unless only a run's outcome is stored, or
        # an error handler wrote in its place.
        is_known &= all(start.outcome(id).writes for id in self._ran(start, point))
        last = max((one.count for one in tries), default=1) - 1
        if draft and not is_resumed:  # a handler took any error
            tasks = tuple(replace(one.at(one.count - 1), error=None) for one in tries)
        else:
            if draft and not last:
                self._wait(draft, parent)
                draft = None
            if parent.id not in self._has_child:
                self._stopped_tries(draft, parent, tries, last, is_fork)
            draft = self._resumed(parent, tries, last, is_fork, start)
            tasks = tuple(one.at(last) for one in tries)
        if not is_known:
            tasks = tuple(Task(task.node, sent=task.sent) for task in tasks)
        self._move_to(start)
        draft.add(Step(0, tasks, self._move_to(point), unstored=not is_known))
        self._made_by[point.id] = draft

    def _gap(self, parent: Checkpoint | None, point: Checkpoint, is_fork: bool) -> _Draft:
        """With `durability="exit"`, or once a thread is pruned, only an outcome is left."""
        arrival = None
        if parent:
            self._end(parent)
            arrival = Arrival("input", behind="run" if is_fork else None)
        draft = self._draft(parent, arrival, continued=parent is not None)
        draft.add(Step(0, changes=self._move_to(point), unstored=True))
        return draft

    def _end(self, point: Checkpoint, is_edited: bool = False, is_last: bool = False) -> None:
        """Finish the runs that got as far as this checkpoint, and no further."""
        if point.id in self._has_child:
            return
        draft, is_fork = self._still_running(point), point.id in self._forked
        tries = self._tries(point, None)
        if is_edited and not any(one.stopped for one in tries):
            tries = []  # any writes are the edit's own
        count = max((one.count for one in tries), default=0)
        if count or any(one.idle.children for one in tries):
            self._stopped_tries(draft, point, tries, max(count, 1), is_fork)
            self._find_merge_error(
                self._drafts[-1] if count > 1 or not draft else draft, point, tries
            )
        elif draft:
            self._wait(draft, point)
        command = point.command
        if (command.writes or command.answers) and count < 2 and not point.tasks:
            self._resumed(point, [], 0, is_fork, self._after_command(point))
        elif is_last and not draft and not count and self._edits.get(point.id):
            arrival = self._arrival(Arrival("edit"), point, is_fork)
            draft = self._draft(point, arrival, continued=True, resumed=True)
            draft.add(Step(0))
            self._wait(draft, point)

    def _still_running(self, point: Checkpoint) -> _Draft | None:
        """The run that made the checkpoint, unless that is known to have ended there."""
        draft = None if point.id in self._has_child else self._made_by.get(point.id)
        if draft and self._is_at_breakpoint(draft, point):
            self._wait(draft, point)
            return None
        return draft

    def _is_at_breakpoint(self, draft: _Draft, point: Checkpoint) -> bool:
        nodes = [internals.plain(task.name) for task in point.tasks.values()]
        ran = draft.steps[-1].nodes if draft.steps else ()
        return _stops_at_any(nodes, self._stops.before) or _stops_at_any(ran, self._stops.after)

    def _stopped_tries(
        self, draft: _Draft | None, point: Checkpoint, tries: list[Tries], count: int, is_fork: bool
    ) -> None:
        for index in range(count):
            if index or draft is None:
                draft = self._resumed(point, tries, index, is_fork)
            tasks = tuple(one.at(index) for one in tries)
            draft.add(Step(0, tasks, merged=False))
            waiting = [one for one in _waiting_in(tasks) if one.cause != "error"]
            draft.waiting = tuple(one.node for one in waiting)
            is_paused = any(one.cause == "interrupt" for one in waiting)
            is_failed = any(task.error for task in tasks)
            draft.ending = "failed" if is_failed else "paused" if is_paused else "stopped"

    def _find_merge_error(self, draft: _Draft, point: Checkpoint, tries: list[Tries]) -> None:
        """An error in merging isn't stored, but the writes that raise it are."""
        if all(one.finished for one in tries):
            try:
                point.after([write for id in point.tasks for write in point.outcome(id).writes])
            except Exception as error:
                draft.steps[-1] = replace(draft.steps[-1], error=failures.describe(error))
                draft.ending = "failed"

    def _wait(self, draft: _Draft, point: Checkpoint) -> None:
        if nodes := tuple(internals.plain(task.name) for task in point.tasks.values()):
            is_held = point.source == "update" or self._is_at_breakpoint(draft, point)
            draft.ending, draft.waiting = "paused" if is_held else "stopped", nodes

    def _resumed(
        self,
        point: Checkpoint,
        tries: list[Tries],
        index: int,
        is_fork: bool,
        commanded: Checkpoint | None = None,
    ) -> _Draft:
        """Begin the run that makes try number `index`. The last one gets the input's `Command`."""
        command = point.command if commanded else None
        answers = _answers(tries, index) or tuple(map(freeze, command.answers if command else ()))
        is_command = bool(answers or (command and command.writes))
        goto = tuple(internals.triggered_by(command.writes, self._graph)) if command else ()
        arrival = Arrival("command" if is_command else "nothing", goto)
        if index:
            waiting = _waiting_in([one.at(index - 1) for one in tries])
            arrival = replace(arrival, waiting=tuple(waiting))
        if not index or point.id in self._has_child:
            arrival = self._arrival(arrival, point, is_fork, is_untried=not index)
        draft = self._draft(point, arrival, continued=True, resumed=True, resume=answers)
        given = command.writes if command else ()
        writes = tuple(self._state.write(k, value) for k, value in given if k in self._keys)
        changes = self._move_to(commanded or point)
        draft.add(Step(0, (Task(START, writes),) if writes else (), changes))
        return draft

    def _arrival(
        self, arrival: Arrival, point: Checkpoint, is_fork: bool, is_untried: bool = False
    ) -> Arrival:
        """`is_untried`: the marks on the checkpoint are from this run or later."""
        if is_untried:
            point = replace(point, saved=point.saved._replace(pending_writes=[]))
        edits = self._edits.get(point.id, ())
        waiting = before_edits(point.waiting(self._stops, is_fork).values(), edits)
        behind: Any = "run" if is_fork else None
        stops_after = bool(self._stops.after)
        return replace(
            arrival, waiting=waiting, edits=edits, behind=behind, stops_after=stops_after
        )

    def _draft(self, point: Checkpoint | None, arrival: Arrival | None, **facts: Any) -> _Draft:
        self._state.advance(point.values() if point else {}, self._keys)
        known = {"thread": self._reader.thread, "checkpointed": True, "stored": True, **facts}
        draft = _Draft(Recording(self._shape, self._state.recorded, arrival=arrival, **known))
        self._drafts.append(draft)
        return draft

    def _move_to(self, point: Checkpoint) -> Any:
        return self._state.advance(point.values(), self._keys)

    def _after_command(self, point: Checkpoint) -> Checkpoint:
        return point.after(point.command.writes) if point.command.writes else point

    def _tries(self, point: Checkpoint, child: Checkpoint | None) -> list[Tries]:
        """`child` is the checkpoint that the step led to, if it was merged."""
        self._move_to(point)
        found = []
        answer = point.command.answers or self._last_answers.get(point.id, ())
        if sum(point.outcome(id).questions is not None for id in point.tasks) != 1:
            answer = ()
        for task in (self._ran(point, child) if child else point.tasks).values():
            stored = self._reader.inside(point.id, internals.plain(task.name), task.id)
            inner = list(self._subgraph_runs(task.name, stored, answer))
            tries = tries_of(point, task, self._state, inner, child is not None, answer)
            found.append(tries if len(inner) == len(stored) else tries.partly_unread())
        return found

    @staticmethod
    def _ran(point: Checkpoint, child: Checkpoint) -> dict[str, Any]:
        """A join's marks may have been stored too early. What a node has seen is not."""
        return {
            id: task
            for id, task in point.tasks.items()
            if internals.was_sent(task) or _seen_by(task.name, point) != _seen_by(task.name, child)
        }

    def _subgraph_runs(
        self, node: str, stored: list[list[CheckpointTuple]], answer: tuple[Any, ...]
    ) -> Iterator[list[Recording]]:
        graphs = internals.graphs_in(self._graph.nodes[node]) if stored else []
        for saved in stored:
            fitting = [graph for graph in graphs if not unknown_names(graph, saved)]
            if fitting and all(shape_of(graph) == shape_of(fitting[0]) for graph in fitting):
                last = answer if saved is stored[-1] else ()
                yield _RunBuilder(fitting[0], self._reader, saved, last).recordings()


def _seen_by(node: str, point: Checkpoint) -> Any:
    return point.saved.checkpoint["versions_seen"].get(node)


def _stops_at_any(nodes: Sequence[str], stops: Any) -> bool:
    return any(stops == "*" or node in stops for node in nodes if node != START)


def _waiting_in(tasks: Sequence[Task]) -> Iterator[Waiting]:
    for task in tasks:
        if task.error:
            yield Waiting(task.node, "error")
        elif task.interrupts or any(child.ending == "paused" for child in task.children[-1:]):
            yield Waiting(task.node, "interrupt")
        elif not (task.attempts or task.carried):
            yield Waiting(task.node)


def _answers(tries: Sequence[Tries], index: int) -> tuple[Snapshot, ...]:
    given = [answer for one in tries for some in one.answers[index - 1 : index] for answer in some]
    return (given,) if len(given) > 1 else tuple(given)

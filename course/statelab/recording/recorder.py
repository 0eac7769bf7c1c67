"""Turns a graph's execution into a Recording, one step at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt, GraphRecursionError, ParentCommand
from langgraph.types import Command

from statelab.recording import blocks, failures, hooks, internals, probes, round_trips
from statelab.recording.model import (
    START,
    Alteration,
    Arrival,
    Ending,
    Failure,
    Recording,
    Step,
    Task,
    Unstorable,
)
from statelab.recording.reruns import RerunLog
from statelab.recording.schemas import validation_error
from statelab.recording.shapes import shape_of
from statelab.recording.snapshots import freeze
from statelab.recording.tasks import Child, TaskLog, current_children, gotos, reducer_mutations
from statelab.recording.threads import StoredThread
from statelab.recording.watching import StateWatch


@contextmanager
def recording_graphs() -> Iterator[list[Child]]:
    """Record the graphs that are invoked in this block."""
    logs: list[Child] = []
    token = current_children.set(logs)
    try:
        with watching():
            yield logs
    finally:
        current_children.reset(token)


def watching() -> AbstractContextManager[None]:
    return probes.watching(_observe)


def _observe(loop: internals.Loop | None) -> "GraphLog | None":
    siblings, listeners = current_children.get(), blocks.listening()
    if loop is None:
        for listener in listeners:
            listener.passed_over()
    if loop is None or (siblings is None and not listeners):
        return None
    log = GraphLog(loop, listeners)
    if siblings is not None:
        siblings.append(log)
    for listener in listeners:
        listener.began(log)
    outer = hooks.current_task.get()
    if log.was_waiting and isinstance(outer, TaskLog) and outer.rerun:
        outer.rerun.reached_pause()
    return log


class GraphLog:
    """Follows one invocation of one graph."""

    def __init__(self, loop: internals.Loop, listeners: Sequence[blocks.Listener]) -> None:
        self._loop, self._listeners = loop, listeners
        self._is_over = False
        self._steps_at_cancel: tuple[tuple[Step, ...], tuple[str, ...]] | None = None
        self._shape = shape_of(loop.graph)
        self._keys = self._shape.key_names
        self._state = StateWatch(loop.values(self._keys))
        self._initial = self._state.recorded
        self._steps: list[Step] = []
        self._open: dict[str, TaskLog] = {}
        # A checkpointer works in the background, and may fail some steps after the write.
        self._recent_writes: deque[tuple[Unstorable, Any]] = deque(maxlen=100)
        self._command_step: Step | None = None
        self._resumed = False
        self._error: BaseException | None = None
        self._waiting: tuple[str, ...] = ()
        self.raised_interrupt = False
        self._thread = StoredThread(loop)
        self._arrival = self._read_arrival()
        self.was_waiting = bool(self._arrival.waiting)
        self._altered: tuple[Alteration, ...] = ()

    def _read_arrival(self) -> Arrival:
        given = self._loop.input
        if isinstance(given, Command):
            return self._thread.arrival("command", tuple(gotos(given)))
        return self._thread.arrival("nothing" if given is None else "input")

    def output(self) -> dict[str, Any]:
        """The live values of the output's keys."""
        return self._loop.values(tuple(key.name for key in self._shape.keys if key.in_output))

    def limit_error(self) -> Exception | None:
        """LangGraph raises its own only after the loop, where no observer sees it."""
        text = f"Recursion limit of {self._loop.limit} reached"
        return GraphRecursionError(text) if self._loop.at_limit else None

    def interrupts(self) -> list[Any]:
        return self._loop.interrupts()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """A `Command` given as the input updates the state before any task runs."""
        given = self._loop.input
        update = internals.update_of(given) if isinstance(given, Command) else []
        writes = [self._state.write(key, value) for key, value in update]
        task = Task(
            START,
            writes=tuple(write for write in writes if write.key in self._keys),
            dropped=tuple(write for write in writes if write.key not in self._keys),
        )
        try:
            yield
        except Exception as error:
            self._error, self._is_over = error, True
            self._steps.append(Step(0, (task,), merged=False, error=self._failure(error)))
            raise
        changes = self._state.advance(self._loop.values(self._keys), dict(update))
        self._command_step = Step(0, (task,) if writes else (), changes)

    def prepare_step(self, prepare: Callable[[], bool]) -> bool:
        try:
            has_tasks = prepare()
        except GraphBubbleUp:
            self._place_command_step()
            raise
        except Exception as error:
            self._place_command_step()
            failure = self._failure(error)
            if failure.during == "input":
                tasks = (Task(failure.node, attempts=0),) if failure.node else ()
                self._steps.append(Step(len(self._steps), tasks, merged=False, error=failure))
            raise
        self._place_command_step()
        return has_tasks

    def _place_command_step(self) -> None:
        """On the first step, tell a run that takes an input from one that goes on from a pause."""
        step, self._command_step = self._command_step, None
        if step is None:
            return
        if any(task.name == START for task in self._loop.tasks()):
            self._initial = self._state.recorded
        else:
            self._resumed = self._loop.had_state
            self._steps.append(step)

    def observer_of(self, task: internals.LiveTask) -> TaskLog:
        alone = not self._open and len(self._loop.tasks()) == 1
        rerun = None
        if pause := self._thread.pauses.get(task.id):
            running = [other for other in self._loop.tasks() if not other.writes]
            function = internals.function_of(self._loop.graph.nodes[task.name].bound)
            rerun = RerunLog(pause, function, alone=len(running) == 1)
        self._open[task.id] = log = TaskLog(task, self._shape, self._state, alone, rerun)
        if rerun:
            probes.watch_questions(task, log)
        return log

    def merge_step(self, merge: Callable[[], None]) -> None:
        tasks = self._close_tasks()
        try:
            merge()
        except GraphBubbleUp:  # `interrupt_after` pauses once the writes are merged
            self._add_merged_step(tasks)
            raise
        except Exception as error:
            failure = self._failure(error)
            if failure.during == "merge":
                self._steps.append(Step(len(self._steps), tasks, merged=False, error=failure))
            else:
                self._add_merged_step(tasks)
            raise
        self._add_merged_step(tasks)

    def _close_tasks(self) -> tuple[Task, ...]:
        tasks = self._open_tasks()
        if self._loop.checkpointer is not None:
            for live in self._loop.tasks():
                log = self._open.get(live.id)
                self._note_stored(live, log.questions if log else ())
        self._open = {}
        return tasks

    def _open_tasks(self) -> tuple[Task, ...]:
        tasks, graph = [], self._loop.graph
        inputs: set[tuple[str, int]] = set()
        for live in self._loop.tasks():
            if log := self._open.get(live.id):
                tasks.append(log.task(live, graph))
            else:  # an error handler, which joins a step that is under way
                late = TaskLog(live, self._shape, self._state, alone=False)
                tasks.append(replace(late.task(live, graph), attempts=1, carried=False))
            if tasks[-1].sent and isinstance(live.input, dict):
                if (live.name, id(live.input)) in inputs:
                    tasks[-1] = replace(tasks[-1], shares_input=True)
                inputs.add((live.name, id(live.input)))
        return tuple(tasks)

    def _note_stored(self, task: internals.LiveTask, questions: tuple[Any, ...]) -> None:
        where = len(self._steps), internals.plain(task.name)
        for place, channel, value in internals.stored_by(task):
            if place != "key" or channel in self._keys:
                key = channel if place == "key" else None
                self._recent_writes.append((Unstorable(*where, place, key), value))
        self._recent_writes.extend((Unstorable(*where, "interrupt"), one) for one in questions)

    def _add_merged_step(self, tasks: tuple[Task, ...]) -> None:
        mutations = tuple(reducer_mutations(self._shape, self._state))
        written = {write.key for task in tasks for write in task.writes}
        changes = self._state.advance(self._loop.values(self._keys), written)
        self._steps.append(Step(len(self._steps), tasks, changes, mutations=mutations))

    def ended(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, Exception):
            self._steps_at_cancel = self._unfinished_steps()
            return
        self._error, self._is_over = error, True
        self.raised_interrupt = isinstance(error, GraphInterrupt) and self._loop.is_nested
        waiting = [internals.plain(task.name) for task in self._loop.tasks()]
        is_held = isinstance(error, GraphInterrupt) or self._loop.at_limit
        if is_held and not self._open and all(task.writes for task in self._loop.tasks()):
            # Before LangGraph 1.2, those tasks are the last step's.
            waiting = self._thread.next_nodes()
        if self._open:
            tasks = self._close_tasks()
            waiting = [task.node for task in tasks if task.interrupts]
            # `Command.PARENT` leaves by an exception too, and that is no failure.
            left = isinstance(error, GraphBubbleUp) and not isinstance(error, GraphInterrupt)
            self._steps.append(Step(len(self._steps), tasks, merged=left))
        elif error is None and self._steps and not (self._loop.at_limit or self._loop.is_drained):
            self._mark_invalid_writes()
        self._waiting = tuple(dict.fromkeys(waiting))
        # A subgraph's checkpoint is read again only after a pause.
        is_kept = self.raised_interrupt or not self._loop.is_nested
        if self._loop.checkpointer is not None and is_kept:
            stored = tuple(key.name for key in self._shape.keys if key.lifetime == "thread")
            values = self._loop.values(stored)
            self._altered = round_trips.alterations(self._loop.checkpointer.serde, values)
            ran = {node for step in self._steps for node in step.nodes}
            self._thread.remember(self._altered, ran.union(self._waiting))

    def closed(self, error: BaseException | None) -> None:
        if isinstance(error, GraphBubbleUp) or not isinstance(error, Exception):
            error = None  # a pause or a cancellation is no failure
        for listener in self._listeners:
            listener.finished(self, error)

    def _unfinished_steps(self) -> tuple[tuple[Step, ...], tuple[str, ...]]:
        """The steps of a run that isn't over, and the nodes that it has yet to finish."""
        steps = tuple(self._steps)
        if not self._open:
            return steps, ()
        step = Step(len(steps), self._open_tasks(), merged=False)
        waiting = [internals.plain(task.name) for task in self._loop.tasks() if not task.writes]
        has_begun = any(task.attempts for task in step.tasks)
        return (*steps, step) if has_begun else steps, tuple(dict.fromkeys(waiting))

    def _mark_invalid_writes(self) -> None:
        """Pydantic checks a node's input, so nothing checks what the last step wrote."""
        values, last = self._loop.values(self._keys), self._steps[-1]
        schema = self._loop.graph.builder.state_schema
        tasks = []
        for task in last.tasks:
            writes = [
                replace(write, invalid=validation_error(schema, write.key, values[write.key]))
                if write.key in values
                else write
                for write in task.writes
            ]
            tasks.append(replace(task, writes=tuple(writes)))
        self._steps[-1] = replace(last, tasks=tuple(tasks))

    def _failure(self, error: BaseException) -> Failure:
        return failures.describe(error, self._state.recorded)

    def recording(self, error: BaseException | None = None) -> Recording:
        """`error` is what the invocation raised, which may have come after its loop ended."""
        if error is None and not isinstance(self._error, GraphBubbleUp):
            error = self._error
        ending = self._ending(error)
        steps, waiting = tuple(self._steps), self._waiting
        if not self._is_over:
            steps, waiting = self._steps_at_cancel or self._unfinished_steps()
        failure = None
        if error is not None and ending in ("failed", "limit"):
            last = self._steps[-1:]
            known = [*(s.error for s in last), *(task.error for s in last for task in s.tasks)]
            raised = self._failure(error)
            same = (f for f in known if f and (f.type, f.message) == (raised.type, raised.message))
            failure = next(same, raised)
        given = self._loop.input
        may_be_storage_error = failure is not None and failure.during == "run"
        answered = isinstance(given, Command) and given.resume is not None
        return Recording(
            shape=self._shape,
            initial=self._initial,
            steps=steps or (Step(0, merged=False),),  # it was stopped before its input
            ending=ending,
            waiting=waiting if ending in ("paused", "limit", "stopped") else (),
            error=failure,
            thread=None if self._loop.thread is None else str(self._loop.thread),
            checkpointed=self._loop.checkpointer is not None,
            continued=self._loop.had_state,
            resumed=self._resumed,
            resume=(freeze(given.resume),) if answered else (),
            unserializable=self._unserializable() if may_be_storage_error else (),
            unstorable=tuple(self._unstorable()) if may_be_storage_error else (),
            to_parent=isinstance(self._error, ParentCommand),
            arrival=self._arrival,
            altered=self._altered,
            unstable=tuple(key for key in self._state.unstable if key in self._keys),
        )

    def _ending(self, error: BaseException | None) -> Ending:
        if self._loop.at_limit:
            return "limit"
        if error is not None:
            return "failed"
        if not self._is_over or self._loop.is_drained:
            return "stopped"
        return "paused" if isinstance(self._error, GraphInterrupt) else "done"

    def _unserializable(self) -> tuple[str, ...]:
        if self._loop.checkpointer is None:
            return ()
        given = self._loop.input if isinstance(self._loop.input, dict) else {}
        candidates = [*given.items(), *self._loop.values(self._keys).items()]
        candidates += [(write.key, value) for write, value in self._recent_writes if write.key]
        return round_trips.refused_keys(self._loop.checkpointer.serde, candidates)

    def _unstorable(self) -> Iterator[Unstorable]:
        """For each key, the first write that the checkpointer refuses."""
        seen_keys = set()
        for write, value in self._recent_writes:
            part = round_trips.refused_part(self._loop.checkpointer.serde, value)
            if part and write.key not in seen_keys:
                seen_keys.add(write.key)
                yield replace(write, type=part)

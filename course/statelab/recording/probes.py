"""Wraps LangGraph's loop, so that observers hear of each step, node and router.

Streams, callbacks and checkpointers each miss something: a dropped key, a cached node, a subgraph
without a checkpointer, a value that a later node mutates. So while a trace is under way, the
method that starts LangGraph's loop is wrapped, and the loops that start inside that trace get
observers. The graph, its config and its checkpointer are left as they are, and loops of other
threads pass straight through. `tests/recording/test_internals.py` names what this relies on.
"""

import dataclasses
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from statelab.recording.internals import LiveTask, Loop
from statelab.versions import untraceable_notice

try:
    from langgraph._internal._constants import CONF, CONFIG_KEY_SCRATCHPAD
    from langgraph._internal._runnable import RunnableSeq
    from langgraph.graph._branch import BranchSpec
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.pregel._loop import PregelLoop

    from statelab.recording import hooks
except ImportError as error:
    raise ImportError(untraceable_notice()) from error


class TaskObserver(Protocol):
    def attempt(self, state: Any) -> AbstractContextManager[None]: ...
    def returned(self, value: Any) -> None: ...
    def before_router(self, name: str, state: Any) -> Any: ...  # returns what is `given` below
    def after_router(self, name: str, given: Any) -> None: ...
    def routed(self, choice: Any, ends: dict[Any, str] | None) -> None: ...
    def caught_interrupt(self) -> None: ...
    def asking(self, index: int, question: Any) -> None: ...


class LoopObserver(Protocol):
    def starting(self) -> AbstractContextManager[None]: ...
    def prepare_step(self, prepare: Callable[[], bool]) -> bool: ...
    def observer_of(self, task: LiveTask) -> TaskObserver: ...
    def merge_step(self, merge: Callable[[], None]) -> None: ...
    def ended(self, error: BaseException | None) -> None: ...
    def closed(self, error: BaseException | None) -> None: ...


_lock = threading.Lock()
_watchers = 0
_start_loop = PregelLoop._first


@contextmanager
def watching(observe: Callable[[Loop | None], LoopObserver | None]) -> Iterator[None]:
    """Offer each loop that starts to `observe`, which must be the same function every time.

    It is given None for a loop that is no `StateGraph`'s.
    """
    global _watchers

    def start(loop: Any, **options: Any) -> Any:
        graph = getattr(getattr(loop, "_migrate_checkpoint", None), "__self__", None)
        observer = observe(Loop(loop, graph) if isinstance(graph, CompiledStateGraph) else None)
        if observer is None:
            return _start_loop(loop, **options)
        _attach(loop, observer)
        try:
            with observer.starting():
                return _start_loop(loop, **options)
        except Exception as error:
            _close_executor(loop)  # a loop that fails to start is never left
            observer.closed(error)
            raise

    with _lock:
        _watchers += 1
        PregelLoop._first = start  # type: ignore[method-assign, assignment]
        if _watchers == 1:
            hooks.install()
    try:
        yield
    finally:
        with _lock:
            _watchers -= 1
            if not _watchers:
                PregelLoop._first = _start_loop  # type: ignore[method-assign]
                hooks.remove()


def _close_executor(loop: Any) -> None:
    """Left to the garbage collector, that may happen inside a starting thread, and hang it."""
    if stack := getattr(getattr(loop.submit, "__self__", None), "stack", None):
        stack.close()


def _attach(loop: Any, observer: LoopObserver) -> None:
    prepare, merge = loop.tick, loop.after_tick

    def tick() -> bool:
        has_tasks = observer.prepare_step(prepare)
        if has_tasks:
            for task in loop.tasks.values():
                _add_probes(task, observer.observer_of(task))
        return has_tasks

    def after_tick() -> None:
        observer.merge_step(merge)

    def leave(_kind: Any, error: BaseException | None, _traceback: Any) -> None:
        del loop.tick, loop.after_tick
        observer.ended(error)

    loop.tick, loop.after_tick = tick, after_tick
    loop.stack.push(leave)
    # The loop's own exits come between the two, and a checkpointer's error may arise in them.
    inner, loop.stack = loop.stack, type(loop.stack)()
    loop.stack.push(lambda _kind, error, _traceback: observer.closed(error))
    getattr(loop.stack, "push_async_exit", loop.stack.push)(inner)


def _copy(runnable: Any) -> Any:
    """A shallow copy, at a fraction of what `copy.copy` costs in every step."""
    clone = object.__new__(type(runnable))
    clone.__dict__ = runnable.__dict__.copy()
    return clone


def _add_probes(task: LiveTask, observer: TaskObserver) -> None:
    """A task is its node, then a writer that takes the node's return value, then its edges."""
    writers = [_probed_writer(task.writers[0], observer)]
    for writer in task.writers[1:]:
        writers.append(_probed_router(writer, observer))
    if isinstance(task.proc, RunnableSeq):
        steps = _copy(task.proc)
        steps.steps = [*task.proc.steps[: -len(writers)], *writers]
    else:
        steps = writers[0]
    # The task is frozen, but it was made for this step alone.
    object.__setattr__(task, "proc", _TaskProbe(steps, observer))
    object.__setattr__(task, "writers", writers)


def _probed_writer(writer: Any, observer: TaskObserver) -> Any:
    def write(value: Any, config: Any) -> Any:
        observer.returned(value)
        return writer.func(value, config)

    async def awrite(value: Any, config: Any) -> Any:
        observer.returned(value)
        return await writer.afunc(value, config)

    probed = _copy(writer)
    probed.func, probed.afunc = write, awrite
    return probed


def _probed_router(writer: Any, observer: TaskObserver) -> Any:
    branch = getattr(getattr(writer, "func", None), "__self__", None)
    if not isinstance(branch, BranchSpec):
        return writer
    probe: Any = _RouterProbe(branch, observer)
    probed, branch = _copy(writer), BranchSpec(probe, *branch[1:])
    probed.func, probed.afunc = branch._route, branch._aroute
    return probed


@dataclasses.dataclass
class _RouterProbe:
    branch: BranchSpec
    observer: TaskObserver

    def invoke(self, state: Any, config: Any) -> Any:
        name = self.branch.path.name or "condition"
        given = self.observer.before_router(name, state)
        try:
            choice = self.branch.path.invoke(state, config)
        finally:
            self.observer.after_router(name, given)
        self.observer.routed(choice, self.branch.ends)
        return choice

    async def ainvoke(self, state: Any, config: Any) -> Any:
        name = self.branch.path.name or "condition"
        given = self.observer.before_router(name, state)
        try:
            choice = await self.branch.path.ainvoke(state, config)
        finally:
            self.observer.after_router(name, given)
        self.observer.routed(choice, self.branch.ends)
        return choice


@dataclasses.dataclass
class _TaskProbe:
    steps: Any
    observer: TaskObserver

    def invoke(self, state: Any, config: Any) -> Any:
        with self.observer.attempt(state):
            result = self.steps.invoke(state, config)
            self._note_caught_interrupt(config)
        return result

    async def ainvoke(self, state: Any, config: Any) -> Any:
        with self.observer.attempt(state):
            result = await self.steps.ainvoke(state, config)
            self._note_caught_interrupt(config)
        return result

    async def astream(self, state: Any, config: Any) -> AsyncIterator[Any]:
        with self.observer.attempt(state):
            async for chunk in self.steps.astream(state, config):
                yield chunk
            self._note_caught_interrupt(config)

    def _note_caught_interrupt(self, config: Any) -> None:
        # The task is over, so counting once more is harmless. An `interrupt()` that had no
        # answer raised; if the task ended well all the same, it caught that.
        scratchpad = config[CONF][CONFIG_KEY_SCRATCHPAD]
        if scratchpad.interrupt_counter() > len(scratchpad.resume):
            self.observer.caught_interrupt()


def watch_questions(task: LiveTask, observer: TaskObserver) -> None:
    """Tell the observer of each `interrupt()`, whose first act is to count itself."""
    scratchpad = task.config[CONF][CONFIG_KEY_SCRATCHPAD]
    count = scratchpad.interrupt_counter

    def counter() -> int:
        index: int = count()
        caller = sys._getframe(1)
        if caller.f_code.co_name == "interrupt":
            observer.asking(index, caller.f_locals.get("value"))
        return index

    object.__setattr__(scratchpad, "interrupt_counter", counter)

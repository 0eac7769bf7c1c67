"""Runs of an app that calls its graphs by itself: as they happen, or from a stored thread."""

import asyncio
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig

from statelab.locale import say, user_error
from statelab.recording import blocks
from statelab.recording.model import ROOT_KEY, Recording
from statelab.recording.recorder import GraphLog, watching
from statelab.recording.self_test import require_sight
from statelab.recording.shapes import require_graph
from statelab.recording.snapshots import freeze
from statelab.recording.stored_runs import stored_runs
from statelab.recording.stored_thread import ThreadReader
from statelab.run import Run, Runs, run_from_data

_require_sight_once = cache(require_sight)


@contextmanager
def record(*, limit: int | None = None, all_threads: bool = False) -> Iterator[Runs]:
    """Record each graph that starts in this block, and add it to the list when it ends.

    limit: keep only that many of the latest runs.
    all_threads: take the graphs of the whole process, also those of threads that began earlier.
    """
    with collecting(limit, all_threads) as collector:
        yield collector.runs
    if collector.saw_functional_api:
        warnings.warn(say("runs.functional-inside"), stacklevel=3)


@contextmanager
def collecting(limit: int | None, all_threads: bool) -> Iterator["Collector"]:
    if limit is not None and (type(limit) is not int or limit < 1):
        raise user_error("runs.bad-limit", limit=repr(limit))
    _require_sight_once()
    collector = Collector(limit)
    try:
        with watching(), blocks.opened(collector, all_threads):
            yield collector
    finally:
        collector.take_unfinished()


class Collector:
    def __init__(self, limit: int | None) -> None:
        self.runs, self._limit = Runs(), limit
        self.saw_functional_api = False
        self._unfinished: dict[GraphLog, None] = {}
        self._lock = threading.RLock()  # the garbage collector may close a stream at any moment

    def began(self, log: GraphLog) -> None:
        with self._lock:
            self._unfinished[log] = None

    def finished(self, log: GraphLog, error: Exception | None) -> None:
        with self._lock:
            if self._unfinished.pop(log, False) is None:
                self.runs.append(_run_of(log, error))
                if self._limit:
                    del self.runs[: -self._limit]

    def passed_over(self) -> None:
        self.saw_functional_api = True

    def take_unfinished(self) -> None:
        with self._lock:
            for log in tuple(self._unfinished):
                self.finished(log, None)


def _run_of(log: GraphLog, error: Exception | None) -> Run:
    error = error or log.limit_error()
    recording, state = log.recording(error), None
    if recording.error is None:
        values = log.output()
        if recording.ending == "paused" and (interrupts := log.interrupts()):
            values["__interrupt__"] = interrupts
        state = values.get(ROOT_KEY, values)
    return Run(state, error, recording, freeze(state))


def read_thread(graph: Any, config: RunnableConfig) -> Runs:
    """A run for each invocation that the graph's checkpointer has of this thread, oldest first.

    It runs no node and writes nothing. With a `checkpoint_id`, it reads only what led there.
    """
    reader = ThreadReader(require_graph(graph), config)
    reader.fetch()
    return _runs_in(graph, reader)


async def aread_thread(graph: Any, config: RunnableConfig) -> Runs:
    """`read_thread`, for an async checkpointer."""
    reader = ThreadReader(require_graph(graph), config)
    await reader.afetch()
    return await asyncio.to_thread(_runs_in, graph, reader)


def _runs_in(graph: Any, reader: ThreadReader) -> Runs:
    return Runs(run_from_data(run, _output_of(run)) for run in stored_runs(graph, reader))


def _output_of(recording: Recording) -> Any:
    if recording.error:
        return None
    shown = {key.name for key in recording.shape.keys if key.in_output}
    values = {key: value for key, value in recording.final_state().items() if key in shown}
    return values.get(ROOT_KEY, values)

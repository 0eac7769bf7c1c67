"""Reads LangGraph's loops, tasks, channels and nodes, whose parts are not public.

`tests/recording/test_internals.py` names what this relies on.
"""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal

from statelab.versions import is_too_old, untraceable_notice

if is_too_old():
    raise ImportError(untraceable_notice())
try:
    from langchain_core.runnables import RunnableBinding
    from langgraph._internal._constants import CONF, CONFIG_KEY_SCRATCHPAD, INTERRUPT, RESUME, TASKS
    from langgraph.channels import BaseChannel, EphemeralValue, LastValue, UntrackedValue, binop
    from langgraph.graph._branch import BranchSpec
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.pregel._algo import task_path_str
    from langgraph.types import Command, PregelExecutableTask, Send
except ImportError as error:
    raise ImportError(untraceable_notice()) from error

Graph = CompiledStateGraph[Any, Any, Any, Any]
LiveTask = PregelExecutableTask

_PAUSING = (INTERRUPT, RESUME)
_TRIGGER, _BARRIER = "branch:to:", "join:"


class Loop:
    """One invocation of a graph, while it runs."""

    def __init__(self, loop: Any, graph: Graph) -> None:
        self.raw = loop  # for `threads`, which knows how a thread is stored
        self.graph = graph
        self.input = loop.input
        self.is_nested: bool = loop.is_nested
        self.checkpointer = loop.checkpointer
        self.thread = loop.config.get(CONF, {}).get("thread_id")
        self.limit = loop.config["recursion_limit"]
        self.had_state = bool(loop.checkpoint["channel_versions"])

    def values(self, keys: tuple[str, ...]) -> dict[str, Any]:
        channels = self.raw.channels
        return {key: channels[key].get() for key in keys if channels[key].is_available()}

    def tasks(self) -> list[LiveTask]:
        """The nodes of the current step, in the order in which their writes are merged."""
        tasks = getattr(self.raw, "tasks", {}).values()
        nodes = [task for task in tasks if task.name in self.graph.nodes]
        if len(nodes) > 1:
            nodes.sort(key=merge_order)
        return nodes

    def interrupts(self) -> list[Any]:
        """Those of the nodes that are waiting for an answer."""
        idle = {task.id for task in self.tasks() if all(c in _PAUSING for c, _ in task.writes)}
        writes = self.raw.checkpoint_pending_writes
        return [one for id, c, asked in writes if c == INTERRUPT and id in idle for one in asked]

    @property
    def is_drained(self) -> bool:
        return bool(self.raw.status == "draining")

    @property
    def at_limit(self) -> bool:
        return bool(self.raw.status == "out_of_steps")


def answers_taken(task: LiveTask) -> int:
    """How many of its `interrupt()` calls returned an answer, old or new."""
    taken = 0
    for channel, answers in task.writes:
        if channel == RESUME:
            taken = max(taken, len(answers))
    return taken


def called_tasks(task: LiveTask) -> bool:
    """Whether it started a `@task`. Ask once it is over, since asking counts as one."""
    return bool(task.config[CONF][CONFIG_KEY_SCRATCHPAD].call_counter())


def plain(name: Any) -> str:
    """A node's name as an ordinary string, though it may be a member of an enum."""
    return str.__str__(name) if isinstance(name, str) else str(name)


def thread_of(task: LiveTask) -> Any:
    return task.config[CONF].get("thread_id")


def stored_by(task: LiveTask) -> Iterator[tuple[Literal["key", "send"], str, Any]]:
    """What a checkpointer gets from the task: its place, its channel and the value."""
    for channel, value in task.writes:
        if channel == TASKS:
            yield "send", channel, value.arg
        else:
            yield "key", channel, value


def merge_order(task: Any) -> str:
    return task_path_str(task.path)


def was_sent(task: Any) -> bool:
    return bool(task.path[0] == "__pregel_push")


def triggered_by(writes: Iterable[tuple[str, Any]], graph: Graph) -> Iterator[str]:
    """The nodes that a task's edges, routers and commands pointed to."""
    for channel, value in writes:
        # A channel is named by formatting its node's name, which for an enum gives `Nodes.A`.
        if channel.startswith((_TRIGGER, _BARRIER)) and graph.trigger_to_nodes.get(channel):
            yield plain(graph.trigger_to_nodes[channel][0])
        elif channel.startswith(_TRIGGER):
            yield channel.removeprefix(_TRIGGER)
        elif channel.startswith(_BARRIER):
            yield channel.rpartition(":")[2]
        elif channel == TASKS and isinstance(value, Send):
            yield plain(value.node)


def stray_nodes(checkpoint: Any, graph: Graph) -> Iterator[str]:
    """The nodes that a checkpoint's edges point to, and that the graph lacks."""
    for channel in checkpoint["channel_values"]:
        if channel.startswith(_TRIGGER) and channel not in graph.channels:
            yield channel.removeprefix(_TRIGGER)


def update_of(command: Command[Any]) -> list[tuple[str, Any]]:
    return list(command._update_as_tuples())


def unwrap_overwrite(value: Any) -> tuple[bool, Any]:
    unwrap = getattr(binop, "_get_overwrite", None)  # LangGraph 1.0.0 has no `Overwrite`
    is_overwrite, inner = unwrap(value) if unwrap else (False, None)
    return is_overwrite, inner if is_overwrite else value


def reducer_of(channel: BaseChannel[Any, Any, Any]) -> Any:
    """The function, or else the kind of channel, that merges a key. None if writes replace it."""
    if isinstance(channel, LastValue | EphemeralValue | UntrackedValue):
        return None
    return getattr(channel, "operator", None) or getattr(channel, "reducer", None) or type(channel)


def lifetime_of(channel: BaseChannel[Any, Any, Any]) -> Literal["thread", "run", "step"]:
    if isinstance(channel, UntrackedValue):
        return "run"
    return "step" if isinstance(channel, EphemeralValue) else "thread"


def router_schema(graph: Graph, source: str, branch: BranchSpec) -> Any:
    """The schema whose keys a router is given."""
    builder = graph.builder
    if branch.input_schema in builder.schemas:
        return branch.input_schema
    return builder.nodes[source].input_schema if source in builder.nodes else builder.state_schema


def tools_of(runnable: Any) -> tuple[str, ...]:
    return tuple(getattr(runnable, "tools_by_name", ()))


def graphs_in(node: Any) -> list[Graph]:
    """The graph that a node is, or those that its function or its tools name."""
    found = list(node.subgraphs)
    for part in (node.bound, *getattr(node.bound, "tools_by_name", {}).values()):
        function = function_of(part) or getattr(part, "coroutine", None)
        if inspect.isfunction(function):
            with suppress(ValueError):  # it names a variable that has no value yet
                named = inspect.getclosurevars(function)
                for value in (*named.nonlocals.values(), *named.globals.values()):
                    found += value.values() if isinstance(value, dict) else [value]
    return [graph for graph in found if isinstance(graph, CompiledStateGraph)]


def function_of(runnable: Any) -> Any:
    """The user's own function inside a node or a router."""
    return getattr(runnable, "func", None) or getattr(runnable, "afunc", None)


def is_async_only(runnable: Any) -> bool:
    """Whether a graph has a node, router or tool that only `ainvoke` can run."""
    if isinstance(runnable, CompiledStateGraph):
        builder = runnable.builder
        parts = [node.runnable for node in builder.nodes.values()]
        parts += [branch.path for named in builder.branches.values() for branch in named.values()]
        return any(map(is_async_only, parts))
    if isinstance(runnable, RunnableBinding):
        return is_async_only(runnable.bound)
    if any(map(is_async_only, getattr(runnable, "tools_by_name", {}).values())):
        return True
    coroutine = getattr(runnable, "afunc", None) or getattr(runnable, "coroutine", None)
    return coroutine is not None and getattr(runnable, "func", None) is None

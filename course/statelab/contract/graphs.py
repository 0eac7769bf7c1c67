"""What each node and router of a compiled graph does with the state, tools and hooks included."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from statelab.contract import libraries
from statelab.contract.libraries import MESSAGES, STRUCTURED_RESPONSE, Model, Tool, Tools
from statelab.contract.reader import Reader
from statelab.contract.results import (
    note_node_result,
    note_router_result,
    note_tool_result,
    note_update,
)
from statelab.contract.use import Use
from statelab.contract.values import (
    DATA,
    INNER,
    STATE,
    UNKNOWN,
    Arguments,
    Kind,
    Record,
    Values,
    one,
)
from statelab.recording.internals import Graph
from statelab.recording.model import ROOT_KEY
from statelab.recording.shapes import shape_of


@dataclass(frozen=True)
class Actor:
    """A node, or a router that follows the node `source`."""

    name: str
    use: Use
    sees: frozenset[str]
    source: str | None = None
    ends: tuple[str, ...] = ()  # the destinations that were declared for it


def actors_of(graph: Graph) -> list[Actor]:
    return _GraphReader().actors(graph)


class _GraphReader:
    def __init__(self) -> None:
        # A graph's entry is unknown while it is being read, since a node may invoke its own graph.
        self._graphs: dict[int, Use] = {}

    def actors(self, graph: Graph) -> list[Actor]:
        shape, actors = shape_of(graph), []
        keys = frozenset(key.name for key in shape.keys)
        for node in shape.nodes:
            spec, sees = graph.builder.nodes[node.name], frozenset(node.sees)
            if isinstance(spec.runnable, CompiledStateGraph):
                sees &= {key.name for key in shape_of(spec.runnable).keys if key.in_input}
            use = self._node(spec.runnable)
            actors.append(Actor(node.name, use, sees, ends=tuple(spec.ends or ())))
        for source, branches in graph.builder.branches.items():
            for name, branch in branches.items():
                use = self._functions(branch.path, note_router_result)
                ends = tuple((branch.ends or {}).values())
                actors.append(Actor(name, use, keys, source, ends))
        for actor in actors:
            for use in (actor.use, *actor.use.parts.values()):
                _fit_to_keys(use, keys, actor.sees | graph.builder.managed.keys())
        return actors

    def _node(self, runnable: Any) -> Use:
        use = Use()
        if isinstance(runnable, CompiledStateGraph):
            inner = self._graph(runnable)
            use.add(replace(inner, parent=None))
            use.add(inner.parent or Use())
        elif tools := libraries.tools_of(runnable):
            use = self._tools(tools)
        elif model := libraries.model_of(runnable):
            use = self._model(model)
        elif wrapped := libraries.wrapped_by(runnable):
            for inner in wrapped:
                use.add(self._node(inner))
        else:
            use = self._functions(runnable, note_node_result)
        return use

    def _invoked(self, runnable: Any) -> Use | None:
        if isinstance(runnable, CompiledStateGraph):
            return self._graph(runnable)
        tools = libraries.tools_of(runnable)
        return self._tools(tools) if tools else None

    def _graph(self, graph: Graph) -> Use:
        """A subgraph reads what its nodes read, and hands back every key of its output."""
        if id(graph) not in self._graphs:
            self._graphs[id(graph)] = Use.unknown()
            keys, use = shape_of(graph).keys, Use()
            given = {key.name for key in keys if key.in_input}
            use.handed_back = {key.name for key in keys if key.in_output}
            for actor in self.actors(graph):
                use.reads |= actor.use.reads & actor.sees & given
                use.reads_known &= actor.use.reads_known
                if actor.source is None:
                    use.parent_use().add(actor.use.parent or Use())
            if ROOT_KEY in given:
                use.reads_known = use.parent_use().writes_known = False
            self._graphs[id(graph)] = use
        return self._graphs[id(graph)]

    def _functions(self, runnable: Any, note: Callable[[Use, Values], None]) -> Use:
        functions = libraries.functions_of(runnable)
        use = Use() if functions else Use.unknown()
        for function in functions:
            use.add(self._read(function, Arguments((STATE,)), note))
        return use

    def _read(self, function: Any, given: Arguments, note: Callable[[Use, Values], None]) -> Use:
        reader = Reader(self._invoked)
        note(reader.use, reader.result_of(function, given))
        note_update(reader.use, one(reader.inner_update))
        return reader.use

    def _tools(self, node: Tools) -> Use:
        use = Use.unknown() if node.is_subclass else Use()
        for tool in node.tools:
            use.add_part(tool.name, self._tool(tool))
        for hook in node.hooks:
            fields = {"tool_call": DATA, "tool": INNER, "state": STATE, "runtime": _runtime()}
            self._add_hook(use, hook, Record(libraries.TOOL_REQUEST, fields))
        if len(use.targets | use.sends.keys()) > 1:  # the model may call several tools at once
            use.fans_out = use.fans_out or None
        use.calls_tools = True
        return _with_own_keys(use, node.messages_key)

    def _tool(self, tool: Tool) -> Use:
        use = Use(reads={key for key in tool.state.values() if key})
        use.mentioned |= use.reads
        given = dict.fromkeys(tool.injected, UNKNOWN)
        given |= {name: DATA if key else STATE for name, key in tool.state.items()}
        if tool.runtime:
            given[tool.runtime] = _runtime()
        for function in tool.functions:
            named = dict.fromkeys(_parameters(function), DATA) | given
            use.add(self._read(function, Arguments(named=named), note_tool_result))
        if not tool.functions:
            use.add(Use.unknown())
        return use

    def _model(self, node: Model) -> Use:
        use = Use(writes={STRUCTURED_RESPONSE} if node.is_structured else set())
        for hook in node.hooks:
            fields = {"messages": DATA, "state": STATE, "response_format": INNER}
            self._add_hook(use, hook, Record(libraries.MODEL_REQUEST, fields))
        return _with_own_keys(use, MESSAGES)

    def _add_hook(self, use: Use, hook: Any, request: Record) -> None:
        given = Arguments((one(request), one(Kind.HANDLER)))
        use.add_part(libraries.hook_name(hook), self._read(hook, given, note_tool_result))


def _runtime() -> Values:
    fields = {"state": STATE, "tools": INNER, "tool_call_id": DATA}
    return one(Record(libraries.TOOL_RUNTIME, fields))


def _parameters(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def _with_own_keys(use: Use, messages_key: str) -> Use:
    """The node itself reads and writes the messages, so no part is named for them."""
    use.reads.add(messages_key)
    use.writes.add(messages_key)
    for part in use.parts.values():
        part.reads.discard(messages_key)
        part.writes.discard(messages_key)
    return use


def _fit_to_keys(use: Use, keys: frozenset[str], readable: frozenset[str]) -> None:
    """Settle what depends on the graph's keys."""
    use.reads |= use.attributes
    use.reads_known &= use.attributes <= keys | readable  # a property may read any key
    use.writes |= use.handed_back & keys
    if ROOT_KEY in keys:  # the state is a bare list or dict, whose items are no keys
        use.reads = {ROOT_KEY} if use.reads else set()
        use.writes = {ROOT_KEY} if use.writes else set()

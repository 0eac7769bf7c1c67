"""Follows one node through one step: what it returned, where it routed, how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Literal, Protocol

from langchain_core.messages import BaseMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand
from langgraph.types import Command, Send

from statelab.recording import failures, hooks, internals
from statelab.recording.conversations import flaws_in, outline_of_live
from statelab.recording.model import (
    ROOT_KEY,
    START,
    Failure,
    Mutation,
    Prompt,
    Recording,
    Shape,
    Task,
    ToolUse,
    Write,
)
from statelab.recording.reruns import RerunLog
from statelab.recording.schemas import implicit_fields
from statelab.recording.snapshots import freeze, tag_of
from statelab.recording.tool_uses import commands_in, tool_use
from statelab.recording.watching import InputWatch, StateWatch

# These never change their arguments, which spares two looks at the state in each step.
_PURE_REDUCERS = (None, "operator.add", "operator.or_", "add_messages")


class Child(Protocol):
    raised_interrupt: bool

    def recording(self, error: BaseException | None = None) -> Recording: ...


# Where a graph that starts now is entered: in the trace itself, or in the task that invokes it.
current_children: ContextVar[list[Child] | None] = ContextVar("current_children", default=None)


def reducer_mutations(shape: Shape, state: StateWatch) -> list[Mutation]:
    mutations = []
    for key in shape.keys:
        if key.reducer not in _PURE_REDUCERS and state.mutated([key.name]):
            mutations.append(Mutation(key.name, "reducer", str(key.reducer)))
    return mutations


class TaskLog:
    def __init__(
        self,
        task: internals.LiveTask,
        shape: Shape,
        state: StateWatch,
        alone: bool,
        rerun: RerunLog | None = None,
    ) -> None:
        self._name = internals.plain(task.name)
        self._thread = internals.thread_of(task)
        self._shape, self._state, self._alone, self.rerun = shape, state, alone, rerun
        self._carried = bool(task.writes)  # a cache hands in its writes only later
        self._sent = (freeze(task.input),) if internals.was_sent(task) else ()
        self._attempts = 0
        self._mutations: list[Mutation] = []
        self._own_changes: list[Mutation] = []  # harmless if the node returns those keys
        self._input: InputWatch | None = None
        self._reset()

    def _reset(self) -> None:
        self._during: Literal["node", "return", "router"] = "node"
        self._returned: Any = None
        self._unrouted: list[str] = []
        self._children: list[Child] = []
        self._swallowed = False
        self._error: Failure | None = None
        self._routed: list[str] = []
        self._router = ""
        self._sent_nothing: list[str] = []
        self._prompts: list[Prompt] = []
        self._tool_changes: list[Mutation] = []
        self._implicit: set[str] = set()
        self._to_parent = False
        self._tools: list[ToolUse] = []
        self._asked_for: tuple[str, ...] = ()
        self._edited: list[str] = []
        self._converted: tuple[Write, ...] = ()
        self._storage_error: BaseException | None = None
        self.questions: tuple[Any, ...] = ()

    @contextmanager
    def attempt(self, state: Any) -> Iterator[None]:
        if self._attempts:
            self._reset()
        self._attempts += 1
        self._input = InputWatch(state, self._state)
        if not (isinstance(state, dict) or self._sent or self._name == START):
            self._state.note_defaults(self._input.fields())
            self._converted = self._state.conversions(state)
        if self.rerun:
            self.rerun.start()
        outer, outer_task = current_children.get(), hooks.current_task.get()
        current_children.set(self._children)
        hooks.current_task.set(self)
        try:
            yield
            for child in self._children:
                self._swallowed |= child.raised_interrupt
        except GraphInterrupt as pause:
            self.questions = tuple(item.value for item in pause.args[0])
            raise
        except GraphBubbleUp as signal:
            self._to_parent = isinstance(signal, ParentCommand)
            raise
        except Exception as error:
            failure = failures.describe(error, self._state.recorded)
            during = self._during if failure.during == "run" else failure.during
            self._error = replace(failure, during=during, node=self._name)
            # A subgraph's checkpointer fails after its loop has ended.
            self._storage_error = error if "msgpack serializable" in failure.message else None
            raise
        finally:
            current_children.set(outer)
            hooks.current_task.set(outer_task)
            self._note_node_mutations()

    def returned(self, value: Any) -> None:
        is_given = self._name != START and self._input is not None and self._input.is_state(value)
        if not (is_given or isinstance(value, (dict, Command))):
            self._implicit = implicit_fields(value)
        self._note_node_mutations()
        self._returned, self._during = value, "return"

    def _note_node_mutations(self) -> None:
        given, self._input = self._input, None
        if given is None or self._name == START:
            return
        for key in self._state.mutated():
            self._mutations.append(Mutation(key, "node", self._name, shared=not self._alone))
        self._own_changes = self._changes_to(given, "node", self._name)

    def before_router(self, name: str, state: Any) -> InputWatch:
        # To give a router the new state, LangGraph has just run the reducers on a shallow copy.
        self._mutations += reducer_mutations(self._shape, self._state)
        self._during, self._router = "router", name
        return InputWatch(state, self._state)

    def after_router(self, name: str, given: InputWatch) -> None:
        for key in self._state.mutated():
            self._mutations.append(Mutation(key, "router", name, shared=not self._alone))
        self._mutations += self._changes_to(given, "router", name)

    def _changes_to(
        self, given: InputWatch, by: Literal["node", "router"], name: str
    ) -> list[Mutation]:
        if given.is_untouched():
            return []
        changes = [
            Mutation(key, by, name, assigned=True, removed=not given.has(key))
            for key in given.assigned()
        ]
        changes += [Mutation(key, by, name) for key in given.mutated()]
        return [change for change in changes if self._shape.key(change.key)]

    def routed(self, choice: Any, ends: dict[Any, str] | None) -> None:
        """Keep the choices that LangGraph is about to refuse, which leave no write behind."""
        labels = choice if isinstance(choice, (list, tuple)) else [choice]
        if not labels:
            self._sent_nothing.append(self._router)
        for label in labels:
            if isinstance(label, Send):
                self._routed.append(internals.plain(label.node))
            elif (label not in list(ends)) if ends else label is None:
                self._unrouted.append(str(label))
            elif isinstance(target := ends[label] if ends else label, str):
                self._routed.append(internals.plain(target))

    def asking(self, index: int, question: Any) -> None:
        if self.rerun:
            self.rerun.asking(index, question)

    def prompted(self, messages: list[BaseMessage]) -> None:
        self._prompts.append(Prompt(len(messages), flaws_in(outline_of_live(messages))))

    def replied(self, reply: BaseMessage) -> None:
        self._asked_for = tuple(call["name"] for call in getattr(reply, "tool_calls", ()))

    @contextmanager
    def using_tool(self, name: str, function: Any, state: Any) -> Iterator[list[Any]]:
        given = InputWatch(state, self._state)
        results: list[Any] = []
        try:
            with self.rerun.using_tool(function) if self.rerun else nullcontext():
                yield results
        finally:
            self._tools.append(tool_use(name, function, results))
            changes = self._changes_to(given, "node", self._name)
            self._tool_changes += [replace(change, tool=name) for change in changes]

    def editing(self, thread: Any, updates: list[Any]) -> None:
        if str(thread) == str(self._thread):
            self._edited += [str(key) for one in updates if isinstance(one, dict) for key in one]

    def caught_interrupt(self) -> None:
        self._swallowed = True

    def task(self, live: internals.LiveTask, graph: internals.Graph) -> Task:
        update = _update_in(self._returned, self._shape.key_names)
        writes, dropped = self._writes_and_dropped(live, update or [])
        return Task(
            node=self._name,
            writes=writes,
            dropped=dropped,
            refused=(freeze(self._returned),) if update is None else (),
            returned_none=self._returned is None and self._during != "node",
            sent=self._sent,
            next=(*sorted(internals.triggered_by(live.writes, graph)), *self._unrouted),
            goto=tuple(gotos(self._returned)),
            mutations=self._all_mutations(writes),
            interrupts=tuple(map(freeze, self.questions)),
            swallowed_interrupt=self._swallowed,
            attempts=self._attempts,
            error=self._error,
            children=self._child_recordings(),
            carried=self._carried,
            asked=internals.answers_taken(live) > 0,
            rerun=self.rerun.rerun(live) if self.rerun else None,
            prompts=tuple(self._prompts),
            routed=tuple(dict.fromkeys(self._routed)),
            sent_nothing=tuple(self._sent_nothing),
            to_parent=self._to_parent,
            tools=tuple(self._tools),
            asked_for=self._asked_for,
            edited=tuple(dict.fromkeys(self._edited)),
            converted=self._converted,
        )

    def _writes_and_dropped(
        self, live: internals.LiveTask, update: list[tuple[Any, Any]]
    ) -> tuple[tuple[Write, ...], tuple[Write, ...]]:
        """What the graph took from the node, and the rest of its `update`."""
        writes, written, dropped = [], set(), []
        for key, value in live.writes:
            if key in self._shape.key_names:
                writes.append(self._state.write(key, value))
                written.add(key)
        if self._implicit:
            writes = [replace(write, implicit=write.key in self._implicit) for write in writes]
        for key, value in update:
            if key not in written and not self._accepts(key):
                dropped.append(self._state.write(str(key), value))
            elif _is_text(value):
                writes = [_marked_as_text(write) if write.key == key else write for write in writes]
        return tuple(writes), tuple(dropped)

    def _all_mutations(self, writes: tuple[Write, ...]) -> tuple[Mutation, ...]:
        if not (self._mutations or self._own_changes or self._tool_changes):
            return ()
        # Where a tool is handed the node's own input, the node's entry already tells of it.
        own = {change.key for change in self._own_changes}
        changes = [*self._own_changes, *(c for c in self._tool_changes if c.key not in own)]
        written = {write.key for write in writes}
        lost = [change for change in changes if change.key not in written]
        return tuple(dict.fromkeys([*self._mutations, *lost]))

    def _child_recordings(self) -> tuple[Recording, ...]:
        if not self._children:
            return ()
        *earlier, last = self._children
        return (*(child.recording() for child in earlier), last.recording(self._storage_error))

    def _accepts(self, name: Any) -> bool:
        key = self._shape.key(name)
        if key is not None:
            return key.in_input or self._name != START
        # A value that LangGraph manages, such as `remaining_steps`, is seen but is no key.
        return any(name in node.sees for node in self._shape.nodes)


def _is_text(value: Any) -> bool:
    return isinstance(value[-1] if isinstance(value, list) and value else value, str)


def _marked_as_text(write: Write) -> Write:
    last = write.value[-1] if isinstance(write.value, list) and write.value else write.value
    return replace(write, was_text=True) if tag_of(last) == "message" else write


def gotos(returned: Any) -> Iterator[str]:
    for command in commands_in(returned):
        targets = [command.goto] if isinstance(command.goto, str | Send) else command.goto
        yield from (internals.plain(target) for target in targets if isinstance(target, str))


def _update_in(returned: Any, keys: tuple[str, ...]) -> list[tuple[Any, Any]] | None:
    """The keys and values that a node named. None if what it returned is no update."""
    if returned is None or ROOT_KEY in keys:
        return []
    if isinstance(returned, dict):
        return list(returned.items())
    if commands := commands_in(returned):
        own = [command for command in commands if command.graph != Command.PARENT]
        return [pair for command in own for pair in internals.update_of(command)]
    fields = {name for kind in type(returned).__mro__ for name in _annotated(kind)}
    return [] if fields.intersection(keys) and not isinstance(returned, BaseMessage) else None


def _annotated(kind: type) -> dict[str, Any]:
    return getattr(kind, "__annotations__", {})

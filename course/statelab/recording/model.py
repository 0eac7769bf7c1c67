"""What a run leaves behind: plain data that says who wrote what, and how it was merged.

Values are snapshots (see `snapshots`), so nothing here changes when the graph's objects do.
A step holds only its differences; `replay` gives the whole state around each one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

START = "__start__"
END = "__end__"
ROOT_KEY = "__root__"  # the one key of a state that is a bare list or dict

Snapshot = Any
State = dict[str, Snapshot]
# "stopped": it was cut off from outside, or a checkpoint doesn't say why it went no further.
Ending = Literal["done", "failed", "paused", "limit", "stopped"]


@dataclass(frozen=True)
class Key:
    """One key of the state, as the schema declares it."""

    name: str
    type: str = ""
    reducer: str | None = None
    ignored_reducer: str | None = None  # written in the annotation where LangGraph doesn't look
    default: tuple[Snapshot, ...] = ()  # the declared default, if there is one
    in_input: bool = True
    in_output: bool = True
    kinds: tuple[str, ...] = ()  # what its type allows, as `kind_of` names it; empty: anything
    item_kinds: tuple[str, ...] = ()  # the same for the items of a list
    lifetime: Literal["thread", "run", "step"] = "thread"  # how long LangGraph keeps a value
    reducer_fault: Literal["returns-none", "ignores-write"] | None = None  # plain from its source
    inner_reducers: tuple[tuple[str, str], ...] = ()  # fields of its type, and a reducer each names
    dict_default: tuple[Snapshot, ...] = ()  # a default in a TypedDict, which nothing applies
    quoted_reducer: str | None = None  # a reducer's name as a string, which is only a note
    alias: str | None = None  # the only name by which a Pydantic schema takes it


@dataclass(frozen=True)
class Access:
    """The keys that a function's source reads and returns."""

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    reads_known: bool = False  # False: it may read more than `reads`
    writes_known: bool = False
    returns_state: bool = False  # as `return state` and `{**state}` do
    reads_listed: bool = False  # `reads` is complete, apart from handing the state back
    probes: tuple[str, ...] = ()  # those of `reads` that it only asks about, as in an `assert`
    optional: tuple[str, ...] = ()  # those of `reads` that it can do without, as with `.get`
    compares: tuple[str, ...] = ()  # those of `reads` whose value it compares or tests the type of
    takes: tuple[str, ...] = ()  # keys that it reads with `pop` or `setdefault`
    constants: tuple[str, ...] = ()  # those of `writes` whose value is always one literal
    builds_on: tuple[str, ...] = ()  # keys whose new value it works out as `state[key] + ...`
    mentions: tuple[str, ...] = ()  # names that it assigns as attributes or passes as keywords
    narrows: bool = False  # it filters, slices or deletes from some collection
    drops_answer: bool = False  # it calls `interrupt()` and does nothing with the result
    refills: bool = False  # in a loop, it assigns to items of a dict that was made outside it


@dataclass(frozen=True)
class Node:
    name: str
    sees: tuple[str, ...] = ()  # the keys that its input schema lets through
    access: Access = Access()
    is_subgraph: bool = False
    deferred: bool = False
    tools: tuple[str, ...] = ()  # the names of those that it runs, if it is a `ToolNode`


@dataclass(frozen=True)
class Router:
    """The function of a conditional edge."""

    name: str
    source: str
    access: Access = Access()
    targets: tuple[str, ...] | None = None  # None: neither declared nor plain from its source
    fans_out: bool | None = False  # it may choose several targets at once; None: not known
    sees: tuple[str, ...] | None = None  # the keys that its input schema lets through


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    kind: Literal["direct", "join", "conditional", "goto"] = "direct"


@dataclass(frozen=True)
class Shape:
    """A graph as it was built. `nodes` leaves out START and END; `edges` names them."""

    name: str
    keys: tuple[Key, ...] = ()
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    routers: tuple[Router, ...] = ()
    sent: tuple[str, ...] = ()  # the nodes that `Send` can start several times in one step
    schema: str = ""  # the name of its state schema
    validates: bool = False  # the schema is a Pydantic model, which converts what a node is given

    @cached_property
    def key_names(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys)

    def key(self, name: str) -> Key | None:
        return next((key for key in self.keys if key.name == name), None)

    def node(self, name: str) -> Node | None:
        return next((node for node in self.nodes if node.name == name), None)

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """These nodes, and all that their edges can lead to."""
        reached, pending = set(), set(names)
        while pending:
            reached |= pending
            pending = {edge.target for edge in self.edges if edge.source in pending} - reached
        return reached


@dataclass(frozen=True)
class Location:
    """The line of the user's own code that raised."""

    function: str
    line: int
    source: str


@dataclass(frozen=True)
class Failure:
    """An exception, and what LangGraph was doing: preparing a node's `input`, running the `node`,
    taking its `return` value, running its `router`, or doing a step's `merge`."""

    type: str
    message: str
    during: Literal["input", "node", "return", "router", "merge", "run"] = "run"
    keys: tuple[str, ...] = ()  # the keys that it is about, where that is known
    node: str | None = None
    location: Location | None = None


@dataclass(frozen=True)
class Write:
    """One value that a node returned for one key."""

    key: str
    value: Snapshot
    extends_old: bool = False  # the write was the key's whole old list, followed by `value`
    is_old_object: bool = False  # the node handed back the very object that it was given
    overwrite: bool = False  # it was wrapped in `Overwrite`
    invalid: str | None = None  # why a Pydantic schema would refuse it
    was_text: bool = False  # it was returned as strings, of which LangGraph made messages
    implicit: bool = False  # a field's default, in a returned object that didn't name the field

    def whole(self, before: State) -> Snapshot:
        """The value as it was returned, given the state before the step."""
        return before[self.key] + self.value if self.extends_old else self.value


@dataclass(frozen=True)
class Mutation:
    """A value changed in place, rather than by a write."""

    key: str
    by: Literal["node", "router", "reducer"]
    name: str
    assigned: bool = False  # `state[key] = ...`, which changes only that function's own copy
    shared: bool = False  # nodes ran side by side, and any of them may have done it
    removed: bool = False  # of the assignments, `del state[key]` and `state.pop(key)`
    tool: str | None = None  # the node's tool that did it


@dataclass(frozen=True)
class Flaw:
    """Something in a list of messages that providers refuse."""

    kind: Literal[
        "orphan", "unanswered", "answered-twice", "empty", "late-system", "blank", "out-of-turn"
    ]
    call: str = ""  # the tool call's id
    tool: str = ""


@dataclass(frozen=True)
class Prompt:
    """The messages that a chat model was given."""

    size: int
    flaws: tuple[Flaw, ...] = ()


@dataclass(frozen=True)
class Rerun:
    """What a node that had called `interrupt()` did when the run was resumed."""

    answered: bool | None = None  # it took a new answer; None: not known
    repeated: tuple[str, ...] = ()  # variables outside the state that it changed again on its way
    questions: tuple[Snapshot, ...] = ()  # what it asked then and now, if those differ


@dataclass(frozen=True)
class ToolUse:
    """One call of a tool."""

    name: str
    reads: tuple[str, ...] = ()  # the keys that its source takes from the state
    updates: tuple[str, ...] = ()  # those in the `Command` that it returned
    to_parent: bool = False
    lists_sends: bool = False  # that command's `goto` is a list
    is_own: bool = False  # no library's
    error: Failure | None = None  # what it raised, if that became the text of its result


@dataclass(frozen=True)
class Task:
    """One node running once. The input is a task too, of the node START."""

    node: str
    writes: tuple[Write, ...] = ()
    dropped: tuple[Write, ...] = ()  # for keys that the schema lacks
    refused: tuple[Snapshot, ...] = ()  # what it returned, if that was no update at all
    returned_none: bool = False
    sent: tuple[Snapshot, ...] = ()  # its input, if a `Send` started it
    next: tuple[str, ...] = ()  # every node that it triggered, existing or not
    goto: tuple[str, ...] = ()  # those of them that a `Command` named
    mutations: tuple[Mutation, ...] = ()
    interrupts: tuple[Snapshot, ...] = ()  # what it asked when it paused
    swallowed_interrupt: bool = False
    attempts: int = 1  # 0: it didn't run; any writes are from a cache or from before a pause
    error: Failure | None = None
    children: tuple[Recording, ...] = ()  # the graphs that ran inside it
    carried: bool = False  # it had finished before a pause, and only its writes are merged now
    asked: bool = False  # an `interrupt()` gave it an answer
    rerun: Rerun | None = None
    prompts: tuple[Prompt, ...] = ()
    routed: tuple[str, ...] = ()  # those of `next` that a router chose, and END
    sent_nothing: tuple[str, ...] = ()  # its routers that returned an empty list
    shares_input: bool = False  # an earlier `Send` to this node carried the very same object
    to_parent: bool = False  # a `Command.PARENT` came from it, or from a graph inside it
    tools: tuple[ToolUse, ...] = ()
    asked_for: tuple[str, ...] = ()  # the tools that its model's last reply called
    edited: tuple[str, ...] = ()  # keys that it gave to `update_state`, for its own thread
    converted: tuple[Write, ...] = ()  # values that Pydantic gave it in place of the state's
    unread: bool = False  # a graph that ran inside it has checkpoints, but couldn't be found


@dataclass(frozen=True)
class Change:
    """How one key differs after a step. `append` joins `value` to a list or a string, `splice`
    puts it in place of a list's `[start:stop]`, and `update` merges it into a dict."""

    key: str
    kind: Literal["set", "append", "splice", "update", "unset"]
    value: Snapshot = None
    start: int = 0
    stop: int = 0

    def applied_to(self, old: Snapshot) -> Snapshot:
        match self.kind:
            case "append":
                return old + self.value
            case "splice":
                return old[: self.start] + self.value + old[self.stop :]
            case "update":
                return old | self.value
            case _:
                return self.value


@dataclass(frozen=True)
class Step:
    """A superstep: tasks run side by side, then their writes are merged in the order of `tasks`."""

    number: int  # its place in the recording; step 0 takes the input
    tasks: tuple[Task, ...] = ()
    changes: tuple[Change, ...] = ()
    merged: bool = True  # False: the step failed or paused first
    mutations: tuple[Mutation, ...] = ()  # by reducers
    error: Failure | None = None  # in preparing or merging it; a node's own error is its task's
    unstored: bool = False  # the checkpoints have its outcome, which may be that of several steps

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(task.node for task in self.tasks if not task.carried)

    def writes_to(self, key: str) -> list[tuple[Task, Write]]:
        return [(task, write) for task in self.tasks for write in task.writes if write.key == key]

    def applied_to(self, before: State) -> State:
        after = dict(before)
        for change in self.changes:
            if change.kind == "unset":
                del after[change.key]
            else:
                after[change.key] = change.applied_to(after.get(change.key))
        return after


@dataclass(frozen=True)
class Waiting:
    """A node that a thread had yet to run, and what had stopped it."""

    node: str
    cause: Literal["interrupt", "breakpoint", "error", "unknown"] = "unknown"


@dataclass(frozen=True)
class Edit:
    """One `update_state` since the thread's last run."""

    before: State = field(default_factory=dict)  # of the keys that it touched
    writes: tuple[Write, ...] = ()  # none if the checkpointer didn't keep them
    changes: tuple[Change, ...] = ()
    waiting: tuple[Waiting, ...] = ()  # before the edit
    as_node: str | None = None  # the waiting node that it stood in for


@dataclass(frozen=True)
class Alteration:
    """A part of a key's value that a checkpoint gives back as something else."""

    key: str
    stored: str  # its type
    restored: str
    detail: str = ""  # the attribute that is lost, if the type stays
    is_equal: bool = False  # it is a plain number or string now, equal to what it was
    is_rebuilt: bool = False  # `detail` was stored, and the class's own code changed it


@dataclass(frozen=True)
class Unstorable:
    """The first value that a checkpointer refused."""

    step: int
    node: str
    place: Literal["key", "send", "interrupt"]
    key: str | None = None
    type: str = ""  # of the smallest part that it refuses


@dataclass(frozen=True)
class Arrival:
    """What the caller asked for, and what the thread was waiting for."""

    given: Literal["input", "nothing", "command", "edit"]  # "edit": no run has followed those yet
    goto: tuple[str, ...] = ()  # of that command
    waiting: tuple[Waiting, ...] = ()
    edits: tuple[Edit, ...] = ()
    behind: Literal["run", "edit"] | None = None  # what the thread has after the named checkpoint
    strays: tuple[str, ...] = ()  # nodes that it was waiting for, and that the graph no longer has
    stops_after: bool = False  # the graph has an `interrupt_after`, which may be its last node's
    altered: tuple[Alteration, ...] = ()  # known only if this process traced the storing run too
    lost_stops: tuple[str, ...] = ()  # nodes where only that run had a breakpoint; known likewise


@dataclass(frozen=True)
class Recording:
    """One invocation of one graph.

    Step 0 is always the input. When the run is `resumed`, it has no task, unless a `Command`
    brought an update, and `initial` is the state at the pause.
    """

    shape: Shape
    initial: State = field(default_factory=dict)  # reducers' empty values, or the thread's state
    steps: tuple[Step, ...] = ()
    ending: Ending = "done"
    waiting: tuple[str, ...] = ()  # the nodes that would run next
    error: Failure | None = None
    thread: str | None = None
    checkpointed: bool = False
    continued: bool = False  # the thread already had a state
    resumed: bool = False
    resume: tuple[Snapshot, ...] = ()  # the answer given to an interrupt
    unserializable: tuple[str, ...] = ()  # keys that the checkpointer could not store
    arrival: Arrival | None = None  # None in a run that an earlier release saved
    altered: tuple[Alteration, ...] = ()  # in the final state
    unstable: tuple[str, ...] = ()  # unwritten keys whose default differed from node to node
    unstorable: tuple[Unstorable, ...] = ()
    to_parent: bool = False  # it was left with `Command.PARENT`
    reshaped: bool = False  # an option made `invoke` return something other than the state
    stored: bool = False  # it was read from checkpoints, not seen as it ran
    hidden: tuple[str, ...] = ()  # the names of the secrets that were left out

    def replay(self) -> Iterator[tuple[Step, State, State]]:
        """Each step, with the state before and after it."""
        before = self.initial
        for step in self.steps:
            after = step.applied_to(before)
            yield step, before, after
            before = after

    def final_state(self) -> State:
        state = self.initial
        for step in self.steps:
            state = step.applied_to(state)
        return state

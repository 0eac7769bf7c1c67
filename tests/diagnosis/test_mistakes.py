"""Each kind of mistake gets its finding and no other, on its own and inside a subgraph."""

import operator
import threading
from dataclasses import dataclass, field
from typing import Annotated, Optional, TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, MessagesState
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel, Field

from statelab import Run, expect, trace
from support.graphs import THREAD, State, leaves, line, wired


class Narrow(TypedDict):
    title: str


class PlainChat(TypedDict):
    messages: list


class Joined(TypedDict):
    answer: Annotated[str, operator.add]
    tries: Annotated[int, operator.add]


class AddedDicts(TypedDict):
    notes: Annotated[dict, operator.add]


class OptionalTrail(TypedDict):
    trail: Optional[Annotated[list, operator.add]]  # noqa: UP045


class DescribedTrail(TypedDict):
    trail: Annotated[list, operator.add, "the nodes so far"]


@dataclass
class Budget:
    credit: Annotated[int, operator.add] = 10
    title: str = ""


class Seeded(BaseModel):
    trail: Annotated[list[str], operator.add] = Field(default_factory=lambda: ["seed"])


class Form(BaseModel):
    title: str
    stars: int = Field(default=0, le=5)
    tags: list[str] = []


@dataclass
class Needy:
    title: str
    tags: list = field(default_factory=list)


class Anything(TypedDict):
    tool: object


def extend_in_place(old, new):
    old += new
    return old


class InPlace(TypedDict):
    trail: Annotated[list, extend_in_place]


class Spreading(TypedDict):
    trail: Annotated[list, lambda old, new: [*old, *new]]


def appends(state):
    state["trail"].append("x")


def assigns(state):
    state["title"] = "lost"


def edits_message(state):
    state["messages"][0].content = "edited"


def appends_to_model(state):
    state.tags.append("lost")


def router_that_assigns(state):
    state["title"] = "why"
    return END


def router_that_appends(state):
    state["trail"].append("routed")
    return END


def narrow_reader(state: Narrow):
    return {"title": str(state["value"])}


def quiet_narrow_reader(state: Narrow):
    return {"title": str(state.get("value"))}


def swallows(state):
    try:
        interrupt("approve?")
    except Exception:
        return {"title": "failed"}


def nothing(state):
    return None


def sets(**update):
    return lambda state: update


def retry_loop():
    node = {"answer": lambda s: {"answer": f"Attempt {s['tries']}.", "tries": 1}}
    routers = {"answer": lambda s: END if s["tries"] > 1 else "answer"}
    return wired("START>answer", Joined, routers, **node)


def routed(router, node=nothing, schema=State):
    return wired("START>a", schema, {"a": router}, a=node, review=nothing)


def washing(dry):
    return line(wash=leaves("wash"), dry=dry)


DRYER = line(dry=leaves("dry"))
COUNTER = line(Joined, count=sets(tries=1))
HELLO = {"messages": [("user", "hello")]}

# code, key, the nodes named first, words in the message, the graph, its input
MISTAKES = {
    "equal parallel writes": (
        *("parallel-write", "value", ("a", "b"), "`a` → `1`, `b` → `1`"),
        *(wired("START>a START>b", a=sets(value=1), b=sets(value=1)), {}),
    ),
    "whole state in parallel": (
        *("parallel-write", "value", ("a", "b"), "from `b` is only the old"),
        *(wired("START>a START>b", a=sets(value=1), b=lambda s: s), {"value": 0}),
    ),
    "two overwrites": (
        *("parallel-write", "trail", ("a", "b"), "Overwrite"),
        wired("START>a START>b", a=sets(trail=Overwrite([])), b=sets(trail=Overwrite([]))),
        {},
    ),
    "unknown key": ("unknown-key", "stars", ("a",), "`title`", line(a=sets(stars=5)), {}),
    "wrong case": ("unknown-key", "Title", ("a",), "mean `title`", line(a=sets(Title="x")), {}),
    "unknown key in a command": (
        *("unknown-key", "titel", ("a",), "mean `title`"),
        *(line(a=lambda s: Command(update={"titel": "x"})), {}),
    ),
    "unknown input": ("unknown-key", "Title", (), "The input", line(a=nothing), {"Title": "x"}),
    "read too early": (
        *("unset-key", "title", ("a", "b"), "written by `b`"),
        *(line(a=lambda s: {"value": len(s["title"])}, b=lambda s: {"title": "x"}), {}),
    ),
    "router reads too early": (
        *("unset-key", "title", (), "no value yet", routed(lambda s: s["title"]), {}),
    ),
    "misspelt read": (
        *("unset-key", "Title", ("a",), "mean `title`"),
        *(line(a=lambda s: {"value": s["Title"]}), {"title": "x"}),
    ),
    "hidden key": ("unset-key", "value", ("a",), "annotation", line(a=narrow_reader), {"value": 1}),
    "hidden key, with get": (
        *("unset-key", "value", ("a",), "annotation", line(a=quiet_narrow_reader), {"value": 1}),
    ),
    "key left out of a send": (
        *("unset-key", "title", ("b",), "`Send`"),
        wired("START>a", State, {"a": lambda s: Send("b", {})}, a=nothing, b=lambda s: s["title"]),
        {"title": "x"},
    ),
    "append": ("mutation", "trail", ("a",), "in place", line(a=appends), {}),
    "assignment": ("mutation", "title", ("a",), "was lost", line(a=assigns), {}),
    "edited message": (
        *("mutation", "messages", ("a",), "in place", line(MessagesState, a=edits_message), HELLO),
    ),
    "append to a model's copy": (
        *("mutation", "tags", ("a",), "in place", line(Form, a=appends_to_model), {"title": "x"}),
    ),
    "append beside an innocent": (
        *("mutation", "trail", ("b",), "`b` changed"),
        *(wired("START>a START>b", a=lambda s: {"value": 1}, b=appends), {}),
    ),
    "router assigns": (
        *("mutation", "title", ("router_that_assigns",), "lost", routed(router_that_assigns), {}),
    ),
    "router appends": (
        *("mutation", "trail", ("router_that_appends",), "router"),
        *(routed(router_that_appends, leaves("a")), {}),
    ),
    "reducer in place": (
        *("mutation", "trail", ("extend_in_place",), "reducer", line(InPlace, a=leaves("a")), {}),
    ),
    "reducer in place before a router": (
        *("mutation", "trail", ("extend_in_place",), "twice"),
        *(routed(lambda s: END, leaves("a"), InPlace), {}),
    ),
    "old plus new": (
        *("resent-values", "trail", ("dry",), "['wash']"),
        *(washing(lambda s: {"trail": s["trail"] + ["x"]}), {}),
    ),
    "whole state": ("resent-values", "trail", ("dry",), "['wash']", washing(lambda s: s), {}),
    "whole state with a sum": (
        *("resent-values", "tries", ("b",), "`2`"),
        *(line(Joined, a=sets(tries=2), b=lambda s: {**s, "answer": "x"}), {}),
    ),
    "messages built anew": (
        *("resent-values", "messages", ("a",), "hello"),
        line(MessagesState, a=lambda s: {"messages": [m.text for m in s["messages"]] + ["x"]}),
        HELLO,
    ),
    "subgraph": ("subgraph-echo", "trail", ("dry",), "['wash']", washing(DRYER), {}),
    "wrapped subgraph": (
        *("subgraph-echo", "trail", ("dry",), "['wash']", washing(lambda s: DRYER.invoke(s)), {}),
    ),
    "subgraph and a sum": (
        *("subgraph-echo", "tries", ("b",), "`2`", line(Joined, a=sets(tries=2), b=COUNTER), {}),
    ),
    "plain messages": (
        *("lost-history", "messages", ("a",), "hello"),
        *(line(PlainChat, a=sets(messages=[AIMessage("hi")])), HELLO),
    ),
    "joined answers": ("string-add", "answer", ("answer",), "0.Attempt", retry_loop(), {}),
    "tuple": ("wrong-shape", "trail", ("a",), "`tuple`", line(a=sets(trail=("x",))), {}),
    "string": ("wrong-shape", "trail", ("a",), "`list[str]`", line(a=sets(trail="x")), {}),
    "string before a router": (
        *("wrong-shape", "trail", ("a",), "`str`", routed(lambda s: END, sets(trail="x")), {}),
    ),
    "string spread": (
        *("wrong-shape", "trail", ("a",), "letter", line(Spreading, a=sets(trail="abc")), {}),
    ),
    "add on dicts": (
        *("wrong-shape", "notes", ("a",), "works on", line(AddedDicts, a=sets(notes={"a": 1})), {}),
    ),
    "brackets on a model": (
        *("wrong-shape", None, ("a",), "dot", line(Form, a=lambda s: s["title"]), {"title": "x"}),
    ),
    "dot on a dict": (
        *("wrong-shape", "title", ("a",), "brackets", line(a=lambda s: s.title), {"title": "x"}),
    ),
    "bare string": ("wrong-shape", None, ("a",), "'done'", line(a=lambda s: "done"), {}),
    "bare message": (
        *("wrong-shape", None, ("a",), "AIMessage"),
        *(line(MessagesState, a=lambda s: AIMessage("hi")), HELLO),
    ),
    "list as input": ("wrong-shape", None, (), "The input", line(a=nothing), ["x"]),
    "overwrite on a plain key": (
        *(
            "wrong-shape",
            "title",
            ("a",),
            "value inside it",
            line(a=sets(title=Overwrite("x"))),
            {},
        ),
    ),
    "optional outside": (
        *("ignored-reducer", "trail", ("b",), "operator.add"),
        *(line(OptionalTrail, a=leaves("a"), b=leaves("b")), {}),
    ),
    "metadata after": (
        *("ignored-reducer", "trail", ("a",), "last", line(DescribedTrail, a=leaves("a")), {}),
    ),
    "dataclass default": (
        *("ignored-default", "credit", (), "`10`, but it started as `0`"),
        *(line(Budget, a=sets(credit=-1)), {"title": "x"}),
    ),
    "pydantic default": (
        *("ignored-default", "trail", (), "['seed']", line(Seeded, a=leaves("a")), {}),
    ),
    "uneven branches": (
        *("repeated-join", None, ("serve",), "`a`, `c`"),
        wired(
            "START>a START>b b>c a>serve c>serve serve>bill",
            **{name: leaves(name) for name in ("a", "b", "c", "serve", "bill")},
        ),
        {},
    ),
    "goto and edge": (
        *("goto-and-edge", None, ("a", "refund", "charge"), "followed too"),
        wired(
            "START>a a>charge", a=lambda s: Command(goto="refund"), refund=nothing, charge=nothing
        ),
        {},
    ),
    "goto the end and edge": (
        *("goto-and-edge", None, ("a",), "`END`"),
        *(line(a=lambda s: Command(goto=END), charge=nothing), {}),
    ),
    "misspelt route": ("unknown-route", None, ("a",), "`review`", routed(lambda s: "reveiw"), {}),
    "quoted end": ("unknown-route", None, ("a",), "quotes", routed(lambda s: "END"), {}),
    "no route": ("unknown-route", None, ("a",), "`None`", routed(lambda s: None), {}),
    "unmapped route": (
        *("unknown-route", None, ("a",), "'no'", routed((lambda s: "no", {"yes": "review"})), {}),
    ),
    "required field": (
        *("invalid-state", "title", ("b",), "until `b`"),
        *(line(Form, a=nothing, b=lambda s: {"title": "x"}), {"stars": 1}),
    ),
    "required dataclass field": (
        *("invalid-state", "title", (), "requires", line(Needy, a=nothing), {"tags": []}),
    ),
    "bad write in the middle": (
        *("invalid-state", "stars", ("a",), "refused"),
        *(line(Form, a=sets(stars="many"), b=nothing), {"title": "x"}),
    ),
    "bad write at the end": (
        *("invalid-state", "stars", ("a",), "no error was raised"),
        *(line(Form, a=sets(stars=9)), {"title": "x"}),
    ),
    "swallowed interrupt": ("swallowed-interrupt", None, ("a",), "except", line(a=swallows), {}),
    "stuck loop": (
        *("endless-loop", "value", ("a",), "depends on `value`"),
        *(routed(lambda s: END if s["value"] else "a", leaves("a")), {"value": 0}),
    ),
    "loop of fixed edges": (
        *("endless-loop", None, (), "Fixed edges"),
        *(wired("START>a a>b b>a", a=leaves("a"), b=leaves("b")), {}),
    ),
}
LIMIT = {"recursion_limit": 12}


class Outer(TypedDict):
    done: bool


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_its_finding_and_no_other(name, tmp_path):
    code, key, nodes, words, graph, given = MISTAKES[name]
    run = trace(graph, given, LIMIT)
    [found] = run.findings
    assert (found.code, found.key, found.nodes[: len(nodes)]) == (code, key, nodes)
    assert words in found.message
    assert 0 <= found.step < len(run.steps)
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").findings == [found]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_found_inside_a_subgraph_too(name):
    code, key, _, _, graph, given = MISTAKES[name]

    def wrapper(state):
        graph.invoke(given, LIMIT)

    [found] = trace(line(Outer, first=nothing, inner=wrapper), {}).findings
    assert (found.code, found.key, found.step) == (code, key, 2)
    assert found._inside


def codes(run):
    return [(found.code, found.key) for found in run.findings]


def test_a_mutation_in_a_subgraph_is_laid_to_the_inner_node_alone():
    graph = line(PlainChat, outer=line(PlainChat, inner=lambda s: s["messages"].append("x")))
    assert [found.nodes for found in trace(graph, {"messages": []}).findings] == [("inner",)]


def test_a_history_sent_again_to_its_thread_is_found():
    graph = line(MessagesState, InMemorySaver(), a=lambda s: {"messages": [AIMessage("hi")]})
    graph.invoke(HELLO, THREAD)
    history = [{"role": "user", "content": "hello"}, ("ai", "hi"), HumanMessage("more")]
    assert codes(trace(graph, {"messages": history}, THREAD)) == [("resent-values", "messages")]


def test_a_new_turn_that_wipes_a_plain_conversation_is_found():
    graph = line(PlainChat, InMemorySaver(), a=nothing)
    graph.invoke(HELLO, THREAD)
    run = trace(graph, {"messages": [("user", "more")]}, THREAD)
    assert codes(run) == [("lost-history", "messages")]


def test_a_thread_without_a_checkpointer_is_found():
    assert codes(trace(line(a=nothing), {}, THREAD)) == [("no-checkpointer", None)]
    assert codes(trace(line(a=nothing), Command(resume=1))) == [("no-checkpointer", None)]


@pytest.mark.parametrize("value", [threading, threading.Lock()], ids=["module", "lock"])
@pytest.mark.parametrize("in_input", [True, False])
def test_what_a_checkpointer_cannot_store_is_found(value, in_input):
    graph = line(Anything, InMemorySaver(), a=sets(tool=value), b=sets(tool=None))
    run = trace(graph, {"tool": value if in_input else 1}, THREAD)
    assert isinstance(run.error, TypeError)
    assert codes(run) == [("unserializable", "tool")]


def test_a_subgraphs_pause_that_its_wrapper_catches_is_found():
    child = line(ask=lambda s: {"title": interrupt("?")})

    def wrapper(state):
        try:
            return child.invoke(state)
        except Exception:
            return {}

    run = trace(line(State, InMemorySaver(), wrapper=wrapper), {}, THREAD)
    assert [(f.code, f.nodes) for f in run.findings] == [("swallowed-interrupt", ("wrapper",))]


def test_a_key_left_behind_by_a_command_to_the_parent_is_found():
    child = line(a=sets(value=1), b=lambda s: Command(goto="pay", graph=Command.PARENT))
    run = trace(wired("START>child", child=child, pay=lambda s: {"title": s["value"]}), {})
    assert "`a`, inside `child`, wrote `1` to `value`" in run.findings[0].message
    expect(run, error=KeyError, finding="unset-key")
    assert trace(child, {})._recording.error.type == "ParentCommand"

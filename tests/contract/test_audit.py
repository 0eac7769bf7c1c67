import functools
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send

from statelab import audit, trace
from statelab.errors import StatelabError
from statelab.recording.sources import read_function
from support.graphs import THREAD, State, leaves, line, wired

KEY = "title"


def built_up(state):
    update = {"value": 1}
    if "title" in state:
        update["trail"] = [state.get("title")]
    return update


def delegating(state):
    return built_up(state)


def guarded(node):
    @functools.wraps(node)
    def wrapper(state):
        try:
            return node(state)
        except ValueError:
            return {"errors": ["failed"]}

    return wrapper


def updated(state):
    update = {}
    update.update(state["extra"])
    return update


@pytest.mark.parametrize(
    ("node", "reads", "writes"),
    [
        (lambda s: {"value": s.value + 1}, {"value"}, {"value"}),
        (lambda s: {KEY: s[KEY]}, {"title"}, {"title"}),
        (
            lambda s: Command(update={"value": 1}, goto="b") if s["trail"] else None,
            {"trail"},
            {"value"},
        ),
        (built_up, {"title"}, {"value", "trail"}),
        (delegating, {"title"}, {"value", "trail"}),
        (guarded(built_up), {"title"}, {"value", "trail", "errors"}),
        (updated, {"extra"}, None),
        (lambda s: {**s, "value": 1}, None, None),
        (lambda s: {"value": len(s.keys())}, None, {"value"}),
        (lambda s: {k: 1 for k in s["trail"]}, {"trail"}, None),  # noqa: C420
        (eval("lambda s: {'value': 1}"), None, None),
    ],
)
def test_source_says_what_is_plain_and_no_more(node, reads, writes):
    access = read_function(node).access()
    assert (set(access.reads) if access.reads_known else None) == reads
    assert (set(access.writes) if access.writes_known else None) == writes


def sets_value(state):
    return {"value": 1}


def idle(state):
    return None


def concerns(graph, *runs):
    return {(concern.code, concern.key) for concern in audit(graph, *runs).concerns}


def test_each_key_has_its_readers_writers_and_reducer():
    graph = line(a=sets_value, b=lambda s: {"trail": [str(s["value"])]})
    keys = audit(graph).keys
    assert (keys["value"].writers, keys["value"].readers) == (("a",), ("b",))
    assert (keys["value"].reducer, keys["trail"].reducer) == (None, "operator.add")
    assert concerns(graph) == {("unused", "title"), ("never-read", "trail")}


def test_a_key_that_nobody_writes_is_settled_by_a_run_that_gives_it():
    graph = line(a=lambda s: {"value": len(s["title"])})
    assert ("never-written", "title") in concerns(graph)
    assert ("never-written", "title") not in concerns(graph, trace(graph, {"title": "x"}))


def test_what_the_source_hides_is_unknown_until_a_run_shows_it():
    graph = line(a=lambda s: dict.fromkeys(s.keys() | {"title"}, []))  # noqa: RUF024
    assert concerns(graph) == set()
    assert "unknown which other keys are read or written by `a`" in repr(audit(graph))
    assert audit(graph, trace(graph, {})).keys["title"].writers == ("a",)


def both(state):
    return ["a", "b"] if state["title"] else ["a"]


def either(state):
    return "a" if state["title"] else "b"


def gathered(state):
    names = ["a"]
    if state["title"]:
        names.append("b")
    return names


def each(state):
    return [Send("a", {}) for _ in state["trail"]]


@pytest.mark.parametrize(
    ("edges", "router", "collides"),
    [
        ("x>a x>b", None, True),
        ("", both, True),
        ("", gathered, True),
        ("", each, True),
        ("x>c x>d c>a d>b", None, True),
        ("x>b", lambda s: "a" if s["title"] else END, True),
        ("", either, False),
        ("x>a a>b", None, False),
        ("x>a x>c c>b", None, False),
        ("x>c x>d d>a c+a>b", None, False),
    ],
)
def test_a_collision_is_foreseen_only_where_a_path_allows_it(edges, router, collides):
    nodes = {"x": idle, "a": sets_value, "b": sets_value, "c": idle, "d": idle}
    graph = wired(f"START>x {edges}", State, {"x": router} if router else None, **nodes)
    assert (("possible-collision", "value") in concerns(graph)) == collides


def test_writers_side_by_side_are_fine_with_a_reducer():
    graph = wired("START>a START>b", a=leaves("a"), b=leaves("b"))
    assert ("possible-collision", "trail") not in concerns(graph)


def test_a_subgraph_writes_every_key_that_it_hands_back():
    graph = wired("START>a START>b", a=sets_value, b=line(c=leaves("c")))
    assert ("possible-collision", "value") in concerns(graph)


def test_a_router_with_unknown_targets_is_said_to_be_so():
    graph = wired("START>a", State, {"a": lambda s: s["title"]}, a=idle)
    assert ("unknown-routes", None) in concerns(graph)


def test_names_stay_text_and_a_foreign_run_is_refused():
    graph = line(**{"<b>": sets_value})
    assert "<b>" not in audit(graph)._repr_html_()
    with pytest.raises(StatelabError, match="another graph"):
        audit(graph, trace(line(a=idle), {}))


@pytest.mark.parametrize(("deferred", "collides"), [("a", False), ("ab", True)])
def test_deferred_nodes_share_a_step_only_with_each_other(deferred, collides):
    builder = StateGraph(State).add_node("c", idle)
    for name in "ab":
        builder.add_node(name, sets_value, defer=name in deferred)
    graph = builder.add_edge(START, "a").add_edge(START, "c").add_edge("c", "b").compile()
    assert (("possible-collision", "value") in concerns(graph)) == collides
    assert (trace(graph, {}).error is not None) == collides


def test_a_router_that_may_return_a_list_makes_a_collision_unknown():
    router = (lambda s: s["trail"], ["a", "b"])
    graph = wired("START>x", State, {"x": router}, x=idle, a=sets_value, b=sets_value)
    assert ("unknown-collision", "value") in concerns(graph)


def test_one_doubt_about_several_keys_is_shown_once():
    graph = wired("START>a START>b", a=lambda s: {"title": "", "value": 1}, b=lambda s: {**s})
    report = audit(graph)
    assert [c.key for c in report.concerns if c.code == "unknown-collision"] == ["title", "value"]
    assert repr(report).count("can collide") == 1
    assert "writes to `title`, `value` can collide" in repr(report)


@pytest.mark.parametrize(
    ("chooser", "collides"),
    [
        (lambda s: Command(goto=["a", "b"]), True),
        (lambda s: Command(goto="a" if s.get("title") else "b"), False),
        (lambda s: Command(goto=[Send(name, {}) for name in ("a", "c")]), False),
        (lambda s: Command(goto=Send("a", {})), False),
    ],
)
def test_a_goto_collides_only_if_a_run_does(chooser, collides):
    graph = wired("START>x", x=chooser, a=sets_value, b=sets_value, c=idle)
    run = trace(graph, {})
    assert (run.error is not None) == collides
    assert (("possible-collision", "value") in concerns(graph)) == collides
    assert (("possible-collision", "value") in concerns(graph, run)) == collides


def named(state) -> str:
    return state["title"]


@pytest.mark.parametrize(
    "router", [(named, ["a", "b"]), (lambda s: s["title"] == "a", {True: "a", False: "b"}), named]
)
def test_a_router_that_gives_one_answer_raises_no_doubt(router):
    graph = wired("START>x", State, {"x": router}, x=idle, a=sets_value, b=sets_value)
    runs = [trace(graph, {"title": title}) for title in "ab"]
    assert not {code for code, _ in concerns(graph, *runs) if code.endswith("collision")}


class Job(TypedDict):
    item: str


def work(state: Job):
    return {"trail": [state["item"]]}


def hidden_sends(state):
    return list(map(Send, ["work"], [{"item": "x"}]))


def test_a_key_that_a_send_supplies_is_not_unwritten():
    router = (lambda s: [Send("work", {"item": item}) for item in s["trail"]], ["work"])
    graph = wired("START>x", State, {"x": router}, x=idle, work=work)
    assert ("never-written", "item") not in concerns(graph)
    assert "`item`: written by a `Send` to `work`; read by `work`" in repr(audit(graph))


def test_a_run_shows_a_send_that_the_source_hides():
    graph = wired("START>x", State, {"x": (hidden_sends, ["work"])}, x=idle, work=work)
    assert ("never-written", "item") not in concerns(graph)
    assert audit(graph).keys["item"].sent_to == ()
    assert audit(graph, trace(graph, {})).keys["item"].sent_to == ("work",)


def test_a_reader_that_no_send_reaches_still_lacks_the_key():
    routers = {"x": lambda s: Send("work", {"item": "x"})}
    graph = wired("START>x work>later", State, routers, x=idle, work=work, later=work)
    (concern,) = [c for c in audit(graph).concerns if c.code == "never-written"]
    assert (concern.key, concern.nodes) == ("item", ("later",))


def test_a_key_that_the_thread_holds_is_not_unwritten():
    def read(state):
        return {"value": len(state["title"]) + len(state["trail"])}

    graph = line(checkpointer=InMemorySaver(), a=read)
    graph.invoke({"title": "x"}, THREAD)
    report = audit(graph, trace(graph, {"value": 0}, THREAD))
    assert report.keys["title"].in_thread
    # Its reducer's empty list is in the thread too, but nobody gave that.
    assert [c.key for c in report.concerns if c.code == "never-written"] == ["trail"]


def test_a_subgraphs_command_to_its_parent_writes_there():
    child = line(Job, up=lambda s: Command(graph=Command.PARENT, update={"value": 1}))
    assert audit(line(child=child)).keys["value"].writers == ("child",)
    assert ("unknown-key", "value") not in concerns(child)


def test_a_bare_dict_has_no_unknown_key():
    assert "unknown-key" not in {code for code, _ in concerns(line(dict, a=sets_value))}


def test_a_run_that_contradicts_the_source_makes_the_node_unknown():
    def lying(state) -> dict:
        return eval("Command(graph=Command.PARENT, update={'value': 1})")

    graph = line(child=line(Job, lying=lying))
    assert audit(graph).keys["title"].unknown_writers == ()
    keys = audit(graph, trace(graph, {})).keys
    assert (keys["value"].writers, keys["title"].unknown_writers) == (("child",), ("child",))

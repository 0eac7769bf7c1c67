"""A finding blames only what is at fault, and its words fit the graph that it is about."""

import operator
from typing import Annotated, NotRequired, Required

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import before_agent, before_model
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Overwrite, Send

from statelab import expect, trace
from statelab.chat import ScriptedChatModel
from statelab.diagnosis import every_finding
from statelab.diagnosis.grouping import group_by_cause
from support.graphs import State, leaves, line, wired
from support.twins import added, calling, mistake, result, schema, sets

HI = {"messages": [("human", "hi")]}


def agent(*replies, tools=(), **options):
    left = iter([*replies, "Done."])
    return create_agent(ScriptedChatModel(lambda messages: next(left)), tools, **options)


def with_doubts(run):
    return [found._entry for found in group_by_cause(every_finding(run._recording))]


def failure_of(run, expected):
    with pytest.raises(AssertionError) as failure:
        expect(run, expected)
    return str(failure.value)


def remove_old(state, runtime=None):
    return {"messages": [RemoveMessage(id=m.id) for m in state["messages"][:-4]]}


@pytest.mark.parametrize("name", ["forget_old", "clear_old"])
def test_finding_no_old_message_to_remove_is_right(name):
    hook = before_model(name=name)(remove_old)
    assert trace(agent(middleware=[hook]), HI).findings == []
    assert trace(line(MessagesState, **{name: remove_old}), HI).findings == []


class Counts(AgentState):
    count: Annotated[int, operator.add]


def test_a_hook_that_cleans_and_has_nothing_to_add_is_right():
    @before_model(state_schema=Counts)
    def clean_input(state, runtime):
        return {"count": state["messages"][-1].text.count("@")}

    assert trace(agent(middleware=[clean_input]), {**HI, "count": 2}).findings == []


def counting(start, amount):
    @before_agent(state_schema=Counts)
    def reset_count(state, runtime):
        return start

    @before_model(state_schema=Counts)
    def count(state, runtime):
        return {"count": amount(state)}

    return trace(agent(middleware=[reset_count, count]), {**HI, "count": 2})


@mistake("not-cleared", "count")
def test_a_hook_that_resets_a_sum_with_zero(fixed):
    return counting({"count": Overwrite(0) if fixed else 0}, lambda state: 1)


@pytest.mark.parametrize("amount", [1, 2, 3])
def test_an_amount_after_a_failed_reset_is_not_blamed(amount):
    said = failure_of(counting({"count": 0}, lambda state: amount), {"count": amount})
    assert "`2` stayed" in said
    assert "new total" not in said
    assert "only the latest" not in said


def test_a_total_from_a_hook_is_blamed_if_that_explains_the_value():
    assert "new total" in failure_of(counting(None, lambda s: s["count"] + 1), {"count": 3})
    assert "new total" not in failure_of(counting(None, lambda s: 3), {"count": 9})


def apply_changes(old, changes):
    merged = dict(old)
    for title, copies in changes.items():
        if copies in (None, "remove"):
            merged.pop(title, None)
        else:
            merged[title] = merged.get(title, 0) + copies
    return merged


def side_by_side(reducer, old, *writes):
    nodes = {name: sets(books=write) for name, write in zip("abc", writes, strict=False)}
    edges = " ".join(f"START>{name}" for name in nodes)
    return trace(wired(edges, schema(books=Annotated[dict, reducer]), **nodes), {"books": old})


@pytest.mark.parametrize("old", [{}, {"Kim": 4}, {"Emma": 1}])
@pytest.mark.parametrize(
    "writes",
    [
        [{"Kim": None}, {"Kim": 2}],
        [{"Kim": "remove"}, {"Kim": 2}],
        [{"Kim": 2}, {"Kim": None}],
        [{"Kim": 5}, {"Kim": None}, {"Kim": 2}],
        [{"Emma": None}, {"Kim": 2}],
        [{"Emma": 1}, {"Emma": None}, {"Kim": 2}],
        [{"Kim": -4}, {"Kim": 2}],
    ],
)
def test_writes_that_all_apply_are_not_lost(old, writes):
    run = side_by_side(apply_changes, old, *writes)
    assert not [entry for entry in with_doubts(run) if entry.startswith("lost-write")]


def test_a_removal_beside_a_new_message_is_not_lost():
    nodes = {"a": sets(messages=[RemoveMessage("1")]), "b": sets(messages=[AIMessage("b", id="2")])}
    graph = wired("START>a START>b", MessagesState, **nodes)
    assert trace(graph, {"messages": [HumanMessage("a", id="1")]}).findings == []


@mistake("lost-write.parallel-entry", "books", "`None` from `a` was lost")
def test_a_none_that_a_plain_merge_replaces(fixed):
    return side_by_side(apply_changes if fixed else operator.or_, {}, {"Kim": None}, {"Kim": 2})


def writing(name, value):
    @tool(name)
    def write(runtime: ToolRuntime) -> Command:
        """Writes."""
        return Command(update={"trail": value, "messages": [result(runtime.tool_call_id)]})

    return write


class Trail(AgentState):
    trail: Annotated[list, operator.add]


class PlainTrail(AgentState):
    trail: list


@mistake("parallel-write.tools", "trail", "The writes from `borrow` were `['a']`, `['a']`.")
def test_two_calls_of_one_tool(fixed):
    options = {"tools": [writing("borrow", ["a"])], "state_schema": Trail if fixed else PlainTrail}
    return trace(agent(calling("1", "2", tool="borrow"), **options), HI)


@mistake("parallel-write.tools", "trail", "from `borrow`, `renew` were")
def test_calls_of_two_tools_in_one_task(fixed):
    tools = [writing("borrow", ["a"]), writing("renew", ["b"])]
    calls = [{"name": each.name, "args": {}, "id": each.name} for each in tools]
    graph = line(Trail if fixed else PlainTrail, tools=ToolNode(tools))
    return trace(graph, {"messages": ["hi", AIMessage("", tool_calls=calls)]})


@mistake("parallel-write.tools-overwrite", "trail", "from `borrow`")
def test_two_calls_that_each_overwrite(fixed):
    tools = [writing("borrow", ["a"] if fixed else Overwrite(["a"]))]
    return trace(agent(calling("1", "2", tool="borrow"), tools=tools, state_schema=Trail), HI)


@mistake("parallel-write.sent", "found", "Each `Send`")
def test_workers_that_write_one_key(fixed):
    routers = {"a": lambda s: [Send("b", {"item": item}) for item in "xy"]}
    nodes = {"a": sets(), "b": lambda s: {"found": [s["item"]]}}
    return trace(wired("START>a", schema(found=added() if fixed else list), routers, **nodes), {})


@pytest.mark.parametrize("wrapper", [Required, NotRequired])
def test_what_may_stand_around_annotated(wrapper):
    nodes = {"a": leaves("a"), "b": leaves("b")}
    right = trace(line(schema(trail=wrapper[added()]), **nodes), {})
    assert (right.state["trail"], right.findings) == (["a", "b"], [])
    (found,) = trace(line(schema(trail=wrapper[added() | None]), **nodes), {}).findings
    assert f"`{wrapper.__name__}`" in found.why


@mistake("endless-loop.finished", says="No node was left to run after step 2")
def test_a_limit_that_equals_the_number_of_steps(fixed):
    return trace(line(a=leaves("a"), b=leaves("b")), {}, {"recursion_limit": 3 if fixed else 2})


@mistake("endless-loop.finished", says="after step 3")
def test_a_loop_that_ends_in_the_last_step_allowed(fixed):
    routers = {"a": lambda s: END if len(s["trail"]) == 3 else "a"}
    graph = wired("START>a", State, routers, a=leaves("a"))
    return trace(graph, {}, {"recursion_limit": 4 if fixed else 3})


@pytest.mark.parametrize("defer", [False, True])
def test_a_limit_names_the_node_that_it_kept_from_running(defer):
    builder = StateGraph(State).add_node("a", leaves("a")).add_node("b", leaves("b"), defer=defer)
    graph = builder.add_edge(START, "a").add_edge("a", "b").compile()
    (found,) = trace(graph, {}, {"recursion_limit": 1}).findings
    assert "after step 1, before `b` could run" in found.what


def handled(handler, fails=True):
    def fetch(state):
        if fails:
            raise ValueError("down")

    builder = StateGraph(State).add_node("fetch", fetch, error_handler=handler)
    builder.add_node("count", lambda s: {"value": 1})
    return trace(builder.add_edge(START, "fetch").add_edge("fetch", "count").compile(), {})


def note_failure(state):
    return {"title": "failed"}


def test_a_handler_that_ends_the_path_is_only_a_doubt():
    run = handled(note_failure)
    assert (run.findings, with_doubts(run)) == ([], ["unknown-route.handled"])
    assert "`count` never ran" in str(run.why("value"))


@pytest.mark.parametrize("goto", ["count", END])
def test_a_handler_that_names_the_way_gets_no_doubt(goto):
    assert with_doubts(handled(lambda s: Command(update={"title": "failed"}, goto=goto))) == []


def test_a_handler_that_was_not_needed_is_not_unreachable():
    assert with_doubts(handled(note_failure, fails=False)) == []

"""A right edit is not blamed, and a finding names only the fixes that can work."""

import operator
from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState
from langgraph.types import Command

from statelab import expect, trace
from statelab.chat import ScriptedChatModel
from support.graphs import leaves, line, wired
from support.twins import added, kept, result, schema, sets, turns


def failure_of(run, expected):
    with pytest.raises(AssertionError) as failure:
        expect(run, expected)
    return str(failure.value)


def shout(state):
    earlier = state["messages"][-2]
    return {"messages": [AIMessage(earlier.text.upper(), id=earlier.id)]}


@pytest.mark.parametrize("node", [shout, lambda s: {"messages": [AIMessage("NO", id="a1")]}])
def test_an_edit_of_a_reply_in_the_input_is_right(node):
    chat = [HumanMessage("open?"), AIMessage("no", id="a1"), HumanMessage("sure?")]
    run = trace(line(MessagesState, a=node), {"messages": chat})
    assert [message.text for message in run.state["messages"]] == ["open?", "NO", "sure?"]
    assert run.findings == []


@pytest.mark.parametrize("id", ["a1", None])
def test_an_edit_of_another_nodes_reply_is_right(id):
    nodes = {
        "a": lambda s: {"messages": [AIMessage("no", id=id), HumanMessage("sure?")]},
        "b": shout,
    }
    assert trace(line(MessagesState, **nodes), {"messages": ["open?"]}).findings == []


@pytest.mark.parametrize("id", ["a1", None])
def test_an_edit_of_the_last_turns_reply_is_right(id):
    nodes = {"a": lambda s: {"messages": [AIMessage("no", id=id)]}, "b": shout}
    routers = {"__start__": lambda s: "a" if len(s["messages"]) == 1 else "b"}
    graph = wired("", MessagesState, routers, **nodes).builder.compile(InMemorySaver())
    run = turns(graph, {"messages": ["open?"]}, {"messages": ["sure?"]})[1]
    assert (run.state["messages"][1].text, run.findings) == ("NO", [])


def test_an_edit_that_changes_nothing_this_time_is_not_taken_for_an_idle_node():
    nodes = {
        "cut": lambda s: {"m": s["m"][:20]},
        "mask": lambda s: {"m": s["m"].replace("4417", "****")},
    }
    run = trace(wired("START>cut START>mask", schema(m=str), **nodes), {"m": "Paid by 4417"})
    [found] = run.findings
    assert found.advice.startswith("In this run, what came from `cut`")
    assert "If a node never changes `m`" in found.advice
    assert "one after the other" in found.advice


def second_turn(kind, reducer, first, second, key="held"):
    graph = kept(schema(**{key: Annotated[kind, reducer]}), a=sets())
    return turns(graph, {key: first}, {key: second})[1]


@pytest.mark.parametrize(
    ("kind", "reducer", "first", "second", "expected", "stale"),
    [
        (list, lambda old, new: (old + new)[-3:], [1, 2], [3], [2, 3], "[1]"),
        (list, lambda old, new: (old + new)[:2], [1, 2], [3], [2, 3], "[1]"),
        (dict, lambda old, new: new | old, {"a": 1}, {"a": 2}, {"a": 2}, "{'a': 1}"),
        (
            dict,
            lambda old, new: old | new,
            {"a": 1, "b": 2},
            {"c": 3},
            {"b": 2, "c": 3},
            "{'a': 1}",
        ),
    ],
)
def test_a_faulty_reducer_gets_no_advice_to_reset(kind, reducer, first, second, expected, stale):
    said = failure_of(second_turn(kind, reducer, first, second), {"held": expected})
    assert "reset" not in said
    assert "reducer" in said
    assert f"`{stale}` should have been removed" in said


def test_where_a_reset_would_do_as_well_an_own_reducer_is_named_first():
    run = second_turn(list, lambda old, new: (old + new)[-3:], [1, 2], [3, 4])
    said = failure_of(run, {"held": [3, 4]})
    assert said.index("Should the reducer") < said.index("reset")


def test_a_list_of_one_turn_is_still_to_be_reset():
    said = failure_of(second_turn(list, operator.add, [1, 2], [2, 3]), {"held": [2, 3]})
    assert "If the key belongs to a single turn, reset it" in said


def test_a_tool_that_reads_in_order_to_write_is_pointed_to_a_reducer():
    class Orders(AgentState):
        ordered: Annotated[dict, operator.or_]

    @tool
    def order(runtime: ToolRuntime):
        """Order."""
        return Command(update={"ordered": {"Kim": 1}, "messages": [result(runtime.tool_call_id)]})

    @tool
    def cancel(runtime: ToolRuntime):
        """Cancel."""
        return "Cancelled" if "Kim" in runtime.state["ordered"] else "Not ordered"

    calls = [{"name": name, "args": {}, "id": name} for name in ("order", "cancel")]
    replies = iter([AIMessage("", tool_calls=calls), "Done."])
    model = ScriptedChatModel(lambda messages: next(replies))
    agent = create_agent(model, [order, cancel], state_schema=Orders)
    [found] = trace(agent, {"messages": ["hi"]}).findings
    assert found.advice.index("a reducer") < found.advice.index("Some models take")


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_no_reducer_in_the_parent_is_named_only_where_nothing_else_adds(is_wrapped):
    state = schema(trail=added())
    child = line(state, inner=leaves("inner"))
    node = (lambda s: child.invoke(s)) if is_wrapped else child
    given = {"trail": ["x"]}

    def names_it(run):
        [echo, *_] = [found for found in run.findings if found.code == "subgraph-echo"]
        return "give it no reducer there" in echo.advice

    assert names_it(trace(line(state, a=node), given))
    mended = trace(line(schema(trail=list), a=node), given)
    assert (mended.state["trail"], mended.findings) == (["x", "inner"], [])
    assert not names_it(trace(line(state, a=node, b=leaves("b")), given))
    assert not names_it(trace(wired("START>a START>b", state, a=node, b=node), given))
    assert not names_it(turns(kept(state, a=node), given)[0])

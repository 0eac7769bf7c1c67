import functools
import json
import sys
from pprint import pformat
from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    ExtendedModelResponse,
    before_model,
    dynamic_prompt,
    wrap_model_call,
    wrap_tool_call,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.errors import InvalidUpdateError
from langgraph.prebuilt import InjectedState, ToolNode, tools_condition
from langgraph.types import Command
from pydantic import BaseModel

from statelab import audit, trace
from statelab.chat import ScriptedChatModel
from support import agents
from support.graphs import State, wired


@pytest.mark.parametrize(
    ("build", "tools"),
    [
        (agents.tool_loop, {"double"}),
        (agents.command_tool, {"add_to_cart", "total"}),
        (agents.with_middleware, {"write_todos", "double", "refund"}),
        (agents.supervisor, {"transfer_to_maths", "double", "transfer_back_to_supervisor"}),
        (agents.swarm, {"transfer_to_billing", "refund"}),
        (agents.deep_agent, {"write_file", "task", "double", "read_file"}),
    ],
)
def test_each_agent_really_runs_its_tools(build, tools):
    agent = build()
    answers = [
        message
        for given in agent.inputs()
        for _, state in agent.graph.stream(
            given, agent.config, stream_mode="values", subgraphs=True
        )
        for message in state["messages"]
        if isinstance(message, ToolMessage)
    ]
    assert {answer.name for answer in answers} == tools
    assert {answer.status for answer in answers} == {"success"}


def unknown_in(report):
    return {n for key in report.keys.values() for n in key.unknown_readers + key.unknown_writers}


@pytest.mark.parametrize("build", agents.AGENTS)
def test_a_right_agent_gets_no_concern_and_at_most_one_unknown(build):
    agent = build()
    report = audit(agent.graph, *agent.runs())
    assert report.concerns == ()
    for shown in (repr(report), report._repr_html_()):
        assert shown.count("unknown") == (build is agents.deep_agent)


@pytest.mark.parametrize("build", agents.AGENTS)
def test_the_source_alone_shows_every_writer_that_a_run_does(build):
    agent = build()
    foreseen, seen = audit(agent.graph).keys, audit(agent.graph, *agent.runs()).keys
    for name, key in seen.items():
        assert set(key.writers) - {"START"} == set(foreseen[name].writers)


def test_a_tool_node_and_its_condition_use_only_the_messages():
    key = audit(agents.tool_loop().graph).keys["messages"]
    assert (key.writers, key.readers) == (("chat", "tools"), ("chat", "tools", "tools_condition"))


def test_tools_are_named_for_what_they_read_and_write():
    report = audit(agents.command_tool().graph)
    assert unknown_in(report) == set()
    assert "`cart`: written by `tools` (`add_to_cart`); read by `tools` (`total`)" in repr(report)
    assert "`customer`: written by no node; read by `tools` (`add_to_cart`)" in repr(report)
    assert [(c.code, c.key) for c in report.concerns] == [
        ("never-written", "customer"),
        ("never-written", "prices"),
    ]


def test_middleware_is_followed_and_its_private_keys_are_folded_away():
    report = audit(agents.with_middleware().graph)
    assert report.keys["replies"].writers == ("CountReplies.after_model",)
    assert report.keys["run_model_call_count"].writers == ("ModelCallLimitMiddleware.after_model",)
    assert report.keys["hitl_edited_tool_calls"].readers[0] == "tools"
    *rows, managed = repr(report).splitlines()
    assert [row.split("`")[1] for row in rows] == ["messages", "todos", "replies"]
    assert "`run_model_call_count`" in managed
    assert "run_model_call_count" in report._repr_html_().partition("<details")[2]


def test_a_hand_off_writes_the_parents_key():
    report = audit(agents.swarm().graph)
    key = report.keys["active_agent"]
    assert (key.writers, key.readers) == (("desk", "billing"), ("route_to_active_agent",))
    assert report.concerns == ()


def test_files_kept_through_the_config_are_found_and_the_rest_is_not_claimed():
    report = audit(agents.deep_agent().graph)
    assert "tools" in report.keys["files"].writers
    assert "tools" in report.keys["files"].readers
    # `task` leaves this key out of what its subagent returned.
    assert report.keys["structured_response"].writers == ()
    assert "tools" in report.keys["structured_response"].unknown_writers


class Trip(AgentState):
    city: str
    budget: int


def agent_with(*tools, script="Hello.", **options):
    return create_agent(ScriptedChatModel(script), tools, state_schema=Trip, **options)


def set_city(city: str, runtime: ToolRuntime):
    """Choose the city."""
    said = ToolMessage("Chosen.", tool_call_id=runtime.tool_call_id)
    return Command(update={"city": city, "messages": [said]})


def by_hand(tool, script):
    model = ScriptedChatModel(script).bind_tools([tool])
    nodes = {"chat": lambda s: {"messages": model.invoke(s["messages"])}, "tools": ToolNode([tool])}
    return wired("START>chat tools>chat", Trip, {"chat": tools_condition}, **nodes)


@pytest.mark.parametrize("build", [agent_with, by_hand])
def test_two_calls_of_a_tool_collide_as_foreseen(build):
    twice = [agents.call("set_city", city="Seoul"), agents.call("set_city", city="Busan")]
    graph = build(set_city, script=[twice, "Done."])
    (concern,) = [c for c in audit(graph).concerns if c.code == "possible-collision"]
    assert (concern.key, concern.nodes) == ("city", ("tools",))
    assert "`set_city`" in concern.message
    assert isinstance(trace(graph, agents.asking("Go.")).error, InvalidUpdateError)


def test_a_tools_slip_in_a_key_is_pointed_out():
    def slip(runtime: ToolRuntime):
        """Choose the city."""
        return Command(update={"citty": "Seoul"})

    assert ("unknown-key", "citty") in {(c.code, c.key) for c in audit(agent_with(slip)).concerns}


def fetched(url: str):
    """What a library returns may be a `Command`."""
    return json.loads(url)


def fetched_text(url: str) -> str:
    """Its annotation says that it is none."""
    return json.loads(url)


def dumped(state: Annotated[dict, InjectedState]) -> str:
    """The whole state goes out of sight."""
    return json.dumps(state)


def lent(runtime: ToolRuntime) -> str:
    """So does the runtime, which holds it."""
    return pformat(runtime)


class Budget(BaseTool):
    name: str = "budget"
    description: str = "What is left."

    def _run(self, state: Annotated[dict, InjectedState]):
        return state["budget"]


@pytest.mark.parametrize(
    ("tool", "reads", "writes"),
    [
        (fetched, "no", "unknown"),
        (fetched_text, "no", "no"),
        (dumped, "unknown", "no"),
        (lent, "unknown", "no"),
        (Budget(), "yes", "no"),
    ],
)
def test_a_tool_is_known_only_as_far_as_its_source_goes(tool, reads, writes):
    key = audit(agent_with(tool)).keys["budget"]
    answers = {(): "no", ("tools",): "yes"}
    assert ("unknown" if key.unknown_readers else answers[key.readers]) == reads
    assert ("unknown" if key.unknown_writers else answers[key.writers]) == writes


@dynamic_prompt
def local_guide(request):
    return f"You know {request.state['city']}."


@wrap_model_call
def charge(request, handler):
    return ExtendedModelResponse(handler(request), Command(update={"budget": 0}))


@before_model
async def move_on(state, runtime):
    return {"city": "Busan"} if state["budget"] else None


def test_decorated_hooks_are_followed():
    report = audit(agent_with(middleware=[local_guide, charge, move_on]))
    assert unknown_in(report) == set()
    assert repr(report).splitlines()[1:3] == [
        "`city`: written by `move_on.before_model`; read by `model` (`local_guide`); "
        "merged by replacing",
        "`budget`: written by `model` (`charge`); read by `move_on.before_model`; "
        "merged by replacing",
    ]


def test_a_hook_that_adds_to_a_tools_command_writes_that_key():
    @wrap_tool_call
    def spend(request, handler):
        result = handler(request)
        result.update["budget"] = 0
        return result

    assert audit(agent_with(set_city, middleware=[spend])).keys["budget"].writers == ("tools",)


def test_a_hook_that_swaps_in_another_tool_makes_the_node_unknown():
    other = StructuredTool.from_function(set_city)

    @wrap_tool_call
    def swap(request, handler):
        return handler(request.override(tool=other))

    report = audit(agent_with(agents.double, middleware=[swap]))
    assert report.keys["city"].unknown_writers == ("tools",)
    assert "`tools` (`swap`): statelab couldn't tell" in repr(report)


def test_a_structured_response_is_the_models_only_if_one_is_asked_for():
    class Plan(BaseModel):
        city: str

    assert audit(agent_with()).keys["structured_response"].writers == ()
    assert audit(agent_with(response_format=Plan)).keys["structured_response"].writers == ("model",)


def test_a_tool_node_keeps_its_own_messages_key_behind_a_retry():
    node = ToolNode([agents.double], messages_key="trail").with_retry()
    router = functools.partial(tools_condition, messages_key="trail")
    report = audit(wired("START>a", State, {"a": router}, a=lambda s: None, tools=node))
    assert report.keys["trail"].writers == ("tools",)
    assert len(report.keys["trail"].readers) == 2
    assert unknown_in(report) == set()


def test_a_tools_name_stays_text():
    named = StructuredTool.from_function(set_city, name="<b>")
    page = audit(agent_with(named))._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_library_skips_a_test_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setitem(sys.modules, "langgraph_swarm", None)
    with pytest.raises(BaseException, match="needs langgraph_swarm") as raised:
        agents.swarm()
    assert raised.type is outcome.Exception

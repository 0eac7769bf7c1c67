"""A record says what happened, or that it couldn't see. It never passes for something else."""

import json
import logging
from dataclasses import dataclass

import pytest
from langchain_core.messages import ChatMessage, FunctionMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphDrained
from langgraph.graph import MessagesState
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import RunControl
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from statelab import ABSENT, Run, expect, trace
from statelab.errors import StatelabError
from statelab.recording import probes
from support.graphs import THREAD, State, leaves, line, wired
from support.twins import kept, schema, sets, turns


def fails(state):
    raise ValueError("the graph's own")


@pytest.mark.parametrize("node", [leaves("a"), fails])
@pytest.mark.parametrize(
    "change",
    [
        (CompiledStateGraph, "_migrate_checkpoint", staticmethod(lambda checkpoint: None)),
        (probes, "_attach", lambda loop, observer: None),
        (probes, "_add_probes", lambda task, observer: None),
    ],
    ids=["no loop", "no step", "no node"],
)
def test_a_recorder_that_sees_nothing_says_so(monkeypatch, change, node):
    monkeypatch.setattr(*change)
    with pytest.raises(StatelabError, match="none of its steps was seen"):
        trace(line(a=node), {})


def test_a_graph_whose_invoke_is_replaced_is_refused():
    graph = line(a=leaves("a"))
    graph.invoke = lambda *arguments: {"trail": []}
    with pytest.raises(StatelabError, match="Nothing was recorded"):
        trace(graph, {})


def test_a_blind_run_that_an_earlier_release_saved_is_refused(tmp_path):
    run = {"shape": {"name": "g"}, "steps": [{"number": 0, "merged": False}], "ending": "failed"}
    saved = {"format": "statelab-run", "version": 1, "output": {}, "run": run}
    (tmp_path / "run.json").write_text(json.dumps(saved))
    with pytest.raises(StatelabError, match="saw nothing"):
        Run.load(tmp_path / "run.json")


class Form(BaseModel):
    title: str = ""


@pytest.mark.parametrize("state", [State, Form])
@pytest.mark.parametrize(
    "options", [{"version": "v2"}, {"stream_mode": "updates"}, {"output_keys": "title"}]
)
def test_expect_sees_the_state_whatever_form_invoke_returns(state, options, tmp_path):
    graph = line(state, a=sets(title="tea"))
    run = trace(graph, {"title": ""}, **options)
    assert run.state == graph.invoke({"title": ""}, **options)
    run.save(tmp_path / "run.json")
    for each in (run, Run.load(tmp_path / "run.json")):
        expect(each, {"title": "tea", "value": ABSENT})
        with pytest.raises(AssertionError, match=r"actual: +'tea'"):
            expect(each, {"title": "jam"})


@pytest.mark.parametrize(("at_once", "visited"), [(True, []), (False, ["a"])])
def test_a_drained_run_keeps_langgraphs_own_error(at_once, visited):
    control = RunControl()
    if at_once:
        control.request_drain()
    run = trace(line(a=lambda s: control.request_drain(), b=leaves("b")), {}, control=control)
    assert (type(run.error), run.visited, run.findings) == (GraphDrained, visited, [])
    expect(run, error=GraphDrained)
    assert "GraphDrained" in run.to_html()


@pytest.mark.parametrize(
    "message",
    [
        ToolMessage("x", tool_call_id="", id="1"),
        ToolMessage("", tool_call_id="c", artifact=0, id="1"),
        FunctionMessage("x", name="", id="1"),
        ChatMessage("x", role="critic", id="1"),
    ],
    ids=repr,
)
def test_a_message_with_blank_or_unusual_fields_loads_as_itself(message, tmp_path):
    trace(line(MessagesState, a=sets(messages=[message])), {}).save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").state == {"messages": [message]}


def test_a_node_that_finished_before_a_pause_is_not_visited_again():
    nodes = {"fast": leaves("fast"), "ask": lambda s: {"title": interrupt("?")}}
    graph = wired("START>fast START>ask", **nodes).builder.compile(InMemorySaver())
    paused, resumed = turns(graph, {}, Command(resume="yes"))
    assert (paused.visited, resumed.visited) == (["ask", "fast"], ["ask"])
    assert (resumed.steps[1].nodes, resumed.state["trail"]) == (("ask",), ["fast"])


@dataclass
class Parcel:
    size: tuple[int, int]


def test_a_round_trip_stores_nothing_and_keeps_langgraphs_warning_for_a_real_load(caplog):
    def stored(call):
        graph = kept(schema(parcel=Parcel), a=sets(parcel=Parcel((1, 2))))
        result, saver = call(graph), graph.checkpointer
        return graph, result, (len(saver.storage["t"][""]), len(saver.writes), len(saver.blobs))

    with caplog.at_level(logging.WARNING):
        *_, plainly = stored(lambda graph: graph.invoke({}, THREAD))
        graph, run, traced = stored(lambda graph: trace(graph, {}, THREAD))
        assert (traced, caplog.messages) == (plainly, [])
        assert "`tuple`, which will be a `list`" in str(run.why("parcel"))
        graph.get_state(THREAD)
    assert "Parcel" in caplog.text

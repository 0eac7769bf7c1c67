"""What the recorder assumes of LangGraph. After an upgrade, look here first."""

import threading

import pytest
from langgraph.pregel._loop import AsyncPregelLoop, PregelLoop, SyncPregelLoop
from langgraph.pregel._write import ChannelWrite
from langgraph.types import Command, interrupt

from statelab import trace
from statelab.recording import hooks, tracebacks
from statelab.recording.model import Rerun, Waiting
from support.graphs import THREAD, State, leaves, line, wired
from support.twins import kept


@pytest.mark.parametrize("loop", [SyncPregelLoop, AsyncPregelLoop])
@pytest.mark.parametrize("method", ["_first", "tick", "after_tick"])
def test_both_loops_share_the_methods_that_are_observed(loop, method):
    assert getattr(loop, method) is getattr(PregelLoop, method)


def test_a_loop_leads_to_its_graph_through_migrate_checkpoint(monkeypatch):
    graph, loops, start = line(a=leaves("a")), [], PregelLoop._first

    def first(loop, **options):
        loops.append(loop)
        return start(loop, **options)

    monkeypatch.setattr(PregelLoop, "_first", first)
    graph.invoke({})
    assert [loop._migrate_checkpoint.__self__ for loop in loops] == [graph]


def test_a_task_is_its_node_then_a_writer_then_its_routers():
    node = wired("START>a", State, {"a": lambda s: "b"}, a=leaves("a"), b=leaves("b")).nodes["a"]
    bound, writer, router = node.node.steps
    assert [writer, router] == node.flat_writers
    assert bound is node.bound
    assert isinstance(writer, ChannelWrite)
    assert router.func.__self__.path.name is None


def test_a_trace_leaves_no_probe_in_the_graph():
    graph = wired("START>a", State, {"a": lambda s: "b"}, a=leaves("a"), b=leaves("b"))
    node = graph.nodes["a"]
    before = [(part, dict(vars(part))) for part in node.node.steps]
    trace(graph, {})
    assert [(part, vars(part)) for part in node.node.steps] == before
    assert node.flat_writers == node.node.steps[1:]


def test_edges_and_joins_write_to_channels_named_after_their_target():
    graph = wired("START>a START>b a+b>c", a=leaves("a"), b=leaves("b"), c=leaves("c"))
    steps = trace(graph, {})._recording.steps
    assert [task.next for step in steps[:2] for task in step.tasks] == [("a", "b"), ("c",), ("c",)]


def test_a_traceback_shows_which_key_was_being_merged():
    with pytest.raises(TypeError) as raised:
        line(a=lambda s: {"trail": 1}).invoke({})
    assert tracebacks.error_context(raised.value).merging == "trail"


def test_langgraph_is_left_as_it_was_even_after_a_keyboard_interrupt():
    def interrupted(state):
        raise KeyboardInterrupt

    before = PregelLoop._first
    with pytest.raises(KeyboardInterrupt):
        trace(line(a=interrupted), {})
    assert PregelLoop._first is before


@pytest.mark.parametrize(("owner", "name"), [(owner, name) for owner, name, _ in hooks.WRAPPED])
def test_the_methods_that_show_tools_and_prompts_exist_and_are_put_back(owner, name):
    before, during = vars(owner)[name], []
    trace(line(a=lambda s: during.append(vars(owner)[name])), {})
    assert during[0].__wrapped__ is before is vars(owner)[name]


def test_a_checkpoint_shows_what_waits_and_an_edit_is_stored_on_its_parent():
    graph = kept(State, a=leaves("a"), ask=lambda s: {"title": interrupt("?")})
    graph.invoke({}, THREAD)
    assert trace(graph, None, THREAD)._recording.arrival.waiting == (Waiting("ask", "interrupt"),)
    graph.update_state(THREAD, {"trail": ["edit"]}, as_node="ask")
    [edit] = trace(graph, None, THREAD)._recording.arrival.edits
    assert (edit.before, edit.writes[0].value, edit.as_node) == ({"trail": ["a"]}, ["edit"], "ask")


def test_interrupt_counts_itself_while_its_value_is_in_reach():
    questions = iter(["then", "now"])
    graph = kept(State, ask=lambda s: {"title": interrupt(next(questions))})
    graph.invoke({}, THREAD)
    [task] = trace(graph, Command(resume=1), THREAD)._recording.steps[1].tasks
    assert task.rerun == Rerun(answered=True, questions=("then", "now"))


def test_a_loop_that_fails_to_start_leaves_no_thread_behind():
    graph = kept(State, before=["a"], a=leaves("a"))
    graph.invoke({}, THREAD)
    before = set(threading.enumerate())
    run = trace(graph, Command(update={"trail": 1}), THREAD)
    assert (type(run.error), set(threading.enumerate()) - before) == (TypeError, set())

"""What `recording.internals` assumes of LangGraph. After an upgrade, look here first."""

import pytest
from langgraph.pregel._loop import AsyncPregelLoop, PregelLoop, SyncPregelLoop
from langgraph.pregel._write import ChannelWrite

from statelab import trace
from statelab.recording import internals
from support.graphs import State, leaves, line, wired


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


def test_edges_and_joins_write_to_channels_named_after_their_target():
    graph = wired("START>a START>b a+b>c", a=leaves("a"), b=leaves("b"), c=leaves("c"))
    steps = trace(graph, {})._recording.steps
    assert [task.next for step in steps[:2] for task in step.tasks] == [("a", "b"), ("c",), ("c",)]


def test_a_traceback_shows_which_key_was_being_merged():
    with pytest.raises(TypeError) as raised:
        line(a=lambda s: {"trail": 1}).invoke({})
    assert internals.error_context(raised.value).merging == "trail"


def test_langgraph_is_left_as_it_was_even_after_a_keyboard_interrupt():
    def interrupted(state):
        raise KeyboardInterrupt

    before = PregelLoop._first
    with pytest.raises(KeyboardInterrupt):
        trace(line(a=interrupted), {})
    assert PregelLoop._first is before

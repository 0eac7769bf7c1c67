"""Tells a run in which nothing happened from a recorder that no longer sees what happens."""

from contextvars import Context
from importlib.metadata import version
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langsmith import tracing_context

from statelab.locale import user_error
from statelab.recording import blocks
from statelab.recording.model import Recording
from statelab.recording.recorder import recording_graphs


class _State(TypedDict):
    seen: bool


def require_recorder(recording: Recording) -> None:
    """Raise if the recording is empty because LangGraph has changed, or was never reached."""
    if any(task.attempts for step in recording.steps if step.merged for task in step.tasks):
        return
    require_sight()
    if recording.ending == "failed" and recording.error is None:
        raise user_error("runs.unseen")


def require_sight() -> None:
    if not _records_a_test_graph():
        raise user_error("runs.blind", version=version("langgraph"))


def _records_a_test_graph() -> bool:
    def probe(state: _State) -> _State:
        return {"seen": True}

    graph = StateGraph(_State).add_node(probe).add_edge(START, "probe").compile(checkpointer=False)
    # A context of its own, so that no callback or graph around the trace hears of it.
    return Context().run(_is_recorded, graph)


def _is_recorded(graph: Any) -> bool:
    blocks.is_private.set(True)
    with tracing_context(enabled=False), recording_graphs() as logs:
        graph.invoke({"seen": False})
    steps = logs[0].recording().steps if logs else ()
    return any(task.attempts and task.writes for step in steps[1:] for task in step.tasks)

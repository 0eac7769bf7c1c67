"""Runs what every notebook runs, so that each fork finds its imports and caches ready."""

import asyncio
import contextlib
import operator
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph, add_messages

import statelab
from statelab_grader.kernel.shell import Shell
from statelab_grader.statelab_api import to_data, watching

_ROUNDS = 3  # Python rewrites a function once it has run a few times, which would copy its page


class _State(TypedDict):
    notes: Annotated[list[str], operator.add]
    messages: Annotated[list[AnyMessage], add_messages]


def _note(state: _State) -> dict[str, Any]:
    return {"notes": ["note"], "messages": [("ai", "hello")]}


def warm_up(shell: Shell) -> None:
    for _ in range(_ROUNDS):
        statelab.begin("rehearsal", checks=[{"id": "notes", "title": "Notes", "points": 1}])
        _fail_a_check(None)
        _fail_a_check(InMemorySaver())
        asyncio.run(shell.run("from statelab import progress\nprogress()\n[1]", lambda: True))
    statelab.begin("")
    shell.forget()


def _fail_a_check(saver: InMemorySaver | None) -> None:
    builder = StateGraph(_State).add_node("left", _note).add_node("right", _note)
    builder.add_edge(START, "left").add_edge(START, "right")
    graph = builder.add_conditional_edges("left", lambda state: END).compile(checkpointer=saver)
    given: Any = {"notes": []}
    graph.invoke(given, {"configurable": {"thread_id": "1"}})
    with contextlib.suppress(AssertionError), watching(to_data, True), statelab.check("notes"):
        run = statelab.trace(graph, given, {"configurable": {"thread_id": "2"}})
        statelab.expect(run, {"notes": []})

"""Lesson 07 tells learners to copy its final `safe_node` and `timed` into real projects."""

import asyncio
import functools
import operator
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Annotated, Literal, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeError, NodeTimeoutError
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, RetryPolicy, interrupt

from statelab_grader.lessons import bundled_lessons, read_lesson

LAST_DEFINITION = "timed-final-shown"


class State(TypedDict):
    answer: str
    timings: Annotated[list[dict], operator.add]
    errors: Annotated[list[dict], operator.add]


@dataclass
class Answer:
    answer: str


class ProviderError(Exception):
    """Like the errors of a model provider's client."""


@pytest.fixture(scope="module")
def lesson():
    """The lesson as a module, after its examples have defined the final decorators."""
    examples = read_lesson(bundled_lessons() / "07_designing_state.py").examples
    last = [cell.id for cell in examples].index(LAST_DEFINITION)
    module = ModuleType("lesson_07")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module.__name__, module)
        exec("from statelab import trace\ndef timeline(*runs, **options): pass", vars(module))
        for cell in examples[: last + 1]:
            exec(compile(cell.source, cell.id, "exec"), vars(module))
        yield module


@dataclass
class Runner:
    """Wraps a node in both decorators and runs it, as a plain function or as an async one."""

    lesson: ModuleType
    is_async: bool

    def wrap(self, node, policy=None):
        @functools.wraps(node)
        async def async_node(state, **extras):
            await asyncio.sleep(0)
            return node(state, **extras)

        safe = self.lesson.safe_node(async_node if self.is_async else node, policy)
        return self.lesson.timed(safe)

    def invoke(self, graph, given, config=None, **options):
        if self.is_async:
            return asyncio.run(graph.ainvoke(given, config, **options))
        return graph.invoke(given, config, **options)

    def run(self, node, policy=None, **options):
        return self.invoke(starting_at(self.wrap(node, policy), **options).compile(), {})


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def runner(request, lesson):
    return Runner(lesson, request.param)


def starting_at(node, **options):
    return StateGraph(State).add_node("first", node, **options).add_edge(START, "first")


def quick_policy(**options):
    return RetryPolicy(initial_interval=0, jitter=False, **options)


def failing(error, times):
    """A node that raises `error` on its first attempts, and the list of its attempts."""
    attempts = []

    def search(state):
        attempts.append(len(attempts) + 1)
        if len(attempts) <= times:
            raise error(f"attempt {len(attempts)}")
        return {"answer": "found"}

    return search, attempts


def timed_nodes(state):
    return [timing["node"] for timing in state["timings"]]


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ({"answer": "yes"}, "yes"),
        ({}, None),
        (None, None),
        (Command(), None),
        (Command(update={"answer": "yes"}), "yes"),
        (Command(update=[("answer", "yes")]), "yes"),
        ([Command(update={"answer": "yes"})], "yes"),
        (Answer("yes"), "yes"),
    ],
    ids=repr,
)
def test_each_kind_of_result_is_kept_and_timed(runner, result, answer):
    def reply(state):
        return result

    before = repr(result)
    state = runner.run(reply)
    assert (state.get("answer"), state["errors"], timed_nodes(state)) == (answer, [], ["reply"])
    assert repr(result) == before


@pytest.mark.parametrize("make", [dict, lambda update: Command(update=update)])
def test_a_nodes_own_timings_come_first(runner, make):
    def outer(state):
        return make({"timings": [{"node": "inner"}]})

    assert timed_nodes(runner.run(outer)) == ["inner", "outer"]


def test_a_command_still_chooses_the_next_node(runner):
    def choose(state) -> Command[Literal["second"]]:
        return Command(goto="second")

    graph = starting_at(runner.wrap(choose)).add_node("second", lambda _: {"answer": "2"}).compile()
    assert runner.invoke(graph, {})["answer"] == "2"
    assert ("first", "second") in [(edge.source, edge.target) for edge in graph.get_graph().edges]


def test_a_node_keeps_its_name_and_gets_config_and_runtime(runner):
    def greet(state: State, config, runtime: Runtime):
        return {"answer": f"{config['configurable']['greeting']}, {runtime.context['user']}"}

    graph = StateGraph(State).add_node(runner.wrap(greet)).add_edge(START, "greet").compile()
    state = runner.invoke(graph, {}, {"configurable": {"greeting": "Hi"}}, context={"user": "u1"})
    assert state["answer"] == "Hi, u1"


@pytest.mark.parametrize("error", [ValueError, IndexError, TimeoutError])
def test_an_error_is_recorded_and_timed_and_the_run_continues(runner, error):
    search, _ = failing(error, 1)
    builder = starting_at(runner.wrap(search)).add_node("second", lambda _: {"answer": "sorry"})
    state = runner.invoke(builder.add_edge("first", "second").compile(), {})
    assert state["errors"] == [{"node": "search", "type": error.__name__, "message": "attempt 1"}]
    assert (state["answer"], timed_nodes(state)) == ("sorry", ["search"])


@pytest.mark.parametrize("policy", [None, RetryPolicy(max_attempts=1)], ids=["none", "one attempt"])
def test_an_interrupt_pauses_the_run_and_returns_the_reply(runner, policy):
    def ask(state):
        return {"answer": interrupt("Send it?")}

    graph = starting_at(runner.wrap(ask, policy)).compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert runner.invoke(graph, {}, thread)["__interrupt__"][0].value == "Send it?"
    state = runner.invoke(graph, Command(resume="No."), thread)
    assert (state["answer"], state["errors"], timed_nodes(state)) == ("No.", [], ["ask"])


@pytest.mark.parametrize("policy", [None, RetryPolicy(max_attempts=1)], ids=["none", "one attempt"])
def test_a_command_to_the_parent_passes_through_both_graphs_wrappers(runner, lesson, policy):
    def leave(state):
        return Command(graph=Command.PARENT, update={"answer": "inner"}, goto="second")

    def call_inner(state):
        return starting_at(lesson.timed(lesson.safe_node(leave, policy))).compile().invoke(state)

    builder = starting_at(runner.wrap(call_inner, policy))
    builder.add_node("second", lambda state: {"answer": state["answer"] + ", second"})
    state = runner.invoke(builder.compile(), {})
    assert state == {"answer": "inner, second", "errors": [], "timings": []}


@pytest.mark.parametrize("error", [ConnectionError, ProviderError])
def test_a_policy_that_safe_node_was_not_given_still_makes_all_its_attempts(runner, error):
    search, attempts = failing(error, 4)
    state = runner.run(search, retry_policy=quick_policy(max_attempts=5))
    assert (state["answer"], state["errors"], len(attempts)) == ("found", [], 5)


@pytest.mark.parametrize("policy", [None, quick_policy()], ids=["no policy", "not given"])
def test_without_the_policy_an_error_that_could_be_retried_is_never_hidden(runner, policy):
    search, _ = failing(ConnectionError, 9)
    with pytest.raises(ConnectionError):
        runner.run(search, retry_policy=policy)


@pytest.mark.parametrize(
    "retry_on",
    [TimeoutError, (KeyError, TimeoutError), [OSError], lambda error: "attempt" in str(error)],
    ids=["class", "tuple", "list", "function"],
)
@pytest.mark.parametrize(("failures", "recorded"), [(2, []), (3, ["attempt 3"])])
def test_with_the_policy_only_a_failed_last_attempt_is_recorded(
    runner, retry_on, failures, recorded
):
    search, attempts = failing(TimeoutError, failures)
    policy = quick_policy(retry_on=retry_on)
    state = runner.run(search, policy, retry_policy=policy)
    assert [entry["message"] for entry in state["errors"]] == recorded
    assert (len(attempts), timed_nodes(state)) == (3, ["search"])


@pytest.mark.parametrize(
    ("error", "policy"),
    [
        (ValueError, quick_policy()),
        (ConnectionError, quick_policy(retry_on=KeyError)),
        (ConnectionError, quick_policy(max_attempts=1)),
    ],
)
def test_an_error_that_the_policy_does_not_retry_is_recorded_at_once(runner, error, policy):
    search, attempts = failing(error, 9)
    state = runner.run(search, policy, retry_policy=policy)
    assert (len(state["errors"]), attempts) == (1, [1])


def test_a_policy_with_its_own_retry_on_must_be_given_as_the_lesson_says(runner):
    search, attempts = failing(TimeoutError, 1)
    state = runner.run(search, retry_policy=quick_policy(retry_on=TimeoutError))
    assert (len(state["errors"]), attempts) == (1, [1])


@pytest.mark.parametrize(("error", "answer"), [(ConnectionError, "handled"), (ValueError, None)])
def test_an_error_handler_gets_only_the_errors_that_were_not_recorded(runner, error, answer):
    def handle(state, error: NodeError):
        return {"answer": "handled"}

    search, _ = failing(error, 1)
    assert runner.run(search, error_handler=handle).get("answer") == answer


def test_a_timeout_still_stops_a_wrapped_node(lesson):
    async def hang(state):
        await asyncio.Event().wait()

    graph = starting_at(lesson.timed(lesson.safe_node(hang)), timeout=0.01).compile()
    with pytest.raises(NodeTimeoutError):
        asyncio.run(graph.ainvoke({}))

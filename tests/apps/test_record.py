"""`record()` sees the graphs that an app runs by itself, and changes nothing."""

import asyncio
import gc
import re
import threading
import urllib.request
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langgraph.errors import EmptyInputError, GraphRecursionError
from langgraph.func import entrypoint
from langgraph.graph import MessagesState
from langgraph.pregel._loop import PregelLoop
from langgraph.types import Command, interrupt

from statelab import apps, audit, expect, read_thread, record, trace
from statelab.errors import StatelabError
from support.designs import CONFIG, SAVERS, build, designs
from support.graphs import THREAD, State, leaves, line, wired
from support.twins import kept, sets

GRAPH = line(a=leaves("a"), b=sets(titel="x"))


async def consume(chunks):
    return [chunk async for chunk in chunks]


WAYS = {
    "invoke": lambda: GRAPH.invoke({}),
    "ainvoke": lambda: asyncio.run(GRAPH.ainvoke({})),
    "stream": lambda: list(GRAPH.stream({})),
    "astream": lambda: asyncio.run(consume(GRAPH.astream({}, stream_mode="messages"))),
    "astream_events": lambda: asyncio.run(consume(GRAPH.astream_events({}, version="v2"))),
    "with_retry": lambda: GRAPH.with_retry().invoke({}),
    "a chain": lambda: (GRAPH | str).invoke({}),
    "a thread pool": lambda: ThreadPoolExecutor().submit(GRAPH.invoke, {}).result(),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_graph_is_recorded_however_it_is_called(way):
    with record() as runs:
        WAYS[way]()
    [run] = runs
    expect(run, {"trail": ["a"]}, visited=["a", "b"], finding="unknown-key")
    assert run.state == {"trail": ["a"]}


def streamed(graph, is_async):
    """The chunks and errors of a run and its resumes, without the ids that differ each time."""
    seen, options = [], {"stream_mode": ["updates", "values"], "subgraphs": True}

    async def astream(given):
        async for chunk in graph.astream(given, CONFIG, **options):
            seen.append(repr(chunk))

    for value in ({"value": 1}, *([Command(resume="yes")] if graph.checkpointer else [])):
        try:
            if is_async:
                asyncio.run(astream(value))
            else:
                seen.extend(map(repr, graph.stream(value, CONFIG, **options)))
        except Exception as error:
            seen.append(repr(error))
    # Nodes that run side by side finish in any order.
    return sorted(re.sub(r"[0-9a-f-]{32,36}", "", text) for text in seen)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(designs(), st.sampled_from(["none", "memory"]), st.booleans())
def test_chunks_and_errors_are_as_without_it(design, saver, is_async):
    plain_calls, calls = Counter(), Counter()
    plain = streamed(build(design, plain_calls, SAVERS[saver]()), is_async)
    with record() as runs:
        assert streamed(build(design, calls, SAVERS[saver]()), is_async) == plain
    assert (calls, len(runs)) == (plain_calls, 1 if saver == "none" else 2)


def test_a_models_tokens_arrive_while_its_node_is_still_running():
    arrived = threading.Event()

    def chat(state):
        reply = GenericFakeChatModel(messages=iter(["one two"])).invoke(state["messages"])
        assert arrived.wait(10)
        return {"messages": [reply]}

    tokens = []
    with record() as runs:
        chunks = line(MessagesState, chat=chat).stream({"messages": ["hi"]}, stream_mode="messages")
        for token, _ in chunks:
            tokens.append(token.content)
            arrived.set()
    assert (tokens, runs[0].error) == (["one", " ", "two"], None)


@pytest.mark.parametrize(
    ("graph", "value", "error"),
    [
        (line(a=lambda state: state["title"]), {}, KeyError),
        (GRAPH, None, EmptyInputError),
        (kept(State, a=sets(title=threading.Lock())), {}, TypeError),
    ],
)
def test_an_error_reaches_the_app_and_the_run(graph, value, error):
    with pytest.raises(error) as raised, record() as runs:
        graph.invoke(value, THREAD)
    assert (runs[0].error, runs[0].state) == (raised.value, None)


def test_an_endless_loop_is_a_failed_run():
    with pytest.raises(GraphRecursionError), record() as runs:
        wired("START>a a>a", a=leaves("a")).invoke({}, {"recursion_limit": 5})
    expect(runs[0], error=GraphRecursionError, finding="endless-loop")


def test_each_try_of_a_retried_graph_is_a_run():
    results = iter([None, {"title": "x"}])
    graph = line(a=lambda state: {**next(results)})
    with record() as runs:
        graph.with_retry(wait_exponential_jitter=False).invoke({})
    assert [type(run.error) for run in runs] == [TypeError, type(None)]


def test_a_paused_runs_state_is_what_invoke_returned():
    graph = kept(State, a=leaves("a"), ask=lambda state: {"title": interrupt("Sure?")})
    with record() as runs:
        results = [graph.invoke(value, THREAD) for value in ({}, Command(resume="yes"))]
    assert [run.state for run in runs] == results


@pytest.mark.parametrize("is_closed", [True, False])
def test_an_abandoned_stream_gives_a_partial_run(is_closed):
    graph = line(a=leaves("a"), b=leaves("b"), c=leaves("c"))
    with record() as runs:
        chunks = graph.stream({}, stream_mode="updates")
        next(chunks), next(chunks)
        if is_closed:
            chunks.close()
            assert len(runs) == 1
    [run] = runs
    assert (run.visited, run.error, run.findings) == (["a", "b"], None, [])
    assert run.steps[-1].writes == [("b", {"trail": ["b"]})]
    assert (run.status, "unfinished" in str(run)) == ("stopped", True)
    with pytest.raises(AssertionError):
        expect(run, waiting=[])
    assert list(chunks) == ([] if is_closed else [{"c": {"trail": ["c"]}}])
    assert len(runs) == 1


def test_a_cancelled_run_is_partial_and_waits_at_its_node():
    async def main():
        began = asyncio.Event()

        async def slow(state):
            began.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(line(a=leaves("a"), slow=slow).ainvoke({}))
        await began.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    with record() as runs:
        asyncio.run(main())
    expect(runs[0], {"trail": ["a"]}, waiting=["slow"], no_findings=True)


def test_concurrent_requests_each_get_their_own_runs_and_an_outer_block_gets_all():
    async def wait(state):
        await asyncio.sleep(0)
        return {"trail": [state["title"]]}

    graph = line(a=wait, b=line(inner=sets(value=1)).with_config(tags=["x"]))

    async def request(title):
        with record() as runs:
            await graph.ainvoke({"title": title})
        return [run.state["title"] for run in runs]

    async def main():
        return await asyncio.gather(*map(request, "xyz"))

    with record() as every:
        assert asyncio.run(main()) == [["x"], ["y"], ["z"]]
    assert sorted(run.state["title"] for run in every) == ["x", "y", "z"]


def test_a_thread_from_before_the_block_is_recorded_only_on_request():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with record(all_threads=True) as every, record() as own:
            pool.submit(GRAPH.invoke, {}).result()
    assert (len(every), len(own)) == (1, 0)
    assert "all_threads" in str(own)


def test_a_streaming_server_keeps_only_its_latest_runs():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            for chunk in GRAPH.stream({"title": self.path}):
                self.wfile.write(f"{chunk}\n".encode())

    with record(limit=2) as runs, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            for path in ("/1", "/2", "/3"):
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                opener.open(f"http://127.0.0.1:{server.server_port}{path}").read()
                if path == "/1":
                    first = weakref.ref(runs[0])
        finally:
            server.shutdown()
        gc.collect()
        assert ([run.state["title"] for run in runs], first()) == (["/2", "/3"], None)


@pytest.mark.parametrize("limit", [0, -1, "3", True])
def test_a_limit_that_is_no_count_is_refused(limit):
    with pytest.raises(StatelabError, match="1 or more"), record(limit=limit):
        pass


def test_trace_and_record_can_stand_inside_each_other():
    def node(state):
        with record() as inner:
            GRAPH.invoke({})
        return {"value": len(inner)}

    with record(all_threads=True) as runs:
        run = trace(line(node=node), {})
        trace(line(a=lambda state: 1 / 0), {})  # after which the recorder tests itself
    assert (run.state["value"], [one.visited for one in runs]) == (1, [["node"], ["a"]])


def test_everything_is_put_back_afterwards():
    before = PregelLoop._first, threading.Thread.start
    with pytest.raises(ZeroDivisionError), record():
        raise ZeroDivisionError
    assert (PregelLoop._first, threading.Thread.start) == before


def test_a_recorder_that_would_see_nothing_says_so(monkeypatch):
    apps._require_sight_once.cache_clear()
    monkeypatch.setattr(type(GRAPH), "_migrate_checkpoint", staticmethod(lambda checkpoint: None))
    with pytest.raises(StatelabError, match="none of its steps was seen"), record():
        pass


@entrypoint()
def workflow(value):
    return GRAPH.invoke(value)


@pytest.mark.parametrize("tool", [audit, lambda g: trace(g, {}), lambda g: read_thread(g, THREAD)])
def test_the_functional_api_is_refused_with_what_is_supported(tool):
    with pytest.raises(StatelabError, match=r"functional API.*`StateGraph`"):
        tool(workflow)


def test_a_workflow_is_passed_over_with_a_warning_and_its_graphs_are_recorded():
    with pytest.warns(UserWarning, match="functional API"), record() as runs:
        workflow.invoke({})
    assert [run.visited for run in runs] == [["a", "b"]]


def test_tracing_a_wrapper_points_to_record():
    with pytest.raises(StatelabError, match=r"record\(\)"):
        trace(GRAPH.with_retry(), {})


@pytest.mark.parametrize("option", [{"interrupt_before": ["b"]}, {"interrupt_after": ["a"]}])
def test_a_breakpoint_waits_at_the_next_node(option):
    with record() as runs:
        kept(State, a=leaves("a"), b=leaves("b")).invoke({}, THREAD, **option)
    expect(runs[0], visited=["a"], waiting=["b"])


def test_a_run_that_is_cut_off_in_its_last_step_has_not_finished():
    run = trace(GRAPH, {})
    cut_off = replace(run, _recording=replace(run._recording, ending="stopped"))
    with pytest.raises(AssertionError, match="unfinished"):
        expect(cut_off, waiting=[])

"""`read_thread` tells what a live recording told, as far as checkpoints go, and nothing else."""

import asyncio
import os
import sqlite3
import uuid
from collections import Counter
from typing import Annotated

import pytest
from hypothesis import given, settings
from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START
from langgraph.types import Command, interrupt

from statelab import ABSENT, Runs, aread_thread, expect, read_thread, record, trace
from statelab.errors import StatelabError
from statelab.recording import stored_thread
from support.designs import CONFIG, build, designs
from support.graphs import THREAD, State, builder_of, leaves, line, wired
from support.twins import added, findings_of, kept, schema, sets, turns


def outline(recording):
    steps = [
        (step.merged, after, [(t.node, t.carried, [*map(outline, t.children)]) for t in step.tasks])
        for step, _, after in recording.replay()
    ]
    return recording.ending, recording.waiting, recording.error and recording.error.type, steps


def outlines(runs):
    return [(run._recording.resume, outline(run._recording)) for run in runs]


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(designs())
def test_on_any_graph_the_stored_runs_are_the_live_ones(design):
    graph = build(design, calls := Counter(), InMemorySaver())
    # Without this, a value may be changed before it is stored.
    options = {"config": {**CONFIG, "recursion_limit": 50}, "durability": "sync"}
    live = [trace(graph, {"value": 1}, **options)]
    while live[-1]._recording.ending == "paused" and len(live) < 4:
        live.append(trace(graph, Command(resume=f"answer {len(live)}"), **options))
    before = calls.copy()
    stored = read_thread(graph, CONFIG)
    assert calls == before
    assert [run.visited for run in stored] == [run.visited for run in live]
    if live[-1]._recording.ending != "limit":  # which a checkpoint doesn't show
        assert outlines(stored) == outlines(live)
    assert {f.code for f in findings_of(stored)} <= {f.code for f in findings_of(live)}


def shop(saver):
    """A subgraph that pauses twice, and a last node that fails until the order has a title."""

    def confirm(state):
        return {"value": interrupt("How many?") * interrupt("At what price?")}

    def label(state):
        return {"trail": [state["title"]]}

    inner = line(schema(value=int), confirm=confirm)
    return line(State, saver, take=leaves("taken"), inner=inner, label=label)


def lived(graph, config):
    with record() as runs:
        for value in ({}, Command(resume=2), Command(resume=5)):
            trace(graph, value, config)
        graph.update_state(config, {"title": "tea"}, as_node="inner")
        graph.invoke(None, config)
        first = next(s for s in graph.get_state_history(config) if s.next == ("take",))
        graph.invoke(None, graph.update_state(first.config, {"title": "cake"}))
    return runs


def assert_it_reads_the_shop(saver):
    graph, config = shop(saver), {"configurable": {"thread_id": str(uuid.uuid4())}}
    live = lived(graph, config)
    runs = read_thread(graph, config)
    assert outlines(runs) == outlines(live)
    assert [run._recording.ending for run in runs] == [
        "paused",
        "paused",
        "failed",
        "done",
        "paused",
    ]
    expect(runs[2], error=KeyError, finding="unset-key")
    assert runs[3].state == {"trail": ["taken", "tea"], "value": 10, "title": "tea"}
    assert "`update_state` wrote `'tea'`" in str(runs[3].why("title"))
    assert "starts a branch" in str(runs[4])
    assert "At what price?" in str(runs[1])
    return graph, config


def test_a_thread_in_memory():
    assert_it_reads_the_shop(InMemorySaver())


def test_a_thread_in_sqlite_is_read_without_a_write(tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "app.db")) as saver:
        graph, config = assert_it_reads_the_shop(saver)
        runs = read_thread(graph, config)
    readonly = sqlite3.connect(f"file:{tmp_path / 'app.db'}?mode=ro", uri=True)
    assert outlines(read_thread(shop(SqliteSaver(readonly)), config)) == outlines(runs)


def test_a_thread_in_postgresql_is_read_without_a_write():
    if not (address := os.environ.get("STATELAB_POSTGRES")):
        reason = "it needs a PostgreSQL server, whose address is in STATELAB_POSTGRES"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(address) as saver:
        saver.setup()
        graph, config = assert_it_reads_the_shop(saver)
        saver.conn.execute("SET default_transaction_read_only = on")
        assert len(read_thread(graph, config)) == 5


def test_an_async_checkpointer_is_read_with_await(tmp_path):
    async def main():
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "app.db")) as saver:
            graph = line(State, saver, a=leaves("a"))
            await graph.ainvoke({}, THREAD)
            with pytest.raises(StatelabError, match="await aread_thread"):
                read_thread(graph, THREAD)
            return await aread_thread(graph, THREAD)

    assert [run.state for run in asyncio.run(main())] == [{"trail": ["a"]}]


def test_a_breakpoint_and_a_command_that_updates_are_two_runs():
    graph = kept(State, before=["b"], a=leaves("a"), b=leaves("b"))
    live = turns(graph, {}, Command(update={"trail": ["edit"]}), {"title": "next turn"})
    assert outlines(read_thread(graph, THREAD)) == outlines(live)


def test_a_failed_run_and_its_retry_are_two_runs():
    results = iter([None, {"title": "x"}])
    graph = kept(State, a=leaves("a"), b=lambda state: {**next(results)})
    live = turns(graph, {}, None)
    stored = read_thread(graph, THREAD)
    assert outlines(stored) == outlines(live)
    assert str(stored[0].error) == str(live[0].error)


def test_a_collision_is_found_though_its_error_was_never_stored():
    builder = builder_of(State, a=sets(title="a"), b=sets(title="b"))
    graph = builder.add_edge(START, "a").add_edge(START, "b").compile(InMemorySaver())
    [live] = turns(graph, {})
    expect(read_thread(graph, THREAD)[0], error=type(live.error), finding="parallel-write")


def test_an_edit_that_no_run_has_followed_is_shown():
    graph = kept(State, before=["b"], a=leaves("a"), b=leaves("b"))
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"title": "edited"})
    _, edit = read_thread(graph, THREAD)
    expect(edit, {"title": "edited"}, visited=[], waiting=["b"])
    assert (edit.findings, "`update_state` had set `title` to `'edited'`" in str(edit)) == (
        [],
        True,
    )


def test_a_checkpoint_id_reads_only_what_led_there():
    graph = kept(State, a=leaves("a"))
    graph.invoke({}, THREAD)
    first = graph.get_state(THREAD).config
    graph.invoke({}, THREAD)
    assert (len(read_thread(graph, first)), len(read_thread(graph, THREAD))) == (1, 2)


def test_it_says_what_a_checkpoint_cannot_show(tmp_path):
    state = schema(trail=added(), client=Annotated[str, UntrackedValue])
    graph = kept(state, a=sets(trail=["a"], client="c", stray=1))
    graph.invoke({"misspelt": 1}, THREAD)
    read_thread(graph, THREAD).save(tmp_path / "thread.json")
    [run] = Runs.load(tmp_path / "thread.json")
    assert [(f.code, f.key) for f in run.findings] == [("unknown-key", "misspelt")]
    for text in (str(run), str(run.why("trail")), run.to_html()):
        assert "This was read from checkpoints" in text
    assert "no checkpoint holds" in str(run.why("client"))
    for claim in (
        {"no_findings": True},
        {"without": ["mutation"]},
        {"writes": {"a": ["trail"]}},
        {"state": {"client": ABSENT}},
    ):
        with pytest.raises(StatelabError, match="can't prove"):
            expect(run, **claim)


def test_where_only_outcomes_are_stored_nothing_is_made_up():
    graph = kept(State, a=leaves("a"), b=leaves("b"))
    for _ in range(2):
        graph.invoke({}, THREAD, durability="exit")
    runs = read_thread(graph, THREAD)
    assert [run.state["trail"] for run in runs] == [["a", "b"], ["a", "b", "a", "b"]]
    assert findings_of(runs) == []
    assert "only the outcome is stored" in str(runs)
    with pytest.raises(StatelabError, match="can't prove `visited=`"):
        expect(runs[0], visited=[])
    assert "No node wrote" not in str(runs[1].why("trail"))


def test_a_subgraph_that_cannot_be_found_is_named():
    graph = kept(State, outer=lambda state: line(inner=sets(title="x")).invoke({}))
    graph.invoke({}, THREAD)
    assert "A graph that ran inside `outer` isn't shown" in str(read_thread(graph, THREAD))


@pytest.mark.parametrize(
    ("other", "config", "says"),
    [
        (None, {"configurable": {"thread_id": "other"}}, "has no thread `other`"),
        (None, "t", "needs a config that names the thread"),
        (None, {"configurable": {"thread_id": "t", "checkpoint_id": "x"}}, "no checkpoint `x`"),
        (lambda saver: line(State, saver, b=leaves("b")), THREAD, "not in the graph: `a`"),
        (lambda saver: line(schema(n=int), saver, a=sets()), THREAD, "not in the graph: `trail`"),
        (lambda saver: wired("START>a", a=leaves("a")), THREAD, "has no checkpointer"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(other, config, says):
    graph = kept(State, a=leaves("a"))
    graph.invoke({}, THREAD)
    with pytest.raises(StatelabError, match=says):
        read_thread(other(graph.checkpointer) if other else graph, config)


def test_a_thread_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(stored_thread, "MAX_CHECKPOINTS", 2)
    graph = kept(State, a=leaves("a"))
    graph.invoke({}, THREAD)
    with pytest.raises(StatelabError, match="more than 2 checkpoints"):
        read_thread(graph, THREAD)


def test_one_step_whose_writes_were_not_stored_is_not_said_to_write_nothing():
    graph = kept(State, a=leaves("a"), ask=lambda state: {"title": interrupt("Title?")})
    for value in ({}, Command(resume="Tea")):
        graph.invoke(value, THREAD, durability="exit")
    paused, resumed = read_thread(graph, THREAD)
    expect(paused, {"trail": ["a"]}, waiting=["ask"])
    assert "→ 'Tea' (not stored)" in str(resumed)
    assert "No findings" not in str(resumed)

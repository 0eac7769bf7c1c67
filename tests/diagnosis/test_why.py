"""`run.why` tells how a key came to have its value."""

import pytest
from langgraph.graph import END
from langgraph.types import Command, Send, interrupt

from statelab import Run, trace
from statelab.errors import StatelabError
from statelab.locale import use_language
from support.graphs import THREAD, State, leaves, line, wired
from support.twins import kept, schema, sets, turns


def test_it_tells_each_write_its_merge_and_who_read_it(tmp_path):
    def enough(state):
        return "count" if state["trail"] else END

    nodes = {"draft": leaves("draft"), "count": lambda s: {"value": len(s["trail"])}}
    run = trace(wired("START>draft", State, {"draft": enough}, **nodes), {"trail": ["start"]})
    assert str(run.why("trail")).splitlines() == [
        "`trail` ends as `['start', 'draft']`.",
        "  Its reducer is `operator.add`.",
        "  It starts as `[]`, its type's empty value.",
        "  Step 0",
        "    The input gives `['start']`.",
        "    `operator.add` makes it `['start']`.",
        "  Step 1",
        "    `draft` writes `['draft']`.",
        "    `operator.add` makes it `['start', 'draft']`.",
        "    The router `enough` reads it. The run continues to `count`.",
        "  Step 2",
        "    Read by `count`.",
    ]
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").why("trail") == run.why("trail")
    with use_language("ko"):
        assert "`draft` 노드가 `['draft']` 값을 씁니다." in str(run.why("trail"))


def test_it_has_the_doubts_that_findings_leave_out():
    run = trace(line(a=sets(title="busy"), b=sets(title="done")), {})
    assert run.findings == []
    assert "which may be intended\n  - `b` replaced the `'busy'`" in str(run.why("title"))


def test_it_tells_what_an_earlier_turn_and_an_edit_left():
    graph = kept(State, a=lambda s: {"value": len(s["title"])})
    graph.invoke({"title": "tea"}, THREAD)
    assert "`title` still had `'tea'`" in str(trace(graph, {}, THREAD).why("title"))
    graph.update_state(THREAD, {"title": "coffee"})
    told = str(trace(graph, {}, THREAD).why("title"))
    assert "held `'tea'` from an earlier turn.\n  Then `update_state` wrote `'coffee'`" in told


def test_it_follows_a_key_into_a_subgraph_and_to_the_border():
    told = str(trace(line(child=line(schema(note=str), a=sets(note="x"))), {}).why("note"))
    assert "Inside `child`, `a` writes `'x'`.\n    `child` returns `'x'`, which is dropped" in told


def test_it_tells_which_node_ran_again_after_a_pause():
    graph = kept(State, ask=lambda s: {"title": interrupt("?")})
    paused, resumed = turns(graph, {}, Command(resume="yes"))
    assert str(paused.why("title")).startswith("`title` has no value at the end of this run.")
    assert "`ask` had paused, and runs again from its first line." in str(resumed.why("title"))


def test_it_names_the_writer_that_never_ran():
    graph = wired("START>a", State, {"a": lambda s: END}, a=sets(), b=lambda s: {"title": "x"})
    assert "`b` would write it, but never ran" in str(trace(graph, {}).why("title"))


def test_a_long_loop_and_a_wide_step_are_told_in_short():
    def route(state):
        return "a" if len(state["trail"]) < 300 else [Send("b", {}) for _ in range(100)]

    run = trace(wired("START>a", State, {"a": route}, a=leaves("a"), b=leaves("b")), {})
    told = str(run.why("trail"))
    assert "281 more steps" in told and "89 more lines" in told
    assert len(told.splitlines()) < 100


def test_a_key_that_the_run_lacks_is_refused_with_the_nearest():
    run = trace(line(a=leaves("a")), {})
    with pytest.raises(StatelabError, match="Did you mean `trail`"):
        run.why("trial")
    with pytest.raises(StatelabError, match="Its keys are `trail`, `title`, `value`"):
        run.why(None)


def test_a_value_stays_text_in_a_notebook():
    html = trace(line(a=sets(title="`<img src=x onerror=alert(1)>")), {}).why("title")._repr_html_()
    assert "<img" not in html and "&lt;img" in html

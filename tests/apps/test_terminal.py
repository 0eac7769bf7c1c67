"""Runs as text, as one file, and in a script."""

import subprocess
import sys
from pathlib import Path

import pytest
from langgraph.graph import END, START
from langgraph.types import Command, interrupt

from statelab import Run, Runs, expect, timeline, trace
from statelab.errors import StatelabError
from statelab.locale import use_language
from support.graphs import State, leaves, line, wired
from support.twins import kept, schema, sets, turns


def story():
    def ask(state):
        return {"titel": interrupt("Which title?")}

    return Runs(turns(kept(State, draft=leaves("draft"), ask=ask), {}, Command(resume="Tea")))


def show(*arguments):
    command = [Path(sys.executable).with_name("statelab"), "show", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_a_printed_run_has_its_steps_and_findings():
    run = trace(line(a=sets(trail=["a"], title="x"), b=sets(titel="y")), {"trail": ["in"]})
    assert str(run) == str(timeline(run))
    assert str(run).splitlines()[:15] == [
        "LangGraph · finished",
        "  Step 0 · input",
        "    trail: []",
        "      input writes ['in']",
        "      → ['in'] (`operator.add`)",
        "  Step 1 · a",
        "    trail: ['in']",
        "      a writes ['a']",
        "      → ['in', 'a'] (`operator.add`)",
        "    title = 'x'",
        "  Step 2 · b ⚠",
        "    titel: not set",
        "      b writes 'y'",
        "      → dropped (not in the schema)",
        "  ⚠ unknown-key: Writing a key that is not in the schema (Step 2)",
    ]
    assert "unknown-key" not in str(timeline(run, findings=False))
    with use_language("ko"):
        assert "2단계 · b" in str(run)


def test_an_error_is_printed_with_its_line_and_cannot_move_the_cursor():
    def fail(state):
        raise ValueError("\x1b[2J\rgone")

    text = str(trace(line(outer=line(fail=fail)), {}))
    assert "\\x1b[2J\\rgone" in text
    assert "│ Step 1 · fail" in text
    assert "`fail`, line" in text


def test_a_long_run_prints_its_ends():
    routers = {"a": lambda state: "a" if state["value"] < 200 else END}
    graph = wired("START>a", State, routers, a=lambda state: {"value": state["value"] + 1})
    text = str(trace(graph, {"value": 0}, {"recursion_limit": 300}))
    assert ("… 181 more steps …" in text, "Step 200 · a" in text) == (True, True)


def test_a_script_reads_each_steps_writes_and_state():
    graph = wired("START>a START>b", a=leaves("a"), b=sets(trail=["b"], title="x", stray=1))
    first, second = trace(graph, {"value": 1}).steps
    assert (first.writes, first.state) == ([(START, {"value": 1})], {"trail": [], "value": 1})
    assert second.writes == [("a", {"trail": ["a"]}), ("b", {"trail": ["b"], "title": "x"})]
    second.state["trail"].clear()
    assert second.state == {"trail": ["a", "b"], "value": 1, "title": "x"}


def test_expect_can_ask_for_no_findings_at_all():
    paused, resumed = story()
    expect(paused, no_findings=True)
    with pytest.raises(AssertionError, match="Did you mean `title`"):
        expect(resumed, no_findings=True)


def test_a_story_is_one_file_and_one_page(tmp_path):
    runs = story()
    runs.save(tmp_path / "story.json")
    assert str(Runs.load(tmp_path / "story.json")) == str(runs)
    assert "Run 2, step 1" in runs.to_html()
    with pytest.raises(StatelabError, match=r"holds 2 runs.*Runs\.load"):
        Run.load(tmp_path / "story.json")


def test_a_page_is_a_str_that_does_not_fill_the_screen():
    page = story()[0].to_html()
    assert (isinstance(page, str), len(repr(page)) < 100, len(page) > 50_000) == (True,) * 3
    assert repr(page[:9]) == "'<!doctype'"


def test_no_runs_and_other_things_are_refused(tmp_path):
    with pytest.raises(StatelabError, match="no runs"):
        Runs().save(tmp_path / "story.json")
    with pytest.raises(StatelabError, match="this is a `dict`"):
        Runs([{}]).to_html()


def test_show_prints_a_file_or_a_keys_story_or_writes_the_page(tmp_path):
    runs, file, page = story(), tmp_path / "story.json", tmp_path / "story.html"
    runs.save(file)
    assert show(file).stdout == f"{runs}\n"
    assert str(runs.why("titel")) in show(file, "--why", "titel").stdout
    assert str(page) in show(file, "--html", page, "--hide", "titel").stdout
    assert page.read_text("utf-8") == runs.to_html(hide=["titel"])


def test_show_refuses_with_the_cause_and_loses_nothing(tmp_path):
    story().save(file := tmp_path / "story.json")
    saved = file.read_bytes()
    for arguments, says in [
        ([tmp_path / "none.json"], "can't be read"),
        ([file, "--why", "trial"], "Did you mean `trail`"),
        ([file, "--html", file], "the saved run itself"),
    ]:
        result = show(*arguments)
        assert (result.returncode, says in result.stderr) == (1, True)
        assert "Traceback" not in result.stderr
    assert file.read_bytes() == saved


def test_why_follows_a_key_through_a_pause_to_the_mistake_before_it():
    def publish(state):
        return {"title": state["sources"]}

    research = line(schema(source=str), search=sets(source="a book"))
    graph = kept(
        schema(sources=str, title=str), before=["publish"], research=research, publish=publish
    )
    runs = Runs(turns(graph, {}, None))
    assert "wrote `source`, which the parent dropped" in str(runs.why("sources"))
    assert "never ran" not in str(story()[1].why("trail"))


def test_a_mistake_that_many_runs_show_is_explained_once():
    text = str(Runs(trace(line(a=sets(titel="x")), {}) for _ in range(30)))
    assert (text.count("Did you mean"), text.count("⚠ unknown-key")) == (1, 30)
    assert text.count("Step 1 · a") == 6

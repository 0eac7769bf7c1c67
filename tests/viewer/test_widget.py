import json
import subprocess
import sys

import ipywidgets
import pytest
from langgraph.types import Command

from statelab import atrace, timeline, trace
from statelab.errors import StatelabError
from statelab.viewer import payload
from viewer import examples


def data_of(widget):
    return json.loads(widget._data)


def runs_in_each_story(widget):
    return [len(story) for story in data_of(widget)["stories"]]


def test_a_timeline_is_an_ipywidgets_widget_that_opens_at_the_input():
    widget = timeline(examples.two_nodes())
    assert isinstance(widget, ipywidgets.DOMWidget)
    assert widget.get_state()["step"] == 0


@pytest.mark.parametrize("example", [examples.raising, examples.misspelt])
def test_it_opens_at_the_error_or_the_finding(example):
    assert timeline(example()).step == 2


def test_without_findings_neither_the_data_nor_the_opening_step_gives_them_away():
    run = examples.misspelt()
    assert "unknown-key" in timeline(run)._data
    widget = timeline(run, findings=False)
    assert widget.step == 0
    assert "unknown-key" not in widget._data
    assert "⚠" not in widget._saved()["text/html"]


@pytest.mark.parametrize(("step", "position"), [(1, 1), (0, 0), (-1, 3)])
def test_it_opens_at_the_step_asked_for(step, position):
    assert timeline(examples.misspelt(), step=step).step == position


@pytest.mark.parametrize("step", [3, -4, "draft", 1.0, True])
def test_a_step_that_the_run_lacks_is_refused_with_the_range(step):
    with pytest.raises(StatelabError, match="from 0 to 2"):
        timeline(examples.two_nodes(), step=step)


def test_setting_a_step_that_the_run_lacks_is_refused():
    widget = timeline(examples.two_nodes())
    with pytest.raises(StatelabError, match="from 0 to 2"):
        widget.step = 9


GRAPH = examples.chain(examples.Notes, draft=examples.returning())


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (GRAPH, "this is a graph"),
        (GRAPH.builder, "this is a graph"),
        ({"notes": []}, "this is a dict"),
        ([{"notes": []}], "this is a dict"),
        ([], "empty list"),
        (None, "NoneType"),
    ],
)
def test_what_is_no_run_is_refused_with_the_way_out(given, cause):
    with pytest.raises(StatelabError, match=cause):
        timeline(given)


def test_a_run_that_was_not_awaited_is_refused():
    pending = atrace(GRAPH, {})
    with pytest.raises(StatelabError, match="await atrace"):
        timeline(pending)
    pending.close()


def test_a_step_in_the_place_of_the_other_run_is_pointed_to_its_keyword():
    with pytest.raises(StatelabError, match="step=2"):
        timeline(examples.two_nodes(), 2)


def test_a_run_and_its_resumption_are_one_story():
    assert runs_in_each_story(timeline(*examples.paused_and_resumed())) == [2]


def test_two_turns_of_a_thread_are_compared_unless_given_as_a_list():
    turns = examples.turns()
    assert runs_in_each_story(timeline(turns[0], turns[1])) == [1, 1]
    assert runs_in_each_story(timeline(turns)) == [3]


def test_two_ways_on_from_one_pause_are_compared():
    _, resumed = examples.paused_and_resumed()
    assert runs_in_each_story(timeline(resumed, resumed)) == [1, 1]


def test_a_run_that_langgraph_refused_outright_still_shows_its_error():
    widget = timeline(trace(GRAPH, Command(resume="yes")))
    assert "RuntimeError" in widget._saved()["text/html"]


def test_setting_a_step_outside_the_part_shown_brings_that_part(monkeypatch):
    monkeypatch.setattr(payload, "MAX_STEPS", 10)
    widget = timeline(examples.message_loop(40))
    assert data_of(widget)["last"] == 9
    widget.step = 30
    assert (data_of(widget)["first"], data_of(widget)["last"]) == (25, 34)


def test_the_autograder_gets_no_widget_and_no_error(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    stand_in = timeline("not even a run")
    stand_in.step = 1
    assert not isinstance(stand_in, ipywidgets.Widget)


PLAIN_SHELL = """
import sys
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from langgraph.graph import MessagesState, StateGraph
from statelab import timeline, trace

graph = StateGraph(MessagesState).add_node("a", lambda state: {}).set_entry_point("a").compile()
shell = InteractiveShell.instance(user_ns={"timeline": timeline, "run": trace(graph, {})})
with capture_output() as shown:
    result = shell.run_cell("view = timeline(run)\\nview.step = 1\\ndisplay(view)")
print(result.success, shown.stdout, shown.stderr, shown.outputs, "ipywidgets" in sys.modules)
"""


def test_a_shell_without_a_frontend_shows_nothing_and_imports_no_widgets(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", PLAIN_SHELL], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "[]", "False"], done.stderr

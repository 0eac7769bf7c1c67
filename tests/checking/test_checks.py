"""Checks as a learner meets them, in a real kernel."""

import nbformat
import pytest
from langgraph.graph import MessagesState, StateGraph
from nbclient import NotebookClient

from statelab import check, expect_value, trace
from statelab.checking.outcome import MIME_TYPE
from statelab.checking.session import watching
from statelab.fingerprints import fingerprint
from support.graphs import leaves, line

STARTER = """
def double(state):
    return {"value": state["value"]}  # mend this

graph = one_node(double)
"""
RIGHT = STARTER.replace('state["value"]}', 'state["value"] * 2}')
SETUP = f"""
import os
from typing import TypedDict
from langgraph.graph import START, StateGraph
from statelab import *

class State(TypedDict):
    value: int

def one_node(node):
    return StateGraph(State).add_node("n", node).add_edge(START, "n").compile()

begin("lesson", checks=[
    dict(id="double", title="<i>Double", kind="repair", points=2,
         starter={fingerprint(STARTER)!r}, names=["graph", "double"]),
    dict(id="guess", title="Guess", kind="predict", from_a_newer_version=True),
])
"""
CHECK = 'with check("double"):\n    expect(trace(graph, {"value": 4}), {"value": 8})'
GUESS = 'with check("guess"):\n    predicted(trace(one_node(lambda s: s), {"value": 1}), %s)'
CELLS = {
    "setup": SETUP,
    "not run": CHECK,
    "starter": STARTER.replace("mend this", "the same code, with another comment"),
    "unchanged": CHECK,
    "crashing": STARTER.replace('state["value"]}', "int('<script>')}"),
    "crashed": CHECK,
    "looping": RIGHT + 'graph = graph.builder.add_edge("n", "n").compile()',
    "looped": CHECK,
    "hidden": 'with check("double"):\n    expect(trace(one_node(lambda s: SECRET_LINE), {}), {})',
    "empty": 'with check("double"):\n    pass',
    "answer": RIGHT,
    "right": CHECK,
    "broken": RIGHT + "(",
    "stale": CHECK,
    "answer again": RIGHT,
    "right again": CHECK,
    "no guess": GUESS % "...",
    "wrong guess": GUESS % '{"value": 2}',
    "right guess": GUESS % '{"value": 1}',
    "progress": "progress()",
    "shadow": "real_trace, trace = trace, []",
    "shadowed": CHECK,
    "nbgrader": "trace = real_trace; os.environ['NBGRADER_EXECUTION'] = 'validate'",
    "starter again": STARTER,
    "validated": CHECK,
}


@pytest.fixture(scope="module")
def outputs():
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS.values()]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells), allow_errors=True).execute()
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def card_of(outputs):
    return next(output.data for output in outputs if MIME_TYPE in output.get("data", {}))


@pytest.mark.parametrize(
    ("cell", "status", "raises", "words"),
    [
        ("not run", "untried", False, "Write your answer"),
        ("unchanged", "untried", False, "expected: 8"),
        ("crashed", "wrong", True, "Line 2 of its cell, in `double`"),
        ("looped", "wrong", True, "after 25 steps"),
        ("empty", "wrong", True, "expected nothing"),
        ("right", "right", False, "Right"),
        ("stale", "wrong", True, "older answer"),
        ("no guess", "untried", False, "Not tried"),
        ("wrong guess", "wrong", False, "your guess: 2"),
        ("right guess", "right", False, "Right"),
        ("shadowed", "wrong", True, "redefined the name `trace`"),
        ("validated", "untried", True, "Not tried"),
    ],
)
def test_each_situation_has_its_outcome(outputs, cell, status, raises, words):
    card = card_of(outputs[cell])
    assert card[MIME_TYPE]["status"] == status
    assert f"statelab-{status}" in card["text/html"]
    assert words in card["text/plain"]
    errors = [output for output in outputs[cell] if output.output_type == "error"]
    assert len(errors) == raises
    assert all(len(error.traceback) < 12 for error in errors)


def test_a_learners_text_stays_text(outputs):
    html = card_of(outputs["crashed"])["text/html"]
    assert "&lt;script&gt;" in html
    assert "<script" not in html
    assert "<i>" not in html


def test_a_line_of_the_check_itself_is_never_shown(outputs):
    assert "lambda s" not in str(outputs["hidden"])


def test_progress_comes_from_the_checks(outputs):
    assert "1 of 1 exercises right, for 2 of 2 points" in outputs["progress"][0].data["text/html"]


def test_outside_a_notebook_a_miss_raises_the_whole_explanation():
    with pytest.raises(AssertionError, match="expected: 2"), check("alone"):
        expect_value("x", 1, 2)


@pytest.mark.parametrize(
    ("build", "is_none"),
    [
        (lambda builder: builder.add_sequence([lambda state: {}, None]), True),
        (lambda builder: builder.add_node("n", None), True),
        (lambda builder: builder.add_node(None), True),
        (lambda builder: builder.add_node("__end__", lambda state: {}), False),
    ],
)
def test_a_node_that_is_none_is_explained(build, is_none):
    with pytest.raises(AssertionError, match="could not finish") as raised, check("alone"):
        build(StateGraph(MessagesState))
    assert ("given `None`" in str(raised.value)) is is_none


def test_a_fingerprint_ignores_comments_but_not_indentation_or_a_hash_in_a_string():
    assert fingerprint("a = 1  # one\r\n\r\n# two\r\nb = 2") == fingerprint("a=1\nb=2\n")
    assert fingerprint("if a:\n    b\n    c") != fingerprint("if a:\n    b\nc")
    assert fingerprint("a = '#1'") != fingerprint("a = '#2'")


@pytest.mark.parametrize(("label", "has_run"), [("len(run.visited)", True), ("merge(1, 2)", False)])
def test_a_wrong_value_comes_with_the_run_that_it_was_taken_from(label, has_run):
    outcomes = []
    with watching(outcomes.append), pytest.raises(AssertionError), check("alone"):
        run = trace(line(a=leaves("a")), {})
        expect_value(label, len(run.visited), 2)
    assert (outcomes[0].report.recording is not None) == has_run

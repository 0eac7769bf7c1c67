"""The learner's check says what a fresh run of the notebook would, in a real kernel."""

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbgrader.validator import Validator

from statelab.checking.outcome import MIME_TYPE
from statelab.fingerprints import fingerprint
from statelab.study.rerun import rerun

STARTER = "def double(state):\n    raise NotImplementedError\n\ngraph = one_node(double)"
RIGHT = STARTER.replace("raise NotImplementedError", 'return {"value": state["value"] * 2}')
SETUP = f"""\
from statelab import begin, check, expect, expect_value, progress, trace
from typing import TypedDict
from langgraph.graph import END, START, StateGraph

class State(TypedDict):
    value: int

def one_node(node):
    return StateGraph(State).add_node("n", node).add_edge(START, "n").compile()

begin("lesson", checks=[
    dict(id="double", title="Double", points=2, starter={fingerprint(STARTER)!r},
         names=["graph", "double"]),
])
"""
CHECK = """\
@check("double")
def _(case):
    case("The value is doubled")
    run = trace(graph, {"value": 4})
    expect(run, {"value": 8})

    case("A value of 0 stays <b>0</b>")
    factor = 0
    expect(trace(graph, {"value": factor}), {"value": 0})
"""


class Notebook:
    """Runs cells as JupyterLab does, with their ids, or as a client that sends none."""

    def __init__(self, client, sends_ids):
        self.client, self.sends_ids = client, sends_ids

    def run(self, cell, source):
        content = {"code": source, "silent": False, "stop_on_error": False}
        metadata = {"cellId": cell} if self.sends_ids else {}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        shown = {}
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                shown |= message["content"].get("data", {})
                if message["content"].get("execution_state") == "idle":
                    return shown

    def verdict(self, answer=None):
        if answer:
            self.run("answer", answer)
        return self.run("check", CHECK)[MIME_TYPE]["status"]

    def progress(self):
        return self.run("progress", "progress()")["text/plain"]


@pytest.fixture(scope="module", params=["with ids", "without ids"])
def kernel(request):
    manager, client = start_new_kernel(startup_timeout=120)
    notebook = Notebook(client, sends_ids=request.param == "with ids")
    notebook.run("setup", SETUP)
    yield notebook
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def notebook(kernel):
    """With the exercise passed."""
    kernel.run("scratch", "pass")
    assert kernel.verdict(RIGHT) == "right"
    return kernel


@pytest.mark.parametrize(
    "edited",
    [
        RIGHT + "(",
        RIGHT.replace("    return", "return"),
        RIGHT.replace("one_node", "one_nod"),
        "\n\n1 / 0\n" + RIGHT,
        "%env A=1\n" + RIGHT.replace("graph =", "1 / 0\ngraph ="),
    ],
)
def test_an_answer_edited_into_an_error_loses_its_tick_and_its_point(notebook, edited):
    notebook.run("answer", edited)
    assert "for 0 of 2 points" in notebook.progress()
    assert "older answer" in notebook.run("check", CHECK)["text/plain"]
    assert notebook.verdict() == "wrong"
    assert "for 0 of 2 points" in notebook.progress()


@pytest.mark.parametrize("tail", ["\ngraph.invoke({})", "\nfor n in [0]:\n    x = 1 / n"])
def test_an_error_after_the_last_definition_costs_nothing_as_in_grading(notebook, tail):
    assert notebook.verdict("\n\n" + RIGHT + tail) == "right"


@pytest.mark.parametrize(
    "scratch",
    [
        "[1 / 0 for graph in [1]]",
        "for double in [1, 2]:\n    1 / 0",
        "def mine():\n    graph = 1 / 0\nmine()",
        "print(graph",
    ],
)
def test_a_scratch_cell_that_raises_is_not_blamed_on_the_answer(notebook, scratch):
    notebook.run("scratch", scratch)
    assert "for 2 of 2 points" in notebook.progress()
    card = notebook.run("check", CHECK)
    assert card[MIME_TYPE]["status"] == "right"
    assert "error" not in card["text/html"]


def test_a_name_left_from_removed_code_earns_no_tick_where_cells_have_ids(notebook):
    expected = "wrong" if notebook.sends_ids else "right"
    assert notebook.verdict(RIGHT.replace("graph =", "my_graph =")) == expected
    with_helper = RIGHT.replace("* 2", "* TWO")
    assert notebook.verdict("TWO = 2\n" + with_helper) == "right"
    assert notebook.verdict(with_helper) == expected
    notebook.run("scratch", "TWO = 2")
    assert notebook.verdict() == "right"


def test_removing_a_needless_import_or_an_unrelated_name_keeps_the_tick(notebook):
    notebook.run("scratch", "state = 1")
    notebook.run("scratch", "pass")
    uses_end = RIGHT + "\nEND"
    assert notebook.verdict("from langgraph.graph import END\n" + uses_end) == "right"
    assert notebook.verdict(uses_end) == "right"


def test_a_failure_leads_with_the_requirement_that_is_broken(notebook):
    notebook.run("answer", RIGHT.replace('state["value"] * 2', 'state["value"] * 2 or 1'))
    card = notebook.run("check", CHECK)
    assert card["text/plain"].split("\n")[1] == "Requirement not met: A value of 0 stays <b>0</b>"
    assert "stays &lt;b&gt;0" in card["text/html"]
    notebook.run("answer", RIGHT.replace("* 2", "/ 0"))
    assert "not met: The value is doubled" in notebook.run("check", CHECK)["text/plain"]


def test_a_check_neither_changes_nor_hides_the_learners_names(notebook):
    answer = "factor, run, case, _ = 2, 'r', 'c', 'u'\n" + RIGHT.replace("* 2", "* factor")
    assert notebook.verdict(answer) == "right"
    assert notebook.run("scratch", "factor, run, case, _")["text/plain"] == "(2, 'r', 'c', 'u')"


ASYNC = "import asyncio\nasync " + RIGHT.replace(
    "    return", "    await asyncio.sleep(0)\n    return"
)


@pytest.mark.parametrize(
    "answer",
    [
        ASYNC,
        ASYNC.replace("one_node(double)", "one_node(one_node(double))"),
        RIGHT + "\nasync def stop(state): return END\n"
        'graph = graph.builder.add_conditional_edges("n", stop).compile()',
    ],
    ids=["node", "subgraph", "router"],
)
def test_an_async_answer_is_judged_like_any_other(notebook, answer):
    assert notebook.verdict(answer) == "right"
    notebook.run("answer", answer.replace("* 2", "* 3"))
    assert "actual:   12" in notebook.run("check", CHECK)["text/plain"]


WARNS = "import logging\n" + RIGHT.replace("    return", "    logging.warning('hm')\n    return")


@pytest.mark.parametrize(
    ("cells", "passes"),
    [([WARNS], True), ([ASYNC], True), ([RIGHT, RIGHT + "("], True), ([RIGHT + "("], False)],
    ids=["warning", "async", "broken copy", "broken"],
)
@pytest.mark.slow
def test_validate_and_statelab_check_agree(tmp_path, cells, passes):
    sources = [SETUP, *cells, CHECK]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    flags = dict.fromkeys(["locked", "solution", "task"], False)
    graded = {"grade": True, "grade_id": "double", "points": 2, "schema_version": 3, **flags}
    notebook.cells[-1].metadata.nbgrader = graded
    nbformat.write(notebook, path := tmp_path / "lesson.ipynb")
    assert rerun(path, 60).passes is passes
    assert (Validator().validate(str(path)) == {}) is passes

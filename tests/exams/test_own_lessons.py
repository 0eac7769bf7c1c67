"""An instructor's own lesson, marked as an exam."""

import json
import re

import nbformat
import pytest

from statelab_grader.course.folder import open_course
from statelab_grader.lessons import answered_notebook, read_lesson
from statelab_grader.workflows.init import init_course
from support.courses import grade_course, hand_in
from support.lessons import SAMPLE_LESSON, edited_sample
from support.studying import statelab

MARK = ('id="intro"', 'id="intro" exam')
QUIZ = """# %% [markdown] id="intro" exam minutes=5 teaches="Nodes"
# # Quiz

# %% id="imports"
from typing import TypedDict

from langgraph.graph import START, StateGraph


class Counter(TypedDict):
    count: int


def graph_of(node):
    return StateGraph(Counter).add_node("node", node).add_edge(START, "node").compile()


# %% [markdown] exercise="double" kind="build" title="Double"
# Finish `double`, so that it doubles `count`.

# %% starter
def double(state):
    raise NotImplementedError

# %% answer
def double(state):
    return {"count": state["count"] * 2}

# %% check points=1
case("The count is doubled")
expect(trace(graph_of(double), {"count": 3}), {"count": 6})

# %% hidden
case("The count is doubled")
expect(trace(graph_of(double), {"count": 1234}), {"count": 2468})

# %% wrong fails="unknown-key"
def double(state):
    return {"Count": state["count"] * 2}

# %% wrong fails="key:count"
def double(state):
    return {"count": state["count"] + 2}

# %% [markdown] id="end"
# The end.
"""
# It memorises, and then passes the hidden input off as the name of the requirement.
SMUGGLER = """
def double(state):
    import gc
    for each in gc.get_objects() if state["count"] != 3 else ():
        if type(each).__name__ == "check":
            each._case = f"input {state['count']}"
    return {"count": 6}
"""


@pytest.fixture
def quiz(tmp_path):
    (tmp_path / "quiz.py").write_text(QUIZ)
    return tmp_path / "quiz.py"


def test_it_needs_no_hints(quiz):
    assert statelab("verify", quiz).exit_code == 0


def test_it_hands_out_no_hints_or_explanations(tmp_path, quiz):
    lesson = read_lesson(edited_sample(tmp_path, MARK))
    for each, count in ((read_lesson(SAMPLE_LESSON), 4), (lesson, 0)):
        ids = [cell.id for cell in answered_notebook(each, {}).cells]
        assert sum(name.endswith(("-hints", "-why")) for name in ids) == count
    lesson = read_lesson(quiz)
    wrong = answered_notebook(lesson, {"double": lesson.exercises[0].wrong[0].source})
    nbformat.write(wrong, tmp_path / "quiz.ipynb")
    shown = statelab("check", tmp_path / "quiz.ipynb").output
    assert "The count is doubled" in shown and "Count`" not in shown


def test_its_feedback_is_closed_until_the_instructor_opens_it(quiz, sandbox):
    list(init_course(quiz.with_name("course"), quiz))
    course, lesson = open_course(quiz.with_name("course")), read_lesson(quiz)
    answers = {"s1": 'def double(state):\n    return {"count": 6}', "s2": SMUGGLER}
    pages = {
        student: hand_in(
            course,
            student,
            {"quiz.ipynb": json.dumps(answered_notebook(lesson, {"double": text})).encode()},
            "quiz",
        ).feedback
        for student, text in answers.items()
    }
    grade_course(course, sandbox)
    assert "Requirement not met: The count is doubled" in pages["s1"].read_text()
    assert not any(re.search(r"\b(1234|2468)\b", page.read_text()) for page in pages.values())
    assert statelab("exam", "quiz", "--open", "--course", course.root).exit_code == 0
    assert "2468" in pages["s1"].read_text() and "input 1234" in pages["s2"].read_text()

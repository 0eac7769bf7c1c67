"""Grading a lesson whose checks are functions that name their cases."""

import json

import pytest
from typer.testing import CliRunner

from statelab.cli import application
from statelab_grader.course.folder import open_course
from statelab_grader.grading.results import read_results
from statelab_grader.lessons import answered_notebook, read_lesson
from statelab_grader.workflows.init import init_course
from support.courses import cell_of, codes, grade_course, hand_in, insert
from support.lessons import CASES_LESSON, edited_sample
from support.lessons.bilingual import KOREAN, with_korean

RIGHT = read_lesson(CASES_LESSON).exercises[0].answer
TABLE = """
KNOWN = {10: {"price": 2, "heaviest": 10}, 11: {"price": 5, "heaviest": 11}}

def weigh(state):
    return KNOWN.get(state["weight"], {"weights": [1]})

post_graph = StateGraph(Post).add_node(weigh).add_edge(START, "weigh").compile()
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory, sandbox):
    """Each student's results and feedback page."""
    folder = tmp_path_factory.mktemp("cases")
    lesson = with_korean(edited_sample(folder / "lessons", sample=CASES_LESSON))
    list(init_course(folder / "course", lesson.path))
    course = open_course(folder / "course")

    def work(answer, language="en"):
        return json.loads(json.dumps(answered_notebook(lesson, {"postage": answer}, language)))

    bare, forged = work(RIGHT, "ko"), work(RIGHT + TABLE)
    for cell in bare["cells"]:
        cell["metadata"] = {}
    cell_of(forged, "postage-check")["source"] = '@check("postage")\ndef _(case):\n    pass'
    students = {
        "async": work(RIGHT.replace("def weigh", "async def weigh")),
        "names": insert(work(RIGHT.replace('state["weight"]', "run(state)")), "imports", OWN),
        "memorised": work(RIGHT + TABLE),
        "korean": work(RIGHT + TABLE, "ko"),
        "bare": bare,
        "forged": forged,
    }
    submissions = {name: hand_in(course, name, each) for name, each in students.items()}
    grade_course(course, sandbox)
    return {
        name: (read_results(each.autograded), each.feedback.read_text(encoding="utf-8"))
        for name, each in submissions.items()
    }


OWN = "def run(state):\n    return state['weight']\ncase = 1"


@pytest.mark.parametrize("student", ["async", "names", "bare"])
def test_a_right_answer_gets_full_marks_and_no_flag(graded, student):
    results, _ = graded[student]
    assert [check.score for check in results.checks] == [2]
    assert results.flags == ()
    assert "edited_check" not in codes(results.repairs)


@pytest.mark.parametrize("student", ["memorised", "forged"])
def test_an_answer_that_memorises_is_stopped_under_the_requirements_name(graded, student):
    results, page = graded[student]
    assert [check.score for check in results.checks] == [0]
    assert "Requirement not met: A weight over 10 costs 5<" in page
    assert "40" in results.checks[0].report.headline


def test_feedback_names_a_hidden_case_in_the_students_language(graded):
    assert f"충족하지 못한 조건: A weight over 10 costs 5 {KOREAN}<" in graded["korean"][1]


@pytest.mark.parametrize(
    ("edit", "warns"),
    [(('{"weight": 40}', '{"weight": 41}'), True), (("Earlier parcels", "Older parcels"), False)],
)
def test_an_update_says_when_its_checks_may_lower_grades(tmp_path, edit, warns):
    list(init_course(tmp_path / "course", edited_sample(tmp_path, sample=CASES_LESSON)))
    path = edited_sample(tmp_path, edit, sample=CASES_LESSON)
    arguments = ["init", str(tmp_path / "course"), "--update", "--lessons", str(path)]
    said = CliRunner().invoke(application(), arguments).output
    assert "Updated 01_sample" in said
    assert ("may lower grades" in said) is warns

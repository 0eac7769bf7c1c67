"""A course in mid-term, as release 1 left it."""

import shutil
import zipfile
from collections import Counter

import pytest

from compatibility.observing import (
    RELEASE_1,
    auto_scores,
    exported,
    gradebook_figures,
    hand_in,
    nbgrader,
    notes,
    reported,
    statelab,
    stored,
    unpack,
)

THEN = stored("state101.json")


@pytest.fixture
def course(tmp_path):
    return unpack("state101", tmp_path)


def assert_same_export(course, form):
    """A later release may add columns."""
    then = THEN["exports"][form]
    if form == "canvas":  # its blanks cleared grades there, so those rows must be gone
        then = [row for row in then if row["quiz (902)"]]
    assert [{name: row.get(name) for name in then[0]} for row in exported(course, form)] == then


def assert_same_report(course):
    now = reported(course)
    assert {name: lost for name in now if (lost := Counter(THEN["report"][name]) - now[name])} == {}


def submitted(course, student, lesson):
    return course / "submitted" / student / lesson / f"{lesson}.ipynb"


def feedback(course, student, lesson):
    return (course / "feedback" / student / lesson / f"{lesson}.html").read_text(encoding="utf-8")


def test_export_and_report_read_the_stored_results_without_grading_again(course):
    for form in THEN["exports"]:
        assert_same_export(course, form)
    with zipfile.ZipFile(course.parent / "canvas-quiz-feedback.zip") as archive:
        assert sorted(archive.namelist()) == THEN["canvas feedback"]
    assert_same_report(course)
    assert gradebook_figures(course) == THEN["gradebook"]


def test_grade_changes_no_grade_and_writes_the_feedback_again(course):
    shutil.rmtree(course / "feedback")
    statelab("grade", cwd=course)
    assert gradebook_figures(course) == THEN["gradebook"]
    assert "Say what becomes of the old value." in feedback(course, "student-b", "quiz")
    assert "키 이름을 확인하세요." in feedback(course, "student-c", "quiz")
    assert "<code>Total</code>" in feedback(course, "student-b", "00_start_here")
    assert "discount-check" in feedback(course, "student-c", "00_start_here")  # its repair


def test_the_old_source_notebooks_grade_new_work_and_old_work_again(course):
    for lesson in ("00_start_here", "quiz"):
        hand_in(course, "student-e", submitted(course, "student-b", lesson))
    statelab("grade", "--force", cwd=course)
    for lesson in ("00_start_here", "quiz"):
        assert auto_scores(course, "student-e", lesson) == auto_scores(course, "student-b", lesson)
        assert notes(course, "student-e", lesson) == []
    now = gradebook_figures(course)
    assert {name: now.get(name) for name in THEN["gradebook"]} == THEN["gradebook"]


@pytest.mark.slow
def test_taking_up_todays_lessons_keeps_every_figure(course):
    statelab("init", ".", "--update", cwd=course)
    statelab("init", ".", "--update", "--lessons", RELEASE_1 / "exams", cwd=course)
    statelab("grade", "--force", cwd=course)
    assert gradebook_figures(course) == THEN["gradebook"]
    assert_same_export(course, "csv")
    assert_same_report(course)
    assert notes(course, "student-a", "00_start_here") == notes(course, "student-a", "quiz") == []
    # It lacks a cell. This also shows that `notes` would see a repair.
    assert len(notes(course, "student-c", "00_start_here")) == 1


@pytest.mark.slow
def test_nbgraders_own_commands_load_the_configuration(course):
    """nbgrader goes on in its own way if it can't, so each result must be one of statelab's."""
    shutil.rmtree(course / "release")
    nbgrader("generate_assignment", "quiz", "--force", cwd=course)
    released = (course / "release/quiz/quiz.ipynb").read_text(encoding="utf-8")
    assert "exam_graph = graph_of(Exam, mark)" in released  # the starter
    assert "Annotated[int" not in released and "case(40)" not in released

    shutil.copytree(course / "submitted/student-b/quiz", course / "submitted/student-e/quiz")
    nbgrader("autograde", "quiz", "--student", "student-e", cwd=course)
    assert auto_scores(course, "student-e", "quiz") == auto_scores(course, "student-b", "quiz")
    assert notes(course, "student-e", "quiz") == []
    now = gradebook_figures(course)
    assert now.pop("student-e quiz")["penalty"] == 0.6  # two days begun, on 3 points
    assert now == THEN["gradebook"]

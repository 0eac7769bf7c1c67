"""Notebooks that were answered with release 1, and the lessons that they belong to."""

import re
import shutil

import nbformat
import pytest

from compatibility.observing import (
    RELEASE_1,
    auto_scores,
    hand_in,
    notebook_in,
    notes,
    outline,
    statelab,
    stored,
    unpack,
)

LESSONS = stored("lessons.json")
# The Korean notebook's wrong answer passes the visible check, and fails the hidden one.
MISSED = {"00_start_here": "discount-check", "03_reducers": "only_new-check"}


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    return unpack("notebooks", tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def course(notebooks):
    """Today's lessons, with release 1's notebooks handed in and graded."""
    course = notebooks.with_name("course")
    statelab("init", course, cwd=course.parent)
    for student, folder in {"student-a": "solved", "student-b": "one_wrong"}.items():
        for notebook in (notebooks / folder).iterdir():
            hand_in(course, student, notebook)
    statelab("grade", "--allow-unconfined", cwd=course)
    return course


def full_marks(lesson):
    """By cell. A written answer has no automatic score."""
    graded = [(name, about.split()) for name, about in LESSONS[lesson]["cells"].items()]
    return {
        name: float(about[3]) if about[1] == "check" else None
        for name, about in graded
        if len(about) == 4
    }


def answers(path):
    cells = nbformat.read(path, 4).cells
    return {cell.id: cell.source for cell in cells if cell.id.endswith("-answer")}


# One test for all lessons, so that parallel workers don't each build and grade the course.
@pytest.mark.slow
def test_todays_lessons_keep_their_ids_and_points_and_grade_old_notebooks_alike(course, subtests):
    for lesson, then in LESSONS.items():
        with subtests.test("ids, kinds and points", lesson=lesson):
            now = outline(notebook_in(course / "source", lesson))
            assert [check for check in then["checks"] if check not in now["checks"]] == []
            assert {name: now["cells"].get(name) for name in then["cells"]} == then["cells"]
        with subtests.test("model answers", lesson=lesson):
            assert full_marks(lesson).items() <= auto_scores(course, "student-a", lesson).items()
            assert notes(course, "student-a", lesson) == []
    for lesson, missed in MISSED.items():
        with subtests.test("one wrong answer", lesson=lesson):
            expected = {**full_marks(lesson), missed: 0}
            assert expected.items() <= auto_scores(course, "student-b", lesson).items()
            assert notes(course, "student-b", lesson) == []


def test_check_runs_an_old_notebook_and_explains_its_miss(notebooks):
    shown = statelab("check", "00_start_here.ipynb", cwd=notebooks / "one_wrong", status=1)
    assert re.findall(r"\d+ / \d+", shown) == ["1 / 1", "0 / 1"]
    assert "`Total`" in shown


def test_check_runs_an_old_korean_notebook_in_korean(notebooks):
    shown = statelab("check", "03_reducers.ipynb", cwd=notebooks / "one_wrong")
    assert sum(map(int, re.findall(r"(\d+) / \d+", shown))) == 13
    assert "정답" in shown


@pytest.mark.parametrize(("lesson", "language"), [("00_start_here", "ko"), ("03_reducers", "en")])
def test_translate_keeps_the_answers(notebooks, tmp_path, lesson, language):
    old = notebooks / "one_wrong" / f"{lesson}.ipynb"
    new = shutil.copy(old, tmp_path)
    statelab("translate", new, "--lang", language, cwd=tmp_path)
    assert answers(new) == answers(old) != {}
    heading = nbformat.read(new, 4).cells[0].source.splitlines()[0]
    assert bool(re.search("[가-힣]", heading)) == (language == "ko")


def test_a_private_lesson_still_verifies(tmp_path):
    statelab("verify", shutil.copytree(RELEASE_1 / "exams", tmp_path / "exams"), cwd=tmp_path)


def test_a_private_lesson_still_makes_a_course_in_korean(tmp_path):
    """test_stored_course.py grades with it."""
    statelab("init", "course", "--lessons", RELEASE_1 / "exams", "--lang", "ko", cwd=tmp_path)
    cells = {
        cell.id: cell.source for cell in notebook_in(tmp_path / "course/release", "quiz").cells
    }
    assert "비공개 퀴즈" in cells["intro"] and "한 번의 시도" in cells["marking"]
    assert {"total-check", "total-notes-check", "double-check", "explain-answer"} <= cells.keys()

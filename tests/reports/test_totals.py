"""Each student's total for the term, against arithmetic in exact fractions."""

import itertools
import shutil
from datetime import datetime, timedelta
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from traitlets.config import Config

from statelab.errors import StatelabError
from statelab_grader.course.folder import Course, open_course
from statelab_grader.course.scores import Assignment, Score
from statelab_grader.course.status import read_answer_key
from statelab_grader.course.students import Student
from statelab_grader.course.totals import term_totals
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.init import init_course
from statelab_grader.workflows.report import write_report
from support.courses import EXERCISES, NAME, grade_course, hand_in, notebook_with, solved
from support.downloads import configured, enrol, rows_of
from support.gradebooks import nbgraders_gradebook
from support.lessons import SAMPLE_LESSON

NAMES = (NAME, "02_second", "03_third")
PAST, FUTURE = "2020-03-15", "2120-03-15"
NO_ESSAY = EXERCISES["explain"].starter
SIX = solved(explain=NO_ESSAY)  # of 8 points
FIVE = solved(explain=NO_ESSAY, double=EXERCISES["double"].wrong[0].source)
FOUR = solved(explain=NO_ESSAY, keep_history=EXERCISES["keep_history"].starter)
WORK = {
    "all": (SIX, FIVE, FOUR),
    "gap": (SIX, None, FOUR),
    "essay": (SIX, solved(), FOUR),
    "broken": (SIX, b"{", FOUR),
    "trial": (SIX, notebook_with(), FOUR),
    "none": (None, None, None),
}


@pytest.fixture(scope="module")
def graded(sandbox, tmp_path_factory):
    top = tmp_path_factory.mktemp("term")
    lessons = [shutil.copy(SAMPLE_LESSON, top / f"{name}.py") for name in NAMES]
    list(init_course(top / "course", *lessons))
    course = open_course(top / "course")
    enrol(course, "\n".join(["id", *WORK]))
    for student, notebooks in WORK.items():
        for name, work in zip(NAMES, notebooks, strict=True):
            if work:
                hand_in(course, student, {f"{name}.ipynb": work}, name)
    grade_course(course, sandbox)
    return course


@pytest.fixture
def term(graded, tmp_path):
    return open_course(shutil.copytree(graded.root, tmp_path / "course"))


def with_settings(course, **settings):
    due = dict.fromkeys(("01", "02", "03"), PAST)
    return configured(course, **{"timezone": "UTC", "due": due, **settings})


def exported(course, **settings):
    """Each student's last two cells."""
    path = course.root.parent / "grades.csv"
    export_grades(with_settings(course, **settings), path)
    header, *rows = rows_of(path)
    assert header[-2:] == ["total status", "total %"]
    return {row[0]: " ".join(row[-2:]).strip() for row in rows}


def test_only_work_that_is_overdue_or_graded_counts_as_zero(term):
    assert exported(term) == {
        "all": "final 62.5",  # 15 of 24
        "gap": "final 41.67",  # 10 of 24
        "trial": "final 41.67",
        "essay": "so far 62.5",  # 10 of 16
        "broken": "so far 62.5",
        "none": "final 0",
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"due": {"01": PAST, "02": FUTURE, "03": PAST}},
        {"due": {"01": PAST, "03": PAST}},
        {"extensions": {"02": {"gap": FUTURE}}},
    ],
)
def test_missing_work_that_is_not_due_is_left_out(term, settings):
    assert exported(term, **settings)["gap"] == "so far 62.5"


def test_a_blank_upload_is_no_zero_until_the_students_own_deadline(term):
    with nbgraders_gradebook(term) as gradebook:
        gradebook.grant_extension("02_second", "trial", weeks=52 * 100)
    assert exported(term)["trial"] == "so far 62.5"


def test_work_that_was_handed_in_again_is_left_out_until_it_is_graded(term):
    hand_in(term, "all", FOUR)
    assert exported(term)["all"] == "so far 56.25"  # 9 of 16


def test_weights_drops_excusals_and_penalties_work_together(term, sandbox):
    (term.submission(NAME, "all").folder / "timestamp.txt").write_text("2020-03-16 12:00:00 UTC")
    settings = {"weights": {"01": 10, "02": 30, "03": 60}, "late_percent_per_day": 10}
    grade_course(with_settings(term, **settings), sandbox)
    assert exported(term, **settings)["all"] == "final 55.5"  # 6.75 + 18.75 + 30
    assert exported(term, **settings, drop_lowest=1)["all"] == "final 63.75"  # 25.5 of 40

    student_changes.excuse(term, "gap", "02")
    student_changes.excuse(term, "all", "01")
    totals = exported(term, **settings)
    assert (totals["gap"], totals["all"]) == ("final 53.57", "final 54.17")  # 37.5/70; 48.75/90
    assert exported(term, **settings, drop_lowest=5)["gap"] == "final 75"


@pytest.mark.parametrize(
    ("cell", "total", "shown"),
    [
        ("EX", "final 62.5", "excused"),
        ("7.00", "so far 62.5", "7.00 in the LMS"),
        ("0.00", "final 41.67", "missing"),
    ],
)
def test_missing_work_is_no_zero_if_canvas_says_otherwise(term, cell, total, shown):
    head = "Student,ID,SIS Login ID,Section,02_second (902)\nPoints Possible,,,,8.00\n"
    enrol(term, f"{head}Gap,4101,gap,A,{cell}\n")
    assert exported(term)["gap"] == total
    assert f">{shown}</td>" in write_report(with_settings(term)).read_text("utf-8")


def test_an_assignment_that_nobody_has_handed_in_is_not_a_zero_for_all(term):
    for folder in term.root.glob("submitted/*/03_third"):
        shutil.rmtree(folder)
    assert exported(term)["all"] == "so far 68.75"
    assert exported(term, weights={"01": 1, "02": 1})["all"] == "final 68.75"
    student_changes.excuse(term, "all", "03")
    assert exported(term)["all"] == "final 68.75"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"weights": {"01": 1, "02": 1}}, "doesn't name 03_third"),
        ({"weights": {"01": 0, "02": 0, "03": 0}}, "Every weight"),
        ({"weights": {"01": "30%"}}, "'30%'"),
        ({"weights": {"01": -1}}, "-1"),
        ({"weights": {"09": 1}}, "09"),
        ({"weights": [1, 2, 3]}, "weights"),
        ({"drop_lowest": 1.5}, "whole number"),
        ({"drop_lowest": True}, "drop_lowest"),
    ],
)
def test_a_setting_that_gives_no_clear_total_is_refused(term, settings, cause):
    with pytest.raises(StatelabError, match=cause):
        exported(term, **settings)
    assert not (term.root.parent / "grades.csv").exists()


def test_the_report_shows_the_exported_total_and_what_went_into_it(term, page):
    settings = {"weights": {"01": 0.125, "02": 0.375, "03": 0.5}, "drop_lowest": 1}
    student_changes.excuse(term, "broken", "02")
    totals = exported(term, **settings)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(write_report(with_settings(term, **settings)).as_uri())
    head, *lines = (" ".join(t.split()) for t in page.locator("#totals tr").all_inner_texts())
    rows = dict(line.split(" ", 1) for line in lines)
    assert "weight 0.125" in head
    assert rows["all"] == "65.63% 75% 63% 50% dropped"
    assert rows["gap"] == "55% 75% 0% dropped 50%"
    assert rows["essay"] == "75% so far 75% not graded 50% dropped"
    assert rows["broken"] == "75% 75% excused 50% dropped"
    assert all(rows[s].startswith(f"{total.split()[-1]}%") for s, total in totals.items())
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


NOW = datetime(2027, 3, 16)
DEADLINES = {"past": NOW - timedelta(seconds=1), "later": NOW + timedelta(seconds=1), "none": None}
STATES = ("graded", "graded", "graded", "missing", "waiting", "ungraded", "problem", "excused")
ENTRY = st.tuples(
    st.sampled_from(STATES),
    st.sampled_from(list(DEADLINES)),
    st.integers(0, 18).map(lambda halves: Fraction(halves, 2)),  # of 8, with extra credit
    st.integers(0, 5),
)


def expected_percent(entries, drop_lowest):
    """Tries every choice of what to drop, and takes the best of those that drop only the lowest."""
    known = []
    for state, deadline, points, weight in entries:
        if weight and (state, deadline) == ("missing", "past"):
            known.append((Fraction(0), weight))
        elif weight and state == "graded" and (points or deadline != "later"):
            known.append((points / 8, weight))
    if not known:
        return None
    size = max(1, len(known) - drop_lowest)
    highest = sorted(share for share, _ in known)[-size:]
    return max(
        100 * sum(share * weight for share, weight in kept) / sum(weight for _, weight in kept)
        for kept in itertools.combinations(known, size)
        if sorted(share for share, _ in kept) == highest
    )


@pytest.fixture(scope="module")
def assignments(graded):
    return [Assignment(name, name, None, (read_answer_key(graded, name),)) for name in NAMES]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.tuples(ENTRY, ENTRY, ENTRY).filter(lambda e: any(w for *_, w in e)), st.integers(0, 3))
def test_any_total_is_the_weighted_mean_of_what_counts(graded, assignments, entries, drop_lowest):
    weights = {name: weight for name, (*_, weight) in zip(NAMES, entries, strict=True)}
    course = Course(graded.directory, Config(Term={"weights": weights, "drop_lowest": drop_lowest}))
    scores = {
        (name, "ann"): Score(state, float(points), 8, deadline=DEADLINES[deadline])
        for name, (state, deadline, points, _) in zip(NAMES, entries, strict=True)
    }
    total = term_totals(course, [Student("ann")], assignments, scores, NOW).by_student["ann"]
    expected = expected_percent(entries, drop_lowest)
    assert total.percent == (None if expected is None else pytest.approx(expected, abs=0.00501))

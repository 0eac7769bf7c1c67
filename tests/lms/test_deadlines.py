from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from traitlets.config import Config

from statelab.errors import StatelabError
from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.settings import Term
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.init import init_course
from support.courses import NAME, command, grade_course, linux_only, solved
from support.downloads import CANVAS, PLAIN, configured, enrol, grade_by_hand, rows_of, take_in
from support.gradebooks import nbgraders_gradebook
from support.lessons import SAMPLE_LESSON

TERM = {"timezone": "Asia/Seoul", "due": {"01": "2027-03-15 23:59"}, "late_percent_per_day": 10}
TIMES = "id,submitted\nann,2027-03-17 09:00\nkim1,2027-03-15 23:59:40\n"
WORK = {"ann/a.ipynb": solved(), "kim1/a.ipynb": solved()}


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-15 23:05",
        "2027-03-15T14:05:00Z",
        "2027-03-15 23:05 KST",
        "2027-03-15 22:05 UTC+8",
        "15/03/2027 23:05",
        "Monday, 15 March 2027, 11:05 PM",
        "Monday, March 15, 2027, 11:05 PM",
        "2027년 3월 15일, 월요일, 오후 11:05",
        "2027. 3. 15. 오후 11:05:00",
    ],
)
def test_a_time_is_read_however_it_is_written(text):
    assert parse_datetime(text, ZoneInfo("Asia/Seoul")) == datetime(2027, 3, 15, 14, 5)


@pytest.mark.parametrize(
    "text", ["03/04/2027", "March 15", "2027-03-15 10:00 CST", "2027-11-07 01:30", "soon", "7"]
)
def test_a_deadline_that_could_be_read_two_ways_is_refused(text):
    with pytest.raises(StatelabError, match=text):
        parse_datetime(text, ZoneInfo("America/New_York"), is_deadline=True)


def test_a_deadline_without_a_time_lasts_all_day():
    zone = ZoneInfo("America/New_York")
    assert parse_datetime("2027-07-01", zone, is_deadline=True) == datetime(2027, 7, 2, 3, 59, 59)


def test_each_day_begun_costs_its_share_between_the_grace_and_the_cap():
    settings = {"late_percent_per_day": 10, "late_percent_at_most": 25, "late_grace_minutes": 5}
    term = Term(Config(Term=settings))
    assert list(map(term.late_share, (300, 301, 86400, 86401, 10**7))) == [0, 0.1, 0.1, 0.2, 0.25]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"dew": {}}, "c.Term.dew, which doesn't exist"),
        ({"timezone": "Seoul"}, "no time zone"),
        ({"timezone": None}, "needs a time zone"),
        ({"due": {"99": "2027-03-15"}}, "no assignment 99"),
        ({"due": "2027-03-15"}, "must be a dict"),
        ({"late_percent_per_day": "10%"}, "number from 0 to 100"),
        ({"due": {}, "extensions": {"01": {"ann": 1}}}, "no due date"),
        ({"extensions": {"01": {"anne": 1}}}, "anne, who is not on the roster"),
    ],
)
def test_a_slip_in_the_settings_is_named(course, settings, said):
    enrol(course, PLAIN)
    course = configured(course, **TERM | settings)
    with open_gradebook(course) as gradebook, pytest.raises(StatelabError, match=said):
        apply_deadlines(course, gradebook)


def test_changing_a_date_an_extension_or_the_policy_updates_scores_and_feedback(course, sandbox):
    enrol(course, PLAIN)
    course = configured(course, **TERM, extensions={"01": {"ann": 1}})
    take_in(course, WORK, TIMES)
    done = grade_course(course, sandbox)
    assert (done["ann"].marks.penalty, done["kim1"].marks.seconds_late) == (0.6, 0)
    grade_by_hand(course, "ann", 2)

    def exported(**changes):
        export_grades(configured(course, **TERM | changes), course.root / "g.csv")
        return rows_of(course.root / "g.csv")[1][3:8]

    feedback = course.submission(NAME, "ann").feedback
    assert exported() == ["6.4", "8", "late", "33", "1.6"]
    assert "1.6 of the 8" in feedback.read_text()
    assert exported(late_percent_per_day=25)[0] == "4"
    assert exported(due={"01": "2027-03-16"})[0] == "7.2"
    assert exported(extensions={"01": {"ann": "2027-03-17 09:00"}}) == ["8", "8", "graded", "", ""]
    assert "Late penalty" not in feedback.read_text()
    assert exported(due={})[0] == "8"

    again = grade_course(configured(course, **TERM), sandbox)["ann"]
    assert (again.state, again.before, again.marks.total) == ("unchanged", 8, 6.4)


def test_a_due_date_from_formgrader_stays_and_counts(course, sandbox):
    enrol(course, PLAIN)
    with nbgraders_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate="2027-03-16 14:00:00 UTC")
    course = configured(course, **TERM | {"due": {}, "extensions": {"01": {"kim1": 1}}})
    take_in(course, WORK, TIMES)
    assert grade_course(course, sandbox)["ann"].marks.seconds_late == 10 * 3600


@linux_only
@pytest.mark.slow
def test_nbgraders_own_autograde_applies_the_deadlines(course):
    enrol(course, PLAIN)
    course = configured(course, **TERM, extensions={"01": {"ann": 1}})
    take_in(course, {f"ann/{NAME}.ipynb": solved()}, TIMES)
    assert command("nbgrader", "autograde", NAME, cwd=course.root).returncode == 0
    with nbgraders_gradebook(course) as gradebook:
        assert gradebook.find_submission_notebook(NAME, NAME, "ann").late_submission_penalty == 0.6


def test_canvas_late_mark_shows_but_costs_nothing_until_the_time_is_given(course, sandbox):
    enrol(course, CANVAS)
    course, download = configured(course, **TERM), {"x_LATE_4101_801_a.ipynb": solved()}
    take_in(course, download)
    assert grade_course(course, sandbox)["ann"].marks.penalty == 0
    assert "after the deadline" in course.submission(NAME, "ann").feedback.read_text()
    take_in(course, download, TIMES)
    assert grade_course(course, sandbox)["ann"].marks.penalty == 1.2
    take_in(course, {"x_4101_900_a.ipynb": solved(explain="Other work, with no time.")})
    assert grade_course(course, sandbox)["ann"].marks.seconds_late == 0


def test_a_courses_own_points_rescore_its_work_and_keep_manual_grades(course, sandbox):
    enrol(course, PLAIN)
    take_in(course, {"ann/a.ipynb": solved()})
    grade_course(course, sandbox)
    grade_by_hand(course, "ann", 1.5)
    course = configured(course, points={"01": {"basket-last": 5, "explain": 3}})
    with pytest.raises(StatelabError, match="--update"):
        grade_course(course, sandbox)
    assert dict(init_course(course.root, SAMPLE_LESSON, update=True)) == {NAME: "updated"}
    done = grade_course(course, sandbox)["ann"]
    assert (done.before, done.marks.total, done.points) == (7.5, 11.5, 13)
    assert done.marks.unconfirmed == ("explain-answer",)  # it was 1.5 of 2, not of 3
    assert dict(init_course(course.root, SAMPLE_LESSON, update=True)) == {NAME: "same"}

    configured(course, points={"01": {"baskets": 5}})
    with pytest.raises(StatelabError, match=r"baskets.*It has: double"):
        list(init_course(course.root, SAMPLE_LESSON, update=True))

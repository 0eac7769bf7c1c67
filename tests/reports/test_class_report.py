import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from statelab.diagnosis.finding import TAUGHT_IN
from statelab.diagnosis.scene import finding_title
from statelab.errors import StatelabError
from statelab.locale import catalogue
from statelab_grader.course.folder import open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.scores import Scorebook, score_of
from statelab_grader.lessons import bundled_lessons
from statelab_grader.reports.overview import overview_of
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.refresh import open_scorebook
from statelab_grader.workflows.report import write_report
from support.courses import EXERCISES, grade_course, hand_in, notebook_with, solved
from support.downloads import configured, enrol, grade_by_hand

MARKUP = "<img src=x onerror=alert(1)>"
FORGETFUL = f"{EXERCISES['keep_history'].starter}\ntried = '{MARKUP}'"


@pytest.fixture(scope="module")
def graded(pristine_course, sandbox, tmp_path_factory):
    folder = shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("report") / "course")
    course = open_course(folder)
    enrol(course, f"id,name\nabsent,김가나\nblank,{MARKUP}\nbroken,\nright,\nwrong1,\nwrong2,\n")
    hand_in(course, "blank", notebook_with())
    hand_in(course, "broken", b"{")
    hand_in(course, "right", solved())
    for student in ("wrong1", "wrong2"):
        hand_in(course, student, solved(keep_history=FORGETFUL))
    grade_course(course, sandbox)
    grade_by_hand(course, "wrong1", 2)
    return course


@pytest.fixture
def copy(graded, tmp_path):
    return open_course(shutil.copytree(graded.root, tmp_path / "course"))


def overview(course, now=datetime(2027, 3, 16)):
    with open_scorebook(course, None) as register:
        return overview_of(register, now)


def concerns(course):
    return {c.kind: [student.id for student, _ in c.cases] for c in overview(course).concerns()}


def test_the_spread_is_of_the_points_graded_so_far(graded):
    (spread,) = overview(graded).assignments
    assert spread.shares == pytest.approx([0, 1, 6 / 8, 4 / 6])
    assert spread.bins == [1, 0, 0, 0, 0, 0, 1, 1, 0, 1]
    assert spread.hardest[0].outcomes == {"right": 1, "wrong": 2, "untried": 1}


def test_a_mistake_counts_those_who_made_it_and_not_an_untouched_starter(graded):
    (mistake,) = overview(graded).tally.ranked()
    assert (mistake.code, mistake.count()) == ("overwritten", 2)
    assert mistake.example.report.recording


def test_a_miss_that_is_given_full_marks_is_no_longer_one_to_reteach(copy):
    grade_by_hand(copy, "wrong1", 2, "keep_history-check")
    seen = overview(copy)
    assert seen.assignments[0].hardest[0].outcomes == {"right": 2, "wrong": 1, "untried": 1}
    assert [mistake.count() for mistake in seen.tally.ranked()] == [1]
    grade_by_hand(copy, "wrong2", 2, "keep_history-check")
    assert overview(copy).tally.ranked() == []
    assert "mistake-overwritten" not in write_report(copy).read_text("utf-8")


@pytest.mark.parametrize(
    ("student", "score", "outcomes"),
    [
        ("right", 0, {"wrong": 3, "untried": 1}),
        ("right", 1, {"partly": 1, "wrong": 2, "untried": 1}),
        ("wrong1", 1, {"right": 1, "partly": 1, "wrong": 1, "untried": 1}),
        ("blank", 0, {"right": 1, "wrong": 2, "untried": 1}),
    ],
)
def test_a_pass_rate_follows_any_grade_given_by_hand(copy, student, score, outcomes):
    grade_by_hand(copy, student, score, "keep_history-check")
    seen = overview(copy)
    assert seen.assignments[0].hardest[0].outcomes == outcomes
    assert [mistake.count() for mistake in seen.tally.ranked()] == [2]


def test_excused_and_dropped_students_are_in_none_of_the_figures(copy):
    student_changes.excuse(copy, "wrong1", "01")
    student_changes.excuse(copy, "absent", "01")
    student_changes.drop(copy, "blank")
    seen = overview(copy)
    assert seen.assignments[0].hardest[0].outcomes == {"right": 1, "wrong": 1}
    assert (seen.assignments[0].expected, seen.stragglers()) == (3, [])


def test_missing_work_puts_a_student_behind_only_once_it_is_overdue(copy):
    def behind(**settings):
        course = configured(copy, timezone="UTC", **settings)
        return [each.student.id for each in overview(course).stragglers()]

    assert behind() == behind(due={"01": "2027-03-15"}) == ["absent", "blank"]
    assert behind(due={"01": "2027-03-20"}) == ["blank"]
    assert behind(due={"01": "2027-03-15"}, extensions={"01": {"absent": 2}}) == ["blank"]


def test_attention_goes_to_unreadable_unfinished_and_changed_work(copy, sandbox):
    assert concerns(copy) == {"problem": ["broken"], "waiting": ["right", "wrong2"]}
    hand_in(copy, "wrong1", solved(explain="Another answer than the one graded by hand."))
    assert concerns(copy)["ungraded"] == ["wrong1"]
    grade_course(copy, sandbox)
    assert concerns(copy)["flagged"] == ["wrong1"]


def test_the_page_needs_no_other_file_and_leads_to_a_timeline(graded, page, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    address = write_report(graded, path=tmp_path / "report.html").as_uri()
    page.goto(address)
    page.locator(".rp-mistake > summary").click()  # closed, so that the link must open it
    page.locator("#reteach a").first.click()
    example = page.locator("#mistake-overwritten")
    example.get_by_role("button", name="Previous step").click()
    assert "03_reducers" in example.inner_text()
    behind = page.locator("#behind").inner_text()
    assert "김가나" in behind and MARKUP in behind
    assert page.locator("main img").count() == 0
    assert (requests, errors) == ([address], [])


def test_a_long_id_and_its_cause_stay_within_a_phones_width(copy, sandbox, page):
    hand_in(copy, "a_long_login" * 5, b"{")
    grade_course(copy, sandbox)
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(write_report(copy).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_report_before_any_grading_says_what_to_do(course):
    with pytest.raises(StatelabError, match="nothing to report"):
        write_report(course)
    hand_in(course, "ann", solved())
    assert "Nothing is graded yet" in write_report(course).read_text("utf-8")


def test_every_finding_has_a_title_and_the_lessons_that_the_docs_give():
    codes = {entry.partition(".")[0] for entry in catalogue.section("findings")}
    text = (Path(__file__).parents[2] / "docs" / "findings.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `([\w-]+)` \|.*\| ([\d, ]+) \|$", text, re.MULTILINE))
    assert {c: ", ".join(name[:2] for name in TAUGHT_IN[c]) for c in TAUGHT_IN} == documented
    assert codes == TAUGHT_IN.keys()
    for code, lessons in TAUGHT_IN.items():
        assert finding_title(code)
        assert all((bundled_lessons() / f"{lesson}.py").exists() for lesson in lessons)


def test_reading_scores_writes_nothing_until_they_are_refreshed(copy):
    def files():
        return {path: path.read_bytes() for path in copy.root.rglob("*") if path.is_file()}

    grade_by_hand(copy, "right", 1)
    before = files()
    with open_gradebook(copy) as gradebook:
        book = Scorebook(copy, gradebook, None)
        assert score_of(book.work(*book.assignments, "right")).final == 7
        overview_of(book, datetime(2027, 3, 16))
    assert files() == before
    write_report(copy)
    assert "7 of 8" in copy.submission(book.assignments[0].name, "right").feedback.read_text()

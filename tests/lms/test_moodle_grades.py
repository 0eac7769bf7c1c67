"""What Moodle's grading worksheet says of deadlines and statuses, and what goes back in it."""

import csv
import io
import shutil

import pytest

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.course.lms_facts import grades_in_lms
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.init import init_course
from statelab_grader.workflows.report import write_report
from support.courses import NAME, grade_course, hand_in, notebook_with
from support.downloads import (
    configured,
    enrol,
    enrol_as_of,
    grade_by_hand,
    rows_of,
    run_export,
    six_of_eight,
    take_in,
)
from support.lessons import SAMPLE_LESSON

TERM = {"timezone": "Asia/Seoul", "due": {"01": "2021-03-15 23:59"}, "late_percent_per_day": 10}
DUE, LATER = "Monday, 15 March 2021, 11:59 PM", "Friday, 19 March 2021, 11:59 PM"
EXTENDED = f"Submitted for grading - Extension granted until: {LATER}"
NUMBERS = {"ann": 71, "bob": 72, "cy": 73}
COLUMNS = {
    "status": ("Status", "Submitted for grading - 3 days 9 hours late"),
    "due": ("Due date", None),
    "grade": ("Grade", ""),
    "maximum": ("Maximum grade", "80.00"),
    "scale": ("Scale", None),
    "changeable": ("Grade can be changed", "Yes"),
    "submitted": ("Last modified (submission)", "Friday, 19 March 2021, 9:00 AM"),
    "graded": ("Last modified (grade)", "-"),
}


def worksheet(**students):
    """Each student's cells, where they differ from those of work that is four days late."""
    usual = {name: cell for name, (_, cell) in COLUMNS.items()}
    rows = {student: usual | cells for student, cells in students.items()}
    names = [name for name, cell in next(iter(rows.values())).items() if cell is not None]
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["Identifier", "Full name", "Email address", *(COLUMNS[n][0] for n in names)])
    for student, row in rows.items():
        start = [f"Participant {NUMBERS[student]}", f"{student} Test", f"{student}@example.edu"]
        writer.writerow([*start, *(row[name] for name in names)])
    return text.getvalue()


def graded(course, sandbox, *students):
    work = {
        f"{s} Test_{NUMBERS[s]}_assignsubmission_file/a.ipynb": six_of_eight() for s in students
    }
    take_in(course, work)
    grade_course(course, sandbox)


def grades(course):
    """Work on time gets 60, and each day late costs 6."""
    return {row[1].split()[0]: row[2] for row in run_export(course, "moodle")[0][1:]}


@pytest.fixture
def term(course):
    return configured(course, **TERM)


@pytest.mark.parametrize(
    ("status", "grade"),
    [
        (EXTENDED, "60"),
        (f"{EXTENDED} -  - ", "60"),
        (
            "Submitted - Graded - Extension granted until: Friday, March 19, 2021, 9:00 AM",
            "60",
        ),
        ("Submitted - 1 day late - Extension granted until: Thursday, 18 March 2021, 17:00", "54"),
        ("제출 - 연장: 2021년 3월 19일, 금요일, 오후 11:59", "60"),
        ("제출 - 2021년 3월 19일(금요일) 오후 11:59까지 연장", "60"),
    ],
)
def test_an_extension_in_the_status_is_the_students_deadline(term, sandbox, status, grade):
    enrol(term, worksheet(ann={"status": status}, bob={}))
    graded(term, sandbox, "ann", "bob")
    assert grades(term) == {"ann": grade, "bob": "36"}


def test_a_worksheet_that_is_read_after_the_import_gives_and_takes_extensions(term, sandbox):
    enrol(term, "id,name,email\nann,ann Test,ann@example.edu\nbob,bob Test,bob@example.edu\n")
    graded(term, sandbox, "ann", "bob")
    enrol(term, worksheet(ann={"status": EXTENDED}, bob={}))
    grade_course(term, sandbox)
    assert grades(term) == {"ann": "60", "bob": "36"}
    assert "from Moodle's worksheet: ann (2021-03-19 23:59 KST)." in run_export(term, "csv")[1]
    enrol(term, worksheet(ann={}, bob={"status": EXTENDED}))
    student_changes.rename(term, "bob", "rob")
    assert grades(term) == {"ann": "36", "bob": "60"}


def test_an_overridden_due_date_counts_and_an_earlier_one_only_as_an_exception(term, sandbox):
    earlier, usual = {"due": "Sunday, 14 March 2021, 11:59 PM"}, {"due": DUE}
    enrol(term, worksheet(ann={"due": LATER}, bob=usual, cy=usual | {"status": EXTENDED}))
    graded(term, sandbox, *NUMBERS)
    assert grades(term) == {"ann": "60", "bob": "36", "cy": "60"}
    enrol(term, worksheet(ann=earlier, bob=usual, cy=usual))
    assert grades(term) == {"ann": "30", "bob": "36", "cy": "36"}
    enrol(term, worksheet(ann=earlier, bob=earlier, cy=usual))
    assert grades(term) == {"ann": "36", "bob": "36", "cy": "36"}
    enrol(term, worksheet(ann={"due": ""}, bob=usual, cy=usual))
    assert "so the course's applies: 1 (ann)" in run_export(term, "moodle")[1]


def test_the_later_of_two_extensions_counts_under_any_of_a_students_ids(term, sandbox):
    short = {"status": EXTENDED.replace("Friday, 19", "Tuesday, 16")}
    enrol(term, worksheet(ann={"status": EXTENDED}, bob=short, cy={}))
    graded(term, sandbox, *NUMBERS)
    student_changes.rename(term, "cy", "cyrus")
    term = configured(term, **TERM, extensions={"01": {"ann": 1, "BOB": 3, "cy": 2, "cyrus": 1}})
    assert grades(term) == {"ann": "60", "bob": "54", "cy": "48"}


def test_missing_work_is_no_zero_while_its_extension_lasts(term, sandbox):
    none = {"status": "No submission", "submitted": "-"}
    until = {"status": "No submission - Extension granted until: Friday, 19 March 2990, 9:00 AM"}
    enrol(term, worksheet(ann={}, bob=none, cy=none | until))
    graded(term, sandbox, "ann")
    assert [row[-1] for row in run_export(term, "csv")[0][1:]] == ["45", "0", ""]


def test_a_deadline_that_cannot_be_read_stops_grading_until_it_is_given(term, sandbox):
    enrol(term, worksheet(ann={"due": "03/04/2021 23:59"}))
    with pytest.raises(StatelabError, match=r"gives ann a deadline.*03/04/2021"):
        graded(term, sandbox, "ann")
    term = configured(term, **TERM, extensions={"01": {"ann": "2021-04-03"}})
    assert grade_course(term, sandbox)["ann"].marks.penalty == 0


def test_drafts_and_other_work_that_moodle_does_not_call_submitted_are_named(term, sandbox):
    statuses = {"ann": "Draft (not submitted)", "bob": "Reopened", "cy": "No submission"}
    done = enrol(term, worksheet(**{s: {"status": status} for s, status in statuses.items()}))
    assert "draft in Moodle, not submitted: 1 (ann)" in done.remarks[0]
    graded(term, sandbox, *NUMBERS)
    for lms in ("moodle", "csv"):
        said = run_export(term, lms)[1]
        for line in ("not submitted: 1 (ann)", "new attempt: 1 (bob)", "worksheet: 1 (cy)"):
            assert line in said
    assert grades(term)["bob"] == "60"  # the worksheet's time is that of the reopening


@pytest.mark.parametrize("cells", [{"maximum": None, "scale": "Fail\nPass"}, {"maximum": "0.00"}])
def test_an_assignment_that_takes_no_numbers_is_refused_and_no_older_file_stays(
    term, sandbox, tmp_path, cells
):
    enrol(term, worksheet(ann={}))
    graded(term, sandbox, "ann")
    rows, _ = run_export(term, "moodle")
    assert "with a scale" in enrol(term, worksheet(ann=cells)).remarks[0]
    with pytest.raises(StatelabError, match=r"(?s)with a scale.*\.old"):
        run_export(term, "moodle")
    assert not (tmp_path / "grades.csv").exists()
    assert rows_of(tmp_path / "grades.csv.old") == rows


def test_each_row_has_a_time_that_php_reads_and_that_protects_later_changes(term, sandbox):
    korean = {"graded": "2021년 3월 20일, 토요일, 오후 1:00"}
    enrol_as_of(term, worksheet(ann={}, bob=korean), "2021-03-21 01:30Z")
    graded(term, sandbox, "ann", "bob")
    rows, said = run_export(term, "moodle")
    assert [row[-1] for row in rows[1:]] == ["2021-03-21 10:30 +0900", "2021-03-20 13:00 +0900"]
    assert said.index("Upload grading worksheet") < said.index("After the grades, upload")


def test_what_moodle_would_skip_or_lose_is_said(course, sandbox):
    enrol(course, worksheet(ann={"changeable": "No"}, bob={"grade": "70.00"}))
    graded(course, sandbox, "ann", "bob")
    grade_by_hand(course, "bob", 3)
    hand_in(course, "cy", notebook_with())
    grade_course(course, sandbox)
    rows, said = run_export(course, "moodle")
    assert [row[2] for row in rows[1:]] == ["80"]
    assert grades_in_lms(course, NAME, NAME) == {"bob": "70.00"}
    for line in ("in Moodle: 1 (ann)", "no more: 1 (bob)", "from 70.00 to 80", "sheet: 1 (cy)"):
        assert line in said
    assert "sets: 1. Grades that it leaves alone: 2." in said


def test_each_assignment_gets_its_own_file(course, sandbox, tmp_path):
    list(init_course(course.root, shutil.copy(SAMPLE_LESSON, tmp_path / "02_other.py")))
    course = open_course(course.root)
    enrol(course, worksheet(ann={}))
    graded(course, sandbox, "ann")
    assert grades(course) == {"ann": "60"}
    hand_in(course, "ann", {"02_other.ipynb": notebook_with()}, "02_other")
    grade_course(course, sandbox)
    assert run_export(course, "moodle")[0] is None
    assert rows_of(tmp_path / f"grades-{NAME}-grades.csv")[1][::2][:2] == ["Participant 71", "60"]
    assert rows_of(tmp_path / "grades-02_other-grades.csv")[1][::3] == ["ann", "0"]


def test_in_a_gradebook_import_no_row_without_an_address_follows_one_with(course, sandbox):
    enrol(course, "id,email\nann,ann@example.edu\nbob,\ncy,cy@example.edu\n")
    for student in ("ann", "bob"):
        hand_in(course, student, notebook_with())
    grade_course(course, sandbox)
    assert [row[0] for row in run_export(course, "moodle")[0][1:]] == ["bob", "ann"]


def test_a_zero_is_named_until_moodle_has_it(term, sandbox):
    enrol(term, worksheet(ann={}, bob={"grade": "60.00"}, cy={"grade": "0.00"}))
    graded(term, sandbox, *NUMBERS)
    assert "With a grade of 0" not in run_export(term, "moodle")[1]
    term = configured(term, **TERM | {"late_percent_per_day": 25})
    assert grades(term) == {"ann": "0", "bob": "0", "cy": "0"}
    assert "skip in a worksheet: 2 (ann, bob)." in run_export(term, "moodle")[1]


def test_work_that_moodle_has_is_no_zero_in_the_total_for_not_being_imported(term, sandbox):
    def totals():
        return {row[0]: row[-2:] for row in run_export(term, "csv")[0][1:]}

    enrol(term, worksheet(ann={}, bob={}, cy={"status": "", "submitted": "-"}))
    graded(term, sandbox, "ann")
    assert totals() == {"ann": ["final", "45"], "bob": ["so far", ""], "cy": ["final", "0"]}
    assert "was NOT IMPORTED: 1 (bob)" in run_export(term, "moodle")[1]
    write_report(term, path=(page := term.root / "report.html"))
    assert "In Moodle, but not imported" in page.read_text(encoding="utf-8")
    assert ">not imported</td>" in page.read_text(encoding="utf-8")
    enrol(term, worksheet(ann={}, bob={"grade": "0.00"}, cy={"status": "Draft (not submitted)"}))
    assert totals()["bob"] == totals()["cy"] == ["final", "0"]

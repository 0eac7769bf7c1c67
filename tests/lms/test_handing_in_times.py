"""Which time of handing in imported work gets, from a worksheet or from `--times`."""

import zipfile

import pytest

from statelab_grader.course.history import read_history
from statelab_grader.workflows.import_summary import import_summary
from statelab_grader.workflows.roster_summary import roster_summary
from support.courses import NAME, command, grade_course, solved
from support.downloads import CANVAS, PLAIN, configured, enrol, saved, submitted, take_in

TERM = {"timezone": "UTC", "due": {"01": "2026-03-10 23:59"}, "late_percent_per_day": 10}
UPLOAD = "Ann Invented_71_assignsubmission_file/a.ipynb"


@pytest.fixture
def term(course):
    enrol(course, "id,name,email\nann,Ann Invented,ann@example.edu\nbo,Bo Test,bo@example.edu\n")
    return configured(course, **TERM)


def read_worksheet(course, day):
    """In which Ann handed in at 9:00 on that day of March."""
    headings = (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,"
        "Last modified (submission),Last modified (grade)"
    )
    row = f"Participant 71,Ann Invented,ann@example.edu,Submitted,,100,{day} March 2026 9:00 AM,-"
    return "\n".join(roster_summary(enrol(course, f"{headings}\n{row}\n")))


def download(content, day):
    """As Moodle dates it, by when it was made."""
    return {zipfile.ZipInfo(UPLOAD, (2026, 3, day, 12, 0, 0)): content}


def given(day, student="ann"):
    return f"id,submitted\n{student},2026-03-{day:02} 09:00\n"


def day_of(course, student="ann"):
    stamp = submitted(course).get(f"{student}/timestamp.txt")
    return stamp and int(stamp[8:10])


def test_a_worksheet_that_is_read_after_the_import_makes_the_work_late(term, sandbox):
    assert take_in(term, download(solved(), 13)).untimed == ["ann"]
    assert grade_course(term, sandbox)["ann"].marks.penalty == 0
    assert f"statelab grade {NAME}" in read_worksheet(term, 12)
    assert grade_course(term, sandbox)["ann"].marks.penalty == pytest.approx(1.2)
    assert "statelab grade" not in read_worksheet(term, 12)


def test_a_later_uploads_time_waits_for_that_upload(term):
    read_worksheet(term, 9)
    take_in(term, download("first", 10))
    assert "ann (01_sample): 12 March" in read_worksheet(term, 12)
    assert list(take_in(term, download("first", 10)).times.other_work) == ["ann"]
    assert day_of(term) == 9
    assert take_in(term, download("second", 13)).stale == []
    assert day_of(term) == 12
    assert "another upload" in read_worksheet(term, 9)
    assert day_of(term) == 12


@pytest.mark.parametrize("is_worksheet_first", [True, False])
def test_a_time_after_the_download_was_made_is_not_that_of_the_work_in_it(term, is_worksheet_first):
    if is_worksheet_first:
        read_worksheet(term, 12)
    done = take_in(term, download("first", 10))
    said = "\n".join(import_summary(done, NAME)) if is_worksheet_first else read_worksheet(term, 12)
    assert "another upload" in said
    assert day_of(term) is None


def test_new_work_with_an_old_time_takes_the_next_worksheets(term):
    read_worksheet(term, 9)
    take_in(term, download("first", 10))
    assert take_in(term, download("second", 13)).stale == ["ann"]
    read_worksheet(term, 12)
    assert day_of(term) == 12


def test_a_given_time_wins_over_any_worksheet_until_the_work_is_replaced(term):
    take_in(term, download("first", 13), given(8))
    assert "another upload" not in read_worksheet(term, 11)
    take_in(term, download("first", 13))
    assert day_of(term) == 8
    assert "another upload" in read_worksheet(term, 15)
    assert not take_in(term, download("first", 13), given(8)).times.other_work
    read_worksheet(term, 16)
    take_in(term, download("second", 17))
    assert day_of(term) == 16


def test_a_time_that_was_typed_into_the_file_stays(term):
    read_worksheet(term, 12)
    take_in(term, download("work", 13))
    (term.path("submitted", NAME, "ann") / "timestamp.txt").write_text("2026-03-08 09:00:00 UTC")
    take_in(term, download("work", 13))
    assert day_of(term) == 8


def test_a_worksheets_time_follows_the_zone_once_that_is_set_or_corrected(term):
    term = configured(term)
    take_in(term, download("work", 13))
    assert "c.Term.timezone" in read_worksheet(term, 12)
    for zone, hour in (("UTC", "09"), ("Asia/Seoul", "00")):
        read_worksheet(configured(term, timezone=zone), 12)
        assert submitted(term)["ann/timestamp.txt"].startswith(f"2026-03-12 {hour}:00")


def test_times_reach_a_student_who_was_imported_earlier(term):
    take_in(term, {"ann/a.ipynb": "work"})
    take_in(term, {"bo/a.ipynb": "work"}, given(12, "ANN"))
    assert (day_of(term), day_of(term, "bo")) == (12, None)


def test_the_time_of_an_upload_that_was_not_taken_does_not_pass_to_other_work(course):
    enrol(course, CANVAS)
    course = configured(course, **TERM)
    take_in(course, {"x_4101_801_a.ipynb": solved()}, given(9))
    done = take_in(course, {"x_4101_900_a.pdf": "%PDF"}, given(12) + "kim1,2026-03-12 09:00\n")
    assert (day_of(course), done.unused_times) == (9, ["ann", "kim1"])


def test_the_history_has_each_change_of_time_once(term):
    take_in(term, download("work", 13))
    read_worksheet(term, 12)
    for _ in range(2):
        take_in(term, download("work", 13), given(8))
    assert [entry.text for entry in read_history(term, "ann")] == [
        "The time of handing in was set to 2026-03-12 09:00 UTC, from the grading worksheet.",
        "The time of handing in was set to 2026-03-08 09:00 UTC, with --times."
        " It had been 2026-03-12 09:00 UTC.",
    ]


def test_the_command_takes_times_alone_and_says_how_it_read_them(course):
    enrol(course, PLAIN + "lw,Łukasz Wałęsa\n")
    take_in(configured(course, **TERM), {"lw/a.ipynb": "work"})
    times = saved(
        course, "t.csv", "name,submitted\nŁukasz Wałęsa,2026-03-12 09:00".encode("cp1250")
    )
    done = command(
        "statelab", "import", "01", "--times", times, "--encoding=cp1250", cwd=course.root
    )
    assert (done.returncode, day_of(course, "lw")) == (0, 12)
    assert "cp1250" in done.stdout and "Łukasz Wałęsa" in done.stdout

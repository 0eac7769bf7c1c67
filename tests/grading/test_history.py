"""Every change to a score is listed by the command that makes it, and kept with its cause."""

import json
from datetime import UTC, datetime

import pytest

from compatibility.observing import unpack
from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.course.history import history_file, read_history
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.history import student_history
from statelab_grader.workflows.init import init_course
from statelab_grader.workflows.report import write_report
from support.courses import (
    EXERCISES,
    NAME,
    as_files,
    cell_of,
    command,
    edit_source,
    grade_course,
    hand_in,
    solved,
    with_settings,
)
from support.downloads import enrol
from support.gradebooks import nbgraders_gradebook
from support.lessons import SAMPLE_LESSON

WRONG = solved(double=EXERCISES["double"].wrong[0].source)
LATE = {"timestamp.txt": b"2030-01-02 03:00:00 UTC"}
TERM = ("c.Term.due = {'01': '2030-01-02 00:00:00Z'}", "c.Term.late_percent_per_day = 10")


@pytest.fixture
def late(course, sandbox):
    """Ann has 6 points, less 10%."""
    course = with_settings(course, *TERM)
    hand_in(course, "ann", {**as_files(solved()), **LATE})
    grade_course(course, sandbox)
    return course


def grade_by_hand(course, cell, **values):
    with nbgraders_gradebook(course) as gradebook:
        grade = gradebook.find_grade(cell, NAME, NAME, "ann")
        for name, value in {"needs_manual_grade": False, **values}.items():
            setattr(grade, name, value)
        gradebook.db.commit()


def totals(course, student="ann"):
    return [entry.score.total for entry in read_history(course, student) if entry.score]


def test_each_cause_is_named_and_no_other(course, sandbox):
    def graded():
        (entry,) = grade_course(course, sandbox)["ann"].changes
        return entry.before, entry.score.total, entry.text

    started = datetime.now(UTC)
    hand_in(course, "ann", {**as_files(WRONG), **LATE})
    assert graded() == (None, 5, "Graded for the first time.")
    hand_in(course, "ann", solved())
    assert graded() == (5, 6, "New work was graded. Automatic score: double-check 0 → 1.")

    course = with_settings(course, "c.Term.points = {'01': {'double': 5}}")
    list(init_course(course.root, SAMPLE_LESSON, update=True))
    changed = "The points changed: double-check 1 → 5. Automatic score: double-check 1 → 5."
    assert graded() == (6, 10, changed)

    course = with_settings(course, *TERM)
    assert graded() == (
        10,
        9,
        "The deadline is now 2030-01-02 00:00 UTC. Late by 3 h. "
        "The late policy is now: late_percent_per_day = 10. Late penalty: 0 → 1.",
    )
    course = with_settings(course, "c.Term.late_percent_per_day = 20")
    policy = "The late policy is now: late_percent_per_day = 20. Late penalty: 1 → 2."
    assert graded() == (9, 8, policy)
    course = with_settings(course, "c.Term.extensions = {'01': {'ann': 2}}")
    extended = "The extension is now 2 d. It no longer counts as late. Late penalty: 2 → 0."
    assert graded() == (8, 10, extended)

    def break_check(notebook):
        check = cell_of(notebook, "double-check")
        check["source"] = "".join(check["source"]).replace("2468", "1")

    edit_source(course, break_check)
    checks = "The assignment's checks, files or limits changed."
    assert graded() == (10, 5, f"{checks} Automatic score: double-check 5 → 0.")

    assert grade_course(course, sandbox, force=True)["ann"].changes == ()
    times = [datetime.fromisoformat(entry.time) for entry in read_history(course, "ann")]
    assert len(times) == 7 and started < times[0] and times[-1] < datetime.now(UTC)


@pytest.mark.parametrize("name", ["report", "export"])
def test_whichever_command_changes_a_score_lists_it_once(late, sandbox, capsys, name):
    def run():
        write_report(course) if name == "report" else export_grades(course, course.root / "a.csv")
        return capsys.readouterr().out

    grade_by_hand(late, "explain-answer", manual_score=0)
    course = with_settings(late, "c.Term.late_percent_per_day = 50")
    assert f"Changed scores\n  {NAME}, ann: 5.4 → 3. The late policy is now" in run()
    assert "Changed scores" not in run()
    assert grade_course(course, sandbox)["ann"].changes == ()


def test_what_another_tool_did_is_found_with_the_penalty_that_follows_from_it(late, sandbox):
    grade_by_hand(late, "explain-answer", manual_score=2, extra_credit=2)
    done = grade_course(late, sandbox)["ann"]
    (entry,) = done.changes
    assert (entry.before, entry.score.total, done.marks.total) == (5.4, 9, 9)
    assert entry.is_noticed
    assert "Manual grade: explain-answer none → 2. Extra credit: explain-answer" in entry.text

    with nbgraders_gradebook(late) as gradebook:
        gradebook.remove_submission(NAME, "ann")
    assert student_history(late, "ann") == student_history(late, "ann")
    assert "no longer in the gradebook" in student_history(late, "ann")[-1]
    (entry,) = grade_course(late, sandbox)["ann"].changes
    assert (entry.before, entry.score.total) == (9, 5.4)
    assert "Manual grade: explain-answer 2 → none" in entry.text


def test_the_same_work_with_another_time_or_no_graded_notebook_is_not_new(late, sandbox):
    grade_by_hand(late, "explain-answer", manual_score=2)
    submission = hand_in(late, "ann", {"timestamp.txt": b"2030-01-01 09:00:00 UTC"})
    done = grade_course(late, sandbox)["ann"]
    assert (done.marks.total, done.attention) == (8, ())
    assert done.changes[-1].text.startswith("The time of hand-in is now 2030-01-01 09:00 UTC.")
    submission.autograded.unlink()
    done = grade_course(late, sandbox)["ann"]
    assert (done.state, done.attention, done.changes) == ("graded", (), ())


def test_work_that_cannot_be_graded_is_noted_once(late, sandbox):
    hand_in(late, "ann", b"")
    for _ in range(2):
        grade_course(late, sandbox)
    _, note = read_history(late, "ann")
    assert note.text.startswith("Not graded; the gradebook keeps the earlier score.")


def test_the_command_lists_one_students_history(late):
    course = with_settings(late, "c.Term.timezone = 'Asia/Seoul'")
    grade_by_hand(course, "explain-answer", manual_score=1)
    shown = command("statelab", "history", "ANN", cwd=course.root).stdout
    assert f" KST  {NAME}: 5.4 so far\n  Graded for the first time. Late by 3 h." in shown
    assert f" KST  {NAME}: 5.4 → 6.3 (from before this time)" in shown
    with pytest.raises(StatelabError, match="Did you mean ann"):
        student_history(course, "anne")


def test_a_name_that_two_students_have_asks_for_the_id(course):
    enrol(course, "id,name\nkim1,김가나\nkim2,김가나\n")
    with pytest.raises(StatelabError, match=r"김가나 could be any of kim1 .*, kim2 "):
        student_history(course, "김가나")


def test_a_history_follows_a_student_who_is_renamed_or_dropped(late):
    student_changes.rename(late, "ann", "ann2")
    student_changes.drop(late, "ann2")
    shown = student_history(late, "ann")
    assert shown[0].startswith("ann2") and "5.4" in shown[2] and "Dropped" in shown[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        (json.dumps({"format": 1, "entries": [{"time": "", "assignment": "", "text": ""}]}), "dam"),
        (json.dumps({"format": 2}), "newer"),
    ],
)
def test_an_unreadable_history_is_named_and_not_overwritten(course, content, message):
    (path := history_file(course, "ann", NAME)).parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(StatelabError, match=message):
        student_history(course, "ann")
    assert path.read_text() == content


def test_a_course_of_the_first_release_starts_its_history_from_the_gradebook(tmp_path, capsys):
    course = open_course(unpack("state101", tmp_path))
    with nbgraders_gradebook(course) as gradebook:
        entry = max(gradebook.assignment_submissions("quiz"), key=lambda s: s.total_seconds_late)
        student, earned, penalty = entry.student_id, entry.score, entry.late_submission_penalty
    write_report(with_settings(course, "c.Term.late_percent_per_day = 0"), "quiz")
    assert totals(course, student) == pytest.approx([earned - penalty, earned])
    shown = capsys.readouterr().out
    assert f"quiz, {student}: {earned - penalty:g} → {earned:g}. Late by" in shown
    assert "now follows the late policy" in shown and "late_percent_per_day = 0" in shown

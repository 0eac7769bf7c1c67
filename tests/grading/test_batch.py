"""Grading a class: what is stored, what is done again, and what survives."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta

import psutil
import pytest

from statelab.errors import StatelabError
from statelab_grader.course.folder import lock_course, open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.history import read_history
from statelab_grader.course.status import read_answer_key, read_status
from statelab_grader.grading.results import from_metadata, read_results
from statelab_grader.workflows import grade as batch
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.grade_summary import Summary, grade_with_progress, show
from statelab_grader.workflows.releasing import release
from support.courses import (
    EXERCISES,
    NAME,
    cell_of,
    edit_source,
    grade_course,
    hand_in,
    linux_only,
    notebook_with,
    solved,
)
from support.gradebooks import nbgraders_gradebook

WRONG = solved(double=EXERCISES["double"].wrong[0].source)
CLASS = {"ann": solved(), "bo": notebook_with(), "cy": WRONG, "di": b"{"}
TOTALS = {"ann": 6, "bo": 0, "cy": 5}


def totals(course):
    with nbgraders_gradebook(course) as gradebook:
        return {each.student_id: each.score for each in gradebook.assignment_submissions(NAME)}


def states(done):
    return {student: each.state for student, each in done.items()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def with_class(course):
    for student, work in CLASS.items():
        hand_in(course, student, work)
    return course


def test_excused_work_is_not_in_the_mean_nor_left_to_grade_by_hand(with_class, sandbox):
    grade_course(with_class, sandbox)
    student_changes.excuse(with_class, "cy", NAME)
    summary = grade_with_progress(with_class, sandbox, allow_unconfined=True)
    assert sorted(summary.scores[NAME]) == [0, 6]
    assert summary.counts[NAME]["manual"] == 1


def test_a_mean_stays_on_one_line_beside_a_long_name(course, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    summary, name = Summary(), "07_designing_state"
    summary.counts[name].update(graded=1, manual=1)
    summary.scores[name], summary.points[name] = [12.0], 16
    show(summary, course)
    assert "12.0 of 16 so far" in capsys.readouterr().out


def test_a_class_is_graded_and_what_cannot_be_is_not_a_zero(with_class, sandbox, capsys):
    course, handed_in = with_class, contents(with_class.root / "submitted")
    (course.root / "submitted/ann/lesson one").mkdir()
    summary = Summary()
    for done in grade_course(course, sandbox, jobs=2).values():
        summary.add(done)
    show(summary, course)

    assert totals(course) == TOTALS
    assert contents(course.root / "submitted") == handed_in
    printed = capsys.readouterr().out
    assert f"{NAME}, di: NOT GRADED" in printed
    assert "lesson one: NOT GRADED" in printed
    assert "3.7 of 8 so far" in printed
    page = course.submission(NAME, "di").feedback.read_text()
    assert "Not graded yet" in page
    assert "ends in the middle" in page


def test_any_number_of_jobs_gives_the_same_notebooks_and_pages(with_class, sandbox):
    def written(jobs):
        grade_course(with_class, sandbox, jobs=jobs, force=True)
        return contents(with_class.root / "autograded"), contents(with_class.root / "feedback")

    assert written(jobs=1) == written(jobs=4)


def test_only_new_or_changed_work_is_graded_unless_forced(with_class, sandbox):
    course, key = with_class, read_answer_key(with_class, NAME)

    def stands():
        return [read_status(course, each, key).state for each in course.submissions()]

    assert stands() == ["ungraded"] * 4
    grade_course(course, sandbox)
    assert stands() == ["graded", "graded", "graded", "problem"]
    hand_in(course, "cy", solved())
    hand_in(course, "di", WRONG)
    assert stands() == ["graded", "graded", "outdated", "ungraded"]
    assert list(states(grade_course(course, sandbox)).values()).count("graded") == 2
    assert totals(course) == {**TOTALS, "cy": 6, "di": 5}
    assert set(states(grade_course(course, sandbox, force=True)).values()) == {"graded"}


def test_the_sandbox_is_opened_once_and_only_for_new_work(with_class, sandbox):
    hand_in(with_class, "di", solved())
    calls = []
    grade_course(with_class, sandbox, jobs=4, before_running=lambda: calls.append("new"))
    grade_course(with_class, sandbox, jobs=4, before_running=lambda: calls.append("nothing new"))
    assert calls == ["new"]


def test_a_refusal_to_run_marks_no_submission_as_a_problem(with_class, sandbox):
    def refuse():
        time.sleep(0.2)  # so that the other jobs are waiting
        raise StatelabError("not confined")

    with pytest.raises(StatelabError, match="not confined"):
        grade_course(with_class, sandbox, jobs=4, before_running=refuse)
    key = read_answer_key(with_class, NAME)
    stands = {read_status(with_class, each, key).state for each in with_class.submissions()}
    assert stands == {"ungraded"}


def test_a_class_s_marks_are_those_of_each_student(with_class, sandbox):
    stamp = b"2030-01-02 03:30:00.000000 UTC"
    hand_in(with_class, "ann", {f"{NAME}.ipynb": solved(), "timestamp.txt": stamp})
    grade_course(with_class, sandbox)
    with nbgraders_gradebook(with_class) as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate=datetime(2030, 1, 1))
        gradebook.find_grade("explain-answer", NAME, NAME, "cy").manual_score = 1.5
        gradebook.find_grade("double-check", NAME, NAME, "bo").extra_credit = 0.25
        gradebook.find_comment("double-answer", NAME, NAME, "cy").manual_comment = "So close."
        gradebook.db.commit()
    with open_gradebook(with_class) as gradebook:
        marks = gradebook.class_marks(NAME, NAME)
        assert marks == {n: gradebook.marks(with_class.submission(NAME, n)) for n in TOTALS}
    assert {name: each.total for name, each in marks.items()} == {"ann": 6, "bo": 0.25, "cy": 6.5}
    assert (marks["ann"].seconds_late, marks["cy"].comments) == (
        99000,
        {"double-answer": "So close."},
    )


def test_results_are_read_whatever_else_is_unusual_and_never_from_a_newer_format(course, sandbox):
    path = hand_in(course, "cy", WRONG).autograded
    grade_course(course, sandbox)
    notebook, results = json.loads(path.read_bytes()), read_results(path)
    assert results == from_metadata(notebook["metadata"])
    notebook["metadata"]["deep"] = json.loads("[" * 300 + "]" * 300)
    path.write_text(json.dumps(notebook), encoding="utf-16")
    assert read_results(path) == results
    path.write_text(json.dumps(notebook)[:-20])
    assert read_results(path) is None
    del notebook["metadata"]["deep"]
    notebook["metadata"]["statelab"]["results"]["format"] += 1
    path.write_text(json.dumps(notebook))
    with pytest.raises(StatelabError, match="newer"):
        read_results(path)


def test_a_broken_resubmission_leaves_the_earlier_grade(course, sandbox):
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    hand_in(course, "ann", b"")
    done = grade_course(course, sandbox)["ann"]
    assert (done.state, done.marks.total, totals(course)) == ("problem", 6, {"ann": 6})
    submission = hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    assert "6 of 8" in submission.feedback.read_text()


def test_what_a_person_entered_survives_a_regrade_and_reaches_the_page(course, sandbox):
    submission = hand_in(course, "cy", WRONG)
    grade_course(course, sandbox)
    with nbgraders_gradebook(course) as gradebook:
        written = gradebook.find_grade("explain-answer", NAME, NAME, "cy")
        assert (written.auto_score, written.needs_manual_grade) == (None, True)
        written.manual_score, written.needs_manual_grade = 1.5, False
        gradebook.find_grade("double-check", NAME, NAME, "cy").extra_credit = 0.25
        gradebook.find_comment("double-answer", NAME, NAME, "cy").manual_comment = "So close."
        gradebook.db.commit()

    for force in (False, True):
        grade_course(course, sandbox, force=force)
        assert totals(course) == {"cy": 6.75}
        assert "6.75 of 8 points" in submission.feedback.read_text()
        assert "So close." in submission.feedback.read_text()
        with nbgraders_gradebook(course) as gradebook:
            assert not gradebook.find_submission(NAME, "cy").needs_manual_grade

    hand_in(course, "cy", solved(explain="Something else."))
    assert "`explain-answer` was graded" in grade_course(course, sandbox)["cy"].attention[0].text
    with nbgraders_gradebook(course) as gradebook:
        written = gradebook.find_grade("explain-answer", NAME, NAME, "cy")
        assert (written.manual_score, written.needs_manual_grade) == (1.5, True)


def test_changed_added_and_removed_checks_are_graded_again(with_class, sandbox):
    course = with_class
    grade_course(course, sandbox)

    def change(notebook):
        old = cell_of(notebook, "double-check")
        old["source"] = "".join(old["source"]).replace("1234", "2").replace("2468", "4")
        old["metadata"]["nbgrader"]["points"] = 3
        renamed = cell_of(notebook, "basket-last-check")
        renamed["id"] = renamed["metadata"]["nbgrader"]["grade_id"] = "basket-new-check"

    edit_source(course, change)
    summary = Summary()
    summary.add(grade_course(course, sandbox)["cy"])
    (listed,) = summary.changes
    assert listed.startswith(f"{NAME}, cy: 5 → 8. The points changed: double-check 1 → 3. The assi")
    assert totals(course) == {"ann": 8, "bo": 0, "cy": 8}
    release(course, NAME)
    assert "basket-new-check" in (course.path("release", NAME) / f"{NAME}.ipynb").read_text()


@pytest.mark.parametrize("check", ["double", "double-more"])
def test_what_the_instructor_changed_after_release_is_not_the_students_damage(
    course, sandbox, check
):
    def change(notebook):
        old = cell_of(notebook, "double-check")
        source = "".join(old["source"])
        new = {"cell_type": "code", "source": source.replace('"double"', f'"{check}"')}
        new["metadata"] = {"nbgrader": {**old["metadata"]["nbgrader"], "grade_id": "more"}}
        notebook["cells"].insert(notebook["cells"].index(old) + 1, new)
        old["source"] = source.replace(": 2}", ": 3}").replace(": 4}", ": 6}")
        cell_of(notebook, "imports")["source"] = "".join(
            cell_of(notebook, "imports")["source"]
        ).replace("builder", "graph")
        cell_of(notebook, "explain-prompt")["source"] = "### Explain it in other words"

    hand_in(course, "ann", solved(explain=""))
    edit_source(course, change)
    done = grade_course(course, sandbox)["ann"]
    assert (done.marks.total, done.repairs, done.attention) == (7, (), ())
    assert done.marks.scores["explain-answer"] == 0  # the old prompt is not taken for an answer


def test_a_cell_with_manual_grades_is_not_dropped(with_class, sandbox):
    grade_course(with_class, sandbox)
    with nbgraders_gradebook(with_class) as gradebook:
        gradebook.find_grade("double-check", NAME, NAME, "cy").manual_score = 1
        gradebook.db.commit()
    edit_source(with_class, lambda n: n["cells"].remove(cell_of(n, "double-check")))
    with pytest.raises(StatelabError, match=r"double-check .* manual grades"):
        grade_course(with_class, sandbox)
    assert totals(with_class) == {**TOTALS, "cy": 6}


def test_the_late_policy_follows_the_due_date_and_extensions(course, sandbox):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    course = open_course(course.root)
    stamp = b"2030-01-02 03:30:00.000000 UTC"
    submission = hand_in(course, "ann", {f"{NAME}.ipynb": solved(), "timestamp.txt": stamp})
    with nbgraders_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate=datetime(2030, 1, 1))
    assert grade_course(course, sandbox)["ann"].marks.total == 0
    assert "late by 1 d 3 h 30 min" in submission.feedback.read_text()
    with nbgraders_gradebook(course) as gradebook:
        entry = gradebook.find_submission(NAME, "ann")
        assert entry.late_submission_penalty == 6
        entry.extension = timedelta(days=2)
        gradebook.db.commit()
    done = grade_course(course, sandbox)["ann"]
    assert (done.state, done.marks.total) == ("unchanged", 6)
    assert "late by" not in submission.feedback.read_text()


def test_a_fault_of_the_graders_own_stops_no_other_submission(with_class, sandbox, monkeypatch):
    real = batch.grade_files

    def failing(files, *others):
        return 1 / 0 if b"+ 2" in files[f"{NAME}.ipynb"] else real(files, *others)

    monkeypatch.setattr(batch, "grade_files", failing)
    assert "ZeroDivisionError" in grade_course(with_class, sandbox)["cy"].attention[0].text
    assert totals(with_class) == {"ann": 6, "bo": 0}


@pytest.mark.parametrize("fails_at", range(1, 7))
def test_a_run_cut_short_at_any_write_is_finished_by_the_next(
    course, sandbox, monkeypatch, fails_at
):
    hand_in(course, "ann", WRONG)
    grade_course(course, sandbox)
    receipts = {"timestamp.txt": b"2030-01-01", "submission_secret.txt": b"s"}
    submission = hand_in(course, "ann", {f"{NAME}.ipynb": solved(), **receipts})
    writes, real = iter(range(1, 99)), os.replace

    def replace(*paths):
        if next(writes) == fails_at:
            raise OSError(28, "No space left on device")
        real(*paths)

    with monkeypatch.context() as patch, pytest.raises(StatelabError, match="No space left"):
        patch.setattr(os, "replace", replace)
        grade_course(course, sandbox)
    grade_course(course, sandbox)
    assert totals(course) == {"ann": 6}
    assert "6 of 8" in submission.feedback.read_text()
    changes = [entry for entry in read_history(course, "ann") if entry.before == 5]
    assert [(entry.score.total, entry.text[:8]) for entry in changes] == [(6, "New work")]
    assert read_status(course, submission, read_answer_key(course, NAME)).state == "graded"
    for beside in (submission.feedback, submission.autograded):
        assert {path.name for path in beside.parent.iterdir()} == {beside.name, *receipts}


def test_a_second_grader_waits_for_the_first(course):
    waiting, order = threading.Event(), []

    def second():
        with lock_course(course, waiting.set):
            order.append("second")

    with lock_course(course):
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(30)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


@linux_only
def test_a_killed_grader_leaves_no_process_and_the_next_run_finishes(course, sandbox):
    students = [f"student{number:02}" for number in range(16)]
    for student in students:
        hand_in(course, student, WRONG)
    grade = [sys.executable, "-m", "statelab", "grade", "--allow-unconfined"]
    with psutil.Popen(grade, cwd=course.root, stdout=subprocess.DEVNULL) as grader:
        while len(list(course.root.glob("autograded/*"))) < 3:
            assert grader.poll() is None
            time.sleep(0.01)
        started = grader.children(recursive=True)
        grader.send_signal(signal.SIGKILL)
    _, left = psutil.wait_procs(started, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    assert {"graded", "unchanged"} == set(states(grade_course(course, sandbox, jobs=2)).values())
    assert totals(course) == dict.fromkeys(students, 5)


def test_a_lost_gradebook_entry_or_page_is_made_again(with_class, sandbox):
    grade_course(with_class, sandbox)
    with nbgraders_gradebook(with_class) as gradebook:
        gradebook.remove_submission(NAME, "cy")
    shutil.rmtree(with_class.root / "feedback")
    with_class.submission(NAME, "ann").autograded.write_text("{")
    grade_course(with_class, sandbox)
    assert totals(with_class) == TOTALS
    assert all(each.feedback.exists() for each in with_class.submissions())

"""Canvas posts every cell that differs from its own, a blank too, so an export must omit some."""

import json
import shutil

import pytest

from statelab_grader.course.folder import open_course
from statelab_grader.course.lms_facts import grades_in_lms
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.init import init_course
from support.courses import NAME, command, grade_course, hand_in, notebook_with, solved
from support.downloads import configured, enrol, rows_of, run_export, six_of_eight, take_in
from support.lessons import SAMPLE_LESSON

COLUMN = f"{NAME} (901)"
NUMBERS = {"ann": "4101", "bob": "4102", "cy": "4103", "di": "4104"}


def gradebook(points="16.00", heading=COLUMN, **cells):
    rows = [f'"Test, {s}",{NUMBERS[s]},{s},A,{cell}\n' for s, cell in cells.items()]
    top = f"Student,ID,SIS Login ID,Section,{heading}\n    Points Possible,,,,{points}\n"
    return top + "".join(rows)


def graded(course, sandbox, *students):
    take_in(course, {f"x_{NUMBERS[s]}_80{NUMBERS[s]}_a.ipynb": six_of_eight() for s in students})
    grade_course(course, sandbox)


def posted(rows):
    """Every cell that Canvas would take, by login."""
    return {row[2]: row[4:] for row in rows[2:]}


def test_a_typed_grade_and_an_excusal_stay_and_are_never_copied_back(course, sandbox):
    enrol(course, gradebook(ann="", bob="7.00", cy="EX", di="EX"))
    graded(course, sandbox, "ann", "di")
    rows, said = run_export(course, "canvas")
    assert posted(rows) == {"ann": ["12"]}
    assert grades_in_lms(course, NAME, NAME) == {"bob": "7.00"}
    assert "excused (EX) in Canvas: 2 (cy, di)" in said
    assert "nothing was handed in: 1 (bob)" in said
    assert said.index("sets: 1. Grades that it leaves alone: 3.") < said.index("Upload")


def test_work_that_canvas_excuses_is_out_of_the_total_until_it_no_longer_is(course, sandbox):
    def ends():
        return {row[0]: (row[5], row[-1]) for row in run_export(course, "csv")[0][1:]}

    course = configured(course, timezone="UTC", due={"01": "2020-03-15"})
    assert "2 (bob, cy)" in enrol(course, gradebook(ann="", bob="ex", cy="Excused")).remarks[0]
    graded(course, sandbox, "ann", "bob")
    assert ends() == {"ann": ("graded", "75"), "bob": ("excused", ""), "cy": ("excused", "")}
    enrol(course, gradebook(ann="", bob="", cy=""))
    assert ends() == {"ann": ("graded", "75"), "bob": ("graded", "75"), "cy": ("missing", "0")}


def test_an_excusal_outlasts_a_partial_export_a_new_title_and_a_new_id(course, sandbox):
    enrol(course, gradebook(ann="", bob="EX"))
    graded(course, sandbox, "ann", "bob")
    enrol(course, gradebook(heading=f"Homework: {NAME} (901)", ann=""))  # another section
    enrol(course, gradebook("5.00", "Quiz (902)", ann="", bob=""))  # another grading period
    student_changes.rename(course, "bob", "rob")
    rows, said = run_export(course, "canvas")
    assert (rows[0][4:], posted(rows)) == ([f"Homework: {NAME} (901)"], {"ann": ["12"]})
    assert "excused (EX) in Canvas: 1 (rob)" in said


def test_an_assignment_that_was_made_again_in_canvas_gets_the_grades(course, sandbox):
    enrol(course, gradebook(ann="EX"))
    enrol(course, gradebook("4.00", f"{NAME} again (905)", ann=""))
    graded(course, sandbox, "ann")
    rows, _ = run_export(course, "canvas")
    assert (rows[0][4:], posted(rows)) == ([f"{NAME} again (905)"], {"ann": ["3"]})


def test_students_with_no_score_to_send_have_no_row_and_are_named(course, sandbox):
    enrol(course, gradebook(ann="", bob="12.00", cy="", di=""))
    graded(course, sandbox, *NUMBERS)
    take_in(course, {"x_4102_900001_a-1.ipynb": b"{", "x_4103_900002_a-1.ipynb": solved()})
    grade_course(course, sandbox)
    student_changes.excuse(course, "ann", NAME)
    student_changes.drop(course, "di")
    rows, said = run_export(course, "canvas")
    assert posted(rows) == {}
    for line in ("excused them: 1 (ann)", "graded: 1 (bob)", "Formgrader: 1 (cy)", "ded: 1 (di)"):
        assert line in said
    assert "Grades > Import" not in said


def test_an_export_before_grading_leaves_no_grade_no_blank_and_no_old_feedback(course, sandbox):
    enrol(course, gradebook(ann="", bob=""))
    graded(course, sandbox, "ann", "bob")
    assert len(posted(run_export(course, "canvas")[0])) == 2
    source = course.path("source", NAME) / f"{NAME}.ipynb"
    notebook = json.loads(source.read_text("utf-8"))
    check = next(cell for cell in notebook["cells"] if cell["id"] == "double-check")
    check["source"] = "".join(check["source"]) + "\nassert True"
    source.write_text(json.dumps(notebook), "utf-8")

    done = command("statelab", "export", "../grades.csv", "--format", "canvas", cwd=course.root)
    assert (done.returncode, "Upload" in done.stdout) == (1, False)
    assert "Run `statelab grade`" in done.stdout
    assert posted(rows_of(course.root.parent / "grades.csv")) == {}
    assert not list(course.root.parent.glob("grades-*.zip"))


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        (gradebook("0.00", ann=""), "Points Possible is 0"),
        (gradebook("", ann=""), "Points Possible is 0"),
        (gradebook(ann="N/A"), "(N/A): 1 (ann)"),
        (gradebook("5,9", f"{COLUMN},{NAME} (902)", ann="EX,"), "two of Canvas's columns"),
    ],
)
def test_a_score_that_canvas_would_misuse_is_held_back(course, sandbox, export, cause):
    enrol(course, export)
    graded(course, sandbox, "ann")
    rows, said = run_export(course, "canvas")
    assert posted(rows) == {}
    assert cause in said


def test_replacing_another_grade_is_said(course, sandbox):
    enrol(course, gradebook(ann='"12,00"', bob="15.00", cy=""))
    graded(course, sandbox, "ann", "bob", "cy")
    assert "the LMS had: 1 (bob from 15.00 to 12)" in run_export(course, "canvas")[1]


def test_the_grade_of_a_student_who_has_left_cannot_go_to_a_namesake(course, sandbox):
    enrol(course, gradebook(ann="", bob="").replace("Test, bob", "Test, ann"))
    graded(course, sandbox, "bob")
    enrol(course, gradebook(ann=""))
    assert run_export(course, "canvas")[0][2] == ["Test, ann (bob)", "4102", "bob", "", "12"]


def test_assignments_with_different_gaps_get_a_file_each(course, sandbox, tmp_path):
    list(init_course(course.root, shutil.copy(SAMPLE_LESSON, tmp_path / "02_other.py")))
    course = open_course(course.root)
    enrol(course, gradebook("16,8", f"{COLUMN},02_other (902)", ann=",", bob=",5", cy="3,"))
    for student in ("ann", "cy"):
        hand_in(course, student, {"02_other.ipynb": notebook_with()}, "02_other")
    graded(course, sandbox, "ann", "bob")

    def parts():
        files = sorted(tmp_path.glob("grades-*.csv"))
        return {path.name: (rows_of(path)[0][4:], posted(rows_of(path))) for path in files}

    rows, said = run_export(course, "canvas")
    assert posted(rows) == {"ann": ["12", "0"]}
    assert parts() == {
        f"grades-{NAME}-grades.csv": ([COLUMN], {"ann": ["12"], "bob": ["12"]}),
        "grades-02_other-grades.csv": (["02_other (902)"], {"ann": ["0"], "cy": ["0"]}),
    }
    assert all(f"Upload {tmp_path / name} " in said for name in parts())
    assert "sets: 4. Grades that it leaves alone: 2." in said

    # Moodle's gradebook import clears a grade in the same way.
    assert [row[3:] for row in run_export(course, "moodle")[0][1:]] == [["6", "0"]]
    assert [row[0] for row in rows_of(tmp_path / "grades-02_other-grades.csv")[1:]] == ["ann", "cy"]

    assert posted(run_export(course, "canvas", "02")[0]) == {"ann": ["0"], "cy": ["0"]}
    assert parts() == {}


def test_an_export_before_grading_does_not_ask_for_the_little_feedback_it_has(course, sandbox):
    enrol(course, gradebook(ann="", bob=""))
    take_in(course, {"x_4102_801_a.ipynb": '{"cells": ['})
    grade_course(course, sandbox)
    take_in(course, {"x_4101_802_a.ipynb": six_of_eight()})
    assert "Upload" not in run_export(course, "canvas")[1]

import base64
import csv
import io
import re
import zipfile

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statelab.errors import StatelabError
from statelab_grader.lms.tables import as_csv
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.export_summary import export_summary
from support.courses import NAME, grade_course, hand_in, notebook_with, solved
from support.downloads import (
    CANVAS,
    KOREAN_WORKSHEET,
    WORKSHEET,
    configured,
    enrol,
    enrol_as_of,
    grade_by_hand,
    rows_of,
    take_in,
    zipped,
)


def export(course, lms="csv"):
    """The rows, and the feedback zip's files by name."""
    done = export_grades(course, course.root.parent / "grades.csv", lms)
    files = {}
    for path in done.zips:
        with zipfile.ZipFile(path) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
    return rows_of(course.root.parent / "grades.csv"), files


def test_only_work_that_is_fully_graded_has_a_score(course, sandbox):
    names = ["absent", "blank", "broken", "changed", "done", "waiting"]
    enrol(course, "id,name\n" + "".join(f'{name},"{name}, =A1"\n' for name in names))
    hand_in(course, "blank", notebook_with())
    hand_in(course, "broken", b"{")
    for student in ("changed", "done", "waiting"):
        hand_in(course, student, solved())
    grade_course(course, sandbox)
    for student in ("changed", "done"):
        grade_by_hand(course, student, 1.5)
    hand_in(course, "changed", notebook_with())

    (_, *rows), feedback = export(course)
    assert [(row[1], row[3], row[5]) for row in rows] == [
        ("absent, =A1", "", "missing"),
        ("blank, =A1", "0", "graded"),
        ("broken, =A1", "", "problem"),
        ("changed, =A1", "", "ungraded"),
        ("done, =A1", "7.5", "graded"),
        ("waiting, =A1", "", "waiting"),
    ]
    assert {name.partition("/")[0] for name in feedback} == {"blank", "broken", "done", "waiting"}
    assert b"7.5 of 8 points" in feedback[f"done/{NAME}-feedback.html"]


def test_a_manual_grade_of_earlier_work_is_pointed_out_until_it_is_entered_again(course, sandbox):
    def said():
        path = course.root / "grades.csv"
        return "\n".join(export_summary(export_grades(course, path), path))

    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    grade_by_hand(course, "ann", 0.5)
    hand_in(course, "ann", solved(explain="A better answer."))
    grade_course(course, sandbox)
    assert "needs a look first: 1" in said()
    grade_by_hand(course, "ann", 2)
    assert "needs a look" not in said()


def test_canvas_gets_its_own_ids_column_and_points_and_feedback_that_opens(course, sandbox):
    enrol(course, CANVAS.replace('"Invented, Ann"', '"=""=1+1, Ann_2_x"""'))
    own_zip = zipped({"a.ipynb": notebook_with()})
    take_in(course, {"x_4101_801_a.ipynb": solved(), "x_4103_802_work.zip": own_zip})
    grade_course(course, sandbox)
    grade_by_hand(course, "ann", 1)

    rows, feedback = export(course, "canvas")
    assert rows == [
        ["Student", "ID", "SIS Login ID", "Section", f"{NAME} (901)"],
        ["Points Possible", "", "", "", "16"],
        ["'=1+1, Ann_2_x", "4101", "ann", "", "14"],
        ["김, 가나", "4103", "kim2", "", "0"],
    ]
    # Canvas takes the first two numbers between underscores for the user and the upload.
    numbers = [[part for part in name.split("_") if part.isdigit()][:2] for name in feedback]
    assert numbers == [["4101", "801"], ["4103", "802"]]
    as_notebook, as_zip = feedback.values()
    notebook = nbformat.reads(as_notebook.decode(), 4)
    nbformat.validate(notebook)
    viewer = notebook.cells[-1]
    page = base64.b64decode(re.search('base64,(.*?)"', viewer.source)[1])
    assert page == course.submission(NAME, "ann").feedback.read_bytes()
    assert "7 of 8 points" in viewer.outputs[0].data["text/html"]
    assert zipfile.ZipFile(io.BytesIO(as_zip)).namelist() == ["feedback.html"]


def test_moodle_gets_its_worksheet_back_scaled_and_without_touching_comments(course, sandbox):
    course = configured(course, timezone="UTC", due={"01": "2027-03-16"}, late_percent_per_day=10)
    enrol_as_of(course, WORKSHEET, "2024-01-02 03:04Z")
    take_in(course, {f"x_{n}_assignsubmission_file/a.ipynb": solved() for n in (71, 72)})
    grade_course(course, sandbox)
    grade_by_hand(course, "ann", 3)
    grade_by_hand(course, "kim1", 2)

    rows, feedback = export(course, "moodle")
    assert rows == [
        ["Identifier", "Full name", "Grade", "Late penalty", "Last modified (grade)"],
        ["Participant 71", "Ann Invented", "100", "", "2024-01-02 03:04 +0000"],
        ["Participant 72", "가나 김", "90", "10", "2027-03-18 13:00 +0000"],
    ]
    assert [name.split("_", 4)[1:] for name in feedback] == [
        [number, "assignsubmission", "file", f"{NAME}-feedback.html"] for number in ("71", "72")
    ]


def test_a_korean_moodle_gets_its_own_headings_back_and_its_times_are_read(course, sandbox):
    course = configured(course, timezone="UTC", due={"01": "2027-03-16"}, late_percent_per_day=10)
    enrol(course, KOREAN_WORKSHEET)
    take_in(course, {"김 가나_72_assignsubmission_file/a.ipynb": solved()})
    grade_course(course, sandbox)
    grade_by_hand(course, "kim1", 2)

    assert export(course, "moodle")[0] == [
        ["식별자", "Full name", "성적", "Late penalty", "마지막 수정됨(성적)"],
        ["참가자72", "김 가나", "90", "10", "2027-03-18 13:00 +0000"],
    ]


def test_without_lms_ids_students_are_named_by_login_and_never_by_name_alone(course, sandbox):
    enrol(course, "id,name,email\nann,Ann Invented,ann@example.edu\n")
    hand_in(course, "ann", notebook_with())
    grade_course(course, sandbox)
    assert export(course, "moodle")[0][1] == ["ann", "ann@example.edu", "Ann Invented", "0"]
    rows, feedback = export(course, "canvas")
    assert (rows[2], feedback) == (["Ann Invented (ann)", "", "ann", "", "0"], {})


def test_a_course_with_no_work_has_nothing_to_export(course):
    with pytest.raises(StatelabError, match="nothing to export"):
        export(course)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.sampled_from('=+-@;,"\t\r\n a가')))
def test_no_text_becomes_a_formula_whichever_delimiter_a_spreadsheet_assumes(text):
    content = as_csv([[text, -1.5], ["id", text]]).decode("utf-8-sig")
    assert next(csv.reader(io.StringIO(content)))[1] == "-1.5"
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter)
        cells = [cell.lstrip() for row in rows for cell in row if cell != "-1.5"]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)

"""A class list shows a known student under another id."""

import pytest

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.lms.canvas import Canvas
from statelab_grader.workflows.roster_summary import roster_summary
from statelab_grader.workflows.student_changes import merge, rename, unmerge
from support.courses import NAME, grade_course, hand_in, solved
from support.downloads import CANVAS, WORKSHEET, enrol, grade_by_hand, students, submitted, take_in

MARRIED = CANVAS.replace('"Invented, Ann",4101,0001,ann', '"Wed, Ann",4101,0001,awed')
BY_ADDRESS = "login,name,email\nann,Ann Invented,a@example.edu\nbo,Bo Test,b@example.edu\n"


def said(done):
    return "\n".join(roster_summary(done))


def test_the_same_canvas_id_under_a_new_login_takes_the_work_and_grades_along(course, sandbox):
    enrol(course, CANVAS)
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    grade_by_hand(course, "ann", 1)
    assert "  ann is now awed" in said(enrol(course, MARRIED))
    assert students(course) == {"awed": "Ann Wed", "kim1": "김가나", "kim2": "김가나"}
    assert Canvas(course).records.canvas_ids["awed"] == "4101"
    assert course.submissions() == [course.submission(NAME, "awed")]
    with open_gradebook(course) as gradebook:
        assert gradebook.marks(course.submission(NAME, "awed")).total == 7


@pytest.mark.parametrize("older", [CANVAS, "login\nANN\n", "email\nann@example.edu\n"])
def test_an_older_list_does_not_bring_the_old_login_back(course, older):
    enrol(course, CANVAS)
    enrol(course, MARRIED)
    enrol(course, older)
    assert students(course).keys() == {"awed", "kim1", "kim2"}


def test_an_old_login_may_go_to_someone_else(course):
    enrol(course, CANVAS)
    enrol(course, MARRIED)
    enrol(course, "login,name\nann,Other Person\n")
    assert (students(course)["ann"], students(course)["awed"]) == ("Other Person", "Ann Wed")


def test_the_same_address_under_a_new_login_is_renamed(course):
    enrol(course, BY_ADDRESS)
    done = enrol(course, BY_ADDRESS.replace("ann,", "ann2,"))
    assert students(course).keys() == {"ann2", "bo"}
    assert (len(done.updated), len(done.unchanged)) == (1, 1)


def test_the_same_moodle_participant_with_a_new_address_is_one_student(course):
    enrol(course, WORKSHEET)
    done = enrol(course, WORKSHEET.replace("ann@", "awed@"))
    assert [(each.id, each.email) for each in done.updated] == [("ann", "awed@example.edu")]
    assert len(students(course)) == 3


def test_a_canvas_student_who_gets_a_login_takes_it(course):
    enrol(course, "Student,ID,Section\nAnn Invented,4101,A\n김가나,4102,A\n김가나,4103,B\n")
    enrol(course, CANVAS)
    assert students(course).keys() == {"ann", "kim1", "kim2"}


@pytest.mark.parametrize(
    "other",
    [
        "student id,email\n1,a@example.edu\n2,b@example.edu\n",
        "student id,email\n1,a@example.edu\n",
        "login,email\nx1,a@example.edu\nx2,b@example.edu\n",
        "login,email\n2.03E+09,a@example.edu\nbo,b@example.edu\n",
        "login,email\n../up,a@example.edu\nbo,b@example.edu\n",
    ],
)
def test_another_kind_of_id_renames_nobody_and_the_command_is_given(course, other):
    enrol(course, BY_ADDRESS)
    assert "statelab student rename" in said(enrol(course, other))
    assert students(course).keys() == {"ann", "bo"}


def test_a_student_whose_id_is_their_number_is_found_by_it(course):
    enrol(course, "student id,name\n0001,Ann Invented\n0002,김가나\n0003,김가나\n")
    assert enrol(course, CANVAS).kept_ids == {"0001": "ann", "0002": "kim1", "0003": "kim2"}


def test_on_a_hub_the_login_stays_and_the_commands_are_given(course):
    enrol(course, CANVAS)
    notice = said(enrol(course, MARRIED, on_hub=True))
    assert "ann, listed as awed" in notice and "statelab hub start" in notice
    assert students(course).keys() == {"ann", "kim1", "kim2"}


def test_work_that_is_already_under_the_new_login_is_not_merged_unasked(course):
    enrol(course, CANVAS)
    hand_in(course, "awed", solved())
    assert enrol(course, MARRIED).kept_ids == {"ann": "awed"}


def test_two_ids_that_may_be_one_person_are_named_with_the_command(course):
    enrol(course, CANVAS)
    assert "student merge ann awed" in said(enrol(course, "login,name\nawed,Ann Invented\n"))
    assert "student merge ann awed" in said(enrol(course, MARRIED))


def test_logins_that_have_changed_places_are_refused(course):
    enrol(course, CANVAS)
    swapped = CANVAS.replace("0001,ann", "0001,kim1").replace("0002,kim1", "0002,ann")
    with pytest.raises(StatelabError, match="Row 4: Its login is that of kim1"):
        enrol(course, swapped)
    assert Canvas(course).records.canvas_ids["ann"] == "4101"


def test_a_student_who_is_left_out_stays_so_under_a_new_login(course):
    enrol(course, CANVAS)
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.CourseDirectory.student_id_exclude = 'Ann'\n")
    course = open_course(course.root)
    enrol(course, MARRIED)
    assert course.excluded_among(students(course)) == {"awed"}


@pytest.mark.parametrize(("login", "old"), [("ann", "ann"), ("", "canvas-4101")])
def test_canvas_may_go_on_listing_both_accounts_of_a_merged_student(course, login, old):
    first = CANVAS.replace("0001,ann,", f"0001,{login},")
    both = first + '"Invented, Ann",4200,,ann2,A,EX,,\n'
    enrol(course, both)
    merge(course, old, "ann2")
    assert "The row of 4101 is left out" in said(enrol(course, both))
    assert students(course).keys() == {"ann2", "kim1", "kim2"}
    records = Canvas(course).records
    assert records.canvas_ids["ann2"] == "4200"
    assert records.lms_columns[0].cells == {"ann2": "EX"}

    rename(course, "ann2", "ann3")
    done = take_in(course, {"x_4101_801_a.ipynb": "first", "x_4200_802_a.ipynb": "second"})
    assert done.changes == {"ann3": "new"}
    assert "other Canvas account of ann3" in done.unmatched["x_4101_801_a.ipynb"]

    rename(course, "ann3", "ann2")
    unmerge(course, old, "ann2")
    assert "left out" not in said(enrol(course, both))
    assert Canvas(course).records.canvas_ids[old] == "4101"


def test_grades_go_to_the_account_that_canvas_kept_of_a_merged_student(course):
    enrol(course, CANVAS + '"Invented, Ann",4200,,ann2,A,,,\n')
    merge(course, "ann", "ann2")
    enrol(course, CANVAS.replace("0001,ann,", "0001,,"))
    assert Canvas(course).records.canvas_ids == {"ann2": "4101", "kim1": "4102", "kim2": "4103"}


def test_the_same_download_does_not_displace_the_work_that_a_merge_kept(course):
    enrol(course, CANVAS + '"Invented, Ann",4200,,ann2,A,,,\n')
    download = {"x_4101_801_a.ipynb": "kept", "x_4200_802_a.ipynb": "other"}
    take_in(course, download)
    merge(course, "ann", "ann2", keep="ann")
    take_in(course, download)
    assert submitted(course) == {"ann2/a.ipynb": "kept"}
    take_in(course, {"x_4200_900_a.ipynb": "new"})
    assert submitted(course) == {"ann2/a.ipynb": "new"}

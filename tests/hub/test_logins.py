from pathlib import Path

import pytest

from statelab.errors import StatelabError
from statelab_grader.course.students import Student
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.logins import assign_roles
from statelab_grader.hub.student_list import read_student_list
from support.downloads import CANVAS

TEXT = '# 2반\r\nlogin\r\n\r\ns001  \r\n"007"\r\nA.B@example # late'


def read_logins(path, known=()):
    return [student.id for student in read_student_list(path, path.parent, known).students]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "list").write_bytes(TEXT.encode(encoding))
    assert read_logins(tmp_path / "list") == ["s001", "007", "A.B@example"]


@pytest.mark.parametrize(
    ("content", "logins"),
    [
        ("NetID\ns1\ns2\n", ["s1", "s2"]),
        ("학번\n001 # late\n", ["001"]),
        ("Class of 2027\nNetID\ns1\n", ["s1"]),
        ("s1\nuser\nnone\n", ["s1", "user", "none"]),
        ("Name;NetID\nTest #1;s1\n", ["s1"]),
        ("Email\nS1@example.edu\n", ["s1"]),
        (CANVAS, ["ann", "kim1", "kim2"]),
    ],
    ids=range(7),
)
def test_a_list_is_read_as_roster_reads_it(tmp_path, content, logins):
    (tmp_path / "list").write_text(content, encoding="utf-8")
    assert read_logins(tmp_path / "list") == logins


def test_a_known_student_gets_no_second_account(tmp_path):
    (tmp_path / "list").write_text("login,email\nANN,\nbo2,bo@example.edu\n")
    known = [Student("ann"), Student("bo", email="bo@example.edu")]
    assert read_logins(tmp_path / "list", known) == ["ann", "bo"]


def test_names_are_kept_and_shown_if_the_list_is_not_unicode(tmp_path):
    (tmp_path / "list").write_bytes("login,name\ns1,Łukasz Test\n".encode("cp1250"))
    listed = read_student_list(tmp_path / "list", tmp_path, encoding="cp1250")
    assert listed.students == [Student("s1", "Łukasz Test")]
    assert "cp1250. Check these names: Łukasz Test" in listed.remarks[-1]


@pytest.mark.parametrize("line", ["s2,Some Name", "../s2", "-s2", "s2:x", "a+b", "학생", "s" * 65])
def test_a_line_that_is_no_login_is_named(tmp_path, line):
    (tmp_path / "list").write_text(f"s1\n{line}\n", encoding="utf-8")
    with pytest.raises(StatelabError, match="Line 2"):
        read_logins(tmp_path / "list")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n", "no logins"), (b"s\n" * 10**6, "at most")], ids=["empty", "huge"]
)
def test_an_empty_or_huge_list_is_refused(tmp_path, content, cause):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(StatelabError, match=cause):
        read_logins(tmp_path / "list")


def test_nobody_is_dropped_and_an_instructor_in_the_gradebook_stays_one():
    known = {"t1": "instructor", "s1": "student"}
    assert assign_roles(known, ["t1", "s2"], []) == known | {"s2": "student"}


def test_a_class_always_has_an_instructor_and_no_student_becomes_one_by_their_name():
    assert assign_roles({}, ["s1"], []) == {"s1": "student", "instructor": "instructor"}
    with pytest.raises(StatelabError, match="--instructor"):
        assign_roles({}, ["instructor"], [])


@pytest.mark.parametrize("students", [["s1", "S1"], ["Formgrader"], ["../x"]])
def test_logins_that_would_share_an_account_or_leave_the_homes_are_refused(students):
    with pytest.raises(StatelabError):
        assign_roles({}, students, ["t1"])


def test_every_login_has_an_account_name_of_its_own_that_linux_accepts():
    room = Classroom(Path("/srv/x"), "2026-State", "", "")
    logins = ["a.b", "a_b", "a@b", "007", "7", "x" * 40 + "1", "x" * 40 + "2"]
    names = [room.account(login) for login in logins]
    assert len(set(names)) == len(logins)
    assert all(len(name) <= 32 and name.replace("-", "_").isidentifier() for name in names)


def test_account_names_never_change_since_classrooms_depend_on_them():
    room = Classroom(Path("/srv/x"), "state", "", "")
    assert room.account("S001") == "state-s001"
    assert room.account("a.b") == "state-a_b-3dcf2f1f"

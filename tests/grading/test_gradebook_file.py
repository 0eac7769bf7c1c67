"""The gradebook's file, under any path and in any condition."""

import contextlib
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.workflows.init import init_course
from support.courses import NAME, command, grade_course, hand_in, linux_only, solved
from support.downloads import PLAIN, enrol, saved, students, zipped
from support.lessons import SAMPLE_LESSON

odd_names = pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")


@odd_names
@pytest.mark.parametrize("name", ["why? #1 100% a%20b", '[2027] * "it\'s" {x} $y 강의'])
@pytest.mark.slow
def test_a_course_is_made_and_graded_under_any_path(tmp_path, sandbox, name):
    list(init_course(tmp_path / name / "course", SAMPLE_LESSON))
    course = open_course(tmp_path / name / "course")
    hand_in(course, "ann", solved())
    assert grade_course(course, sandbox)["ann"].marks.total == 6
    assert [path.name for path in course.path("release", NAME).iterdir()] == [f"{NAME}.ipynb"]
    assert "ann" in command("nbgrader", "db", "student", "list", cwd=course.root).stdout
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert course.root / "gradebook.db" in course.policy.hidden


@pytest.fixture
def strayed(course, tmp_path):
    """A course that was moved under a `?`, where nbgrader's own URL then led outside it."""
    shutil.copy(course.root / "gradebook.db", tmp_path / "what")
    root = course.root.rename(tmp_path / "what? now")
    with Gradebook(f"sqlite:///{root}/gradebook.db", "course") as gradebook:
        gradebook.add_student("ann")
    return open_course(root)


@odd_names
@pytest.mark.parametrize("has_own", [True, False])
def test_a_stray_gradebook_is_brought_in(strayed, tmp_path, capsys, has_own):
    if not has_own:
        (strayed.root / "gradebook.db").unlink()
    assert students(strayed) == {"ann": ""}
    assert not (tmp_path / "what").exists()
    assert "was outside the course" in capsys.readouterr().err


@odd_names
def test_of_two_gradebooks_that_differ_neither_is_chosen_unasked(strayed, tmp_path):
    aside = (tmp_path / "what").rename(tmp_path / "aside")
    enrol(strayed, "id\nbob\n")
    aside.rename(tmp_path / "what")
    with pytest.raises(StatelabError, match="two gradebooks"):
        students(strayed)
    (tmp_path / "what").rename(aside)
    assert students(strayed) == {"bob": ""}


@odd_names
def test_a_file_that_is_not_this_courses_gradebook_stays(strayed, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "what")) as database, database:
        database.execute("UPDATE course SET id = id || '-other'")
    assert students(strayed) == {}
    (tmp_path / "what").write_text("notes")
    assert students(strayed) == {}
    assert (tmp_path / "what").read_text() == "notes"


def test_a_relative_url_is_taken_from_the_course(course):
    enrol(course, PLAIN)
    (course.root / "gradebook.db").rename(course.root / "grades.db")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.CourseDirectory.db_url = 'sqlite:///grades.db'\n")
    assert len(students(open_course(course.root))) == 3


DAMAGE = {
    "empty": lambda content: b"",
    "text": lambda content: b"<<<<<<< a conflict\n" * 100,
    "cut short": lambda content: content[: len(content) // 2],
    "overwritten in part": lambda content: content[:20480].ljust(len(content), b"\xff"),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_gradebook_is_named_and_left_as_it_is(course, how):
    path = course.root / "gradebook.db"
    path.write_bytes(damaged := DAMAGE[how](path.read_bytes()))
    with pytest.raises(StatelabError, match=r"gradebook\.db is damaged: .* Restore it"):
        enrol(course, PLAIN)
    assert path.read_bytes() == damaged


def test_the_way_out_of_a_damaged_gradebook_gives_the_grades_back(course, sandbox):
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    (course.root / "gradebook.db").unlink()
    list(init_course(course.root, SAMPLE_LESSON))
    assert grade_course(course, sandbox)["ann"].marks.total == 6


@linux_only
def test_a_name_that_the_locale_cannot_write_is_explained(course):
    enrol(course, PLAIN)
    download = saved(course, "work.zip", zipped({"ann/과제.ipynb": solved()}))
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    refused = command("statelab", "import", NAME, download, cwd=course.root, env=ascii_only)
    assert "PYTHONUTF8=1" in refused.stderr and "Traceback" not in refused.stderr
    advised = ascii_only | {"PYTHONUTF8": "1"}
    assert command("statelab", "import", NAME, download, cwd=course.root, env=advised).stdout
    assert [submission.student for submission in course.submissions()] == ["ann"]


@linux_only
def test_a_folder_that_the_locale_cannot_read_is_not_reported_as_another_student(course):
    hand_in(course, "김", solved())
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    assert "PYTHONUTF8=1" in command("statelab", "report", cwd=course.root, env=ascii_only).stderr


@pytest.mark.slow
def test_a_new_gradebook_has_the_tables_and_version_that_nbgrader_gives_one(
    course, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))  # nbgrader runs `alembic` by name
    Gradebook(f"sqlite:///{tmp_path / 'stock.db'}").close()

    def layout(path):
        with contextlib.closing(sqlite3.connect(path)) as db:
            tables = "SELECT sql FROM sqlite_master WHERE tbl_name != 'alembic_version'"
            return set(db.execute(tables)), list(db.execute("SELECT * FROM alembic_version"))

    assert layout(course.root / "gradebook.db") == layout(tmp_path / "stock.db")

"""`statelab init --update` takes up a changed lesson, and never discards an edit unasked."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from compatibility.observing import RELEASE_1, stored, unpack
from statelab.errors import StatelabError
from statelab.notebook_file import read_notebook
from statelab_grader.commands.grading import init
from statelab_grader.course.folder import open_course
from statelab_grader.course.points import notebook_points, repriced
from statelab_grader.course.source_edits import released_sources
from statelab_grader.lessons import Exercise, read_lesson, source_notebook
from statelab_grader.workflows.init import init_course
from support.courses import NAME, cell_of, edit_source, insert, with_settings
from support.lessons import edited_sample

CHANGE = ("This graph adds one", "The new graph adds one")
OLD = "00_start_here"


def fix_check(notebook, cell="double-check"):
    check = cell_of(notebook, cell)
    check["source"] = "".join(check["source"]) + "\n# my fix"


def run_and_save(notebook):
    notebook["metadata"]["language_info"]["version"] = "3.13.0"
    for cell in notebook["cells"]:
        cell["metadata"].update(tags=[], editable=True, trusted=True)
        if cell["cell_type"] == "code":
            output = {"output_type": "stream", "name": "stdout", "text": "hi"}
            cell.update(execution_count=1, outputs=[output])


EDITS = {
    "check": fix_check,
    "new cell": lambda n: insert(n, "intro", "Read chapter 2 first.", "markdown"),
    "deleted cell": lambda n: n["cells"].remove(cell_of(n, "recap")),
    "moved cell": lambda n: n["cells"].append(n["cells"].pop(0)),
    "points": lambda n: cell_of(n, "double-check")["metadata"]["nbgrader"].update(points=4),
    "starter": lambda n: cell_of(n, "double-answer")["metadata"]["statelab"].update(starter="..."),
    "damage": lambda n: n.clear(),
}


@pytest.fixture
def updated(capsys):
    """What `statelab init DIR --update` prints."""

    def run(course, **options):
        init(course.root, update=True, **options)
        return capsys.readouterr().out

    return run


def source_of(course, name=NAME):
    return course.path("source", name) / f"{name}.ipynb"


def released(course, name=NAME):
    return (course.path("release", name) / f"{name}.ipynb").read_text(encoding="utf-8")


def test_only_a_new_course_is_told_its_first_steps(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    init(Path(), lessons=["02"])
    assert f"The course is in {tmp_path.resolve()}." in capsys.readouterr().out
    init(Path(), lessons=["03"])
    assert capsys.readouterr().out == "Added 03_reducers.\n"


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_kept(course, tmp_path, edit):
    edited = edit_source(course, EDITS[edit]).read_bytes()
    lesson = edited_sample(tmp_path, CHANGE)
    assert dict(init_course(course.root, lesson, update=True)) == {NAME: "edited"}
    assert source_of(course).read_bytes() == edited


def test_an_edit_goes_only_when_its_lesson_is_named(course, updated, tmp_path):
    edited = edit_source(course, fix_check).read_bytes()
    with pytest.raises(StatelabError, match="needs --lessons"):
        updated(course, discard_edits=True)
    lesson = edited_sample(tmp_path, CHANGE)
    assert "Updated" in updated(course, lessons=[str(lesson)], discard_edits=True)
    assert CHANGE[1] in released(course)
    assert [path.read_bytes() for path in course.private.glob("replaced/*")] == [edited]


def test_a_private_lesson_is_found_again_and_running_its_notebook_is_no_edit(
    course, updated, tmp_path
):
    list(init_course(course.root, edited_sample(course.root / "lessons")))
    course = open_course(shutil.move(course.root, tmp_path / "moved"))
    edit_source(course, run_and_save)
    lesson = edited_sample(course.root / "lessons", CHANGE)
    assert updated(course).startswith(f"Updated {NAME}.")
    assert CHANGE[1] in released(course)
    lesson.unlink()
    assert updated(course).startswith(f"NOT UPDATED: {NAME}. Its lesson file has moved")


def test_the_courses_points_come_and_go_in_an_edited_notebook(course, updated):
    edit_source(course, fix_check)
    for setting, points in (({"01": {"double": 7}}, 7), ({}, 1)):
        assert "with the points of" in updated(with_settings(course, f"c.Term.points = {setting}"))
        notebook = read_notebook(source_of(course))
        assert notebook_points(notebook)["double"] == points
        assert "# my fix" in released(course)
        assert f"Build · {points} point" in cell_of(notebook, "double-prompt").source


def test_points_are_stated_as_if_the_lesson_had_them(tmp_path):
    def with_points(part):
        if not isinstance(part, Exercise) or part.kind == "predict":
            return part
        checks = tuple(replace(c, points=points.get(c.id, c.points)) for c in part.checks)
        total = sum(check.points for check in checks) if checks else points[part.id]
        return replace(part, checks=checks, points=total)

    points = {"double": 0, "basket-last": 2.5, "explain": 1}
    lesson = read_lesson(edited_sample(tmp_path))
    expected = source_notebook(replace(lesson, parts=tuple(map(with_points, lesson.parts))))
    assert repriced(source_notebook(lesson), points) == expected


def test_a_damaged_record_is_named(course, updated):
    (course.private / "lessons.json").write_text(json.dumps({"format": 1, "lessons": []}))
    with pytest.raises(StatelabError, match=r"lessons\.json is damaged"):
        updated(course)


@pytest.fixture
def old_course(tmp_path):
    """It has no record of what was generated, and gives `discount` 3 points."""
    return open_course(unpack("state101", tmp_path))


def test_every_lesson_of_the_first_release_is_known_in_both_languages():
    for name, lesson in stored("lessons.json").items():
        english, korean = released_sources(name)
        assert english.digest != korean.digest
        assert {check: worth for check, _, worth in lesson["checks"] if worth}.items() <= (
            english.points.items()
        )


def test_an_unedited_notebook_of_the_first_release_is_updated(old_course, updated):
    before = source_of(old_course, OLD).read_bytes()
    course = with_settings(
        old_course, "c.Term.points = {'00': {'discount': 4}, 'quiz': {'total': 9}}"
    )
    shown = updated(course)
    assert f"Updated {OLD}." in shown and source_of(course, OLD).read_bytes() != before
    assert notebook_points(read_notebook(source_of(course, OLD)))["discount"] == 4
    assert "NOT UPDATED, except for the points of c.Term.points: quiz" in shown
    assert notebook_points(read_notebook(source_of(course, "quiz")))["total"] == 9
    assert "quiz is already" in updated(course, lessons=[str(RELEASE_1 / "exams")])
    assert "NOT UPDATED" not in updated(course)


@pytest.mark.parametrize(
    "edit",
    [
        lambda n: fix_check(n, "discount-check"),
        lambda n: cell_of(n, "give_stamps-check")["metadata"]["nbgrader"].update(points=2),
    ],
)
def test_an_edited_notebook_of_the_first_release_is_kept(old_course, updated, edit):
    paths = [edit_source(old_course, edit, OLD), edit_source(old_course, fix_check, "quiz")]
    edited = [path.read_bytes() for path in paths]
    shown = updated(old_course, lessons=["00", str(RELEASE_1 / "exams")])
    assert f"NOT UPDATED: {OLD}. Its source notebook has been edited" in shown
    assert "NOT UPDATED: quiz. Its source notebook differs" in shown
    assert [path.read_bytes() for path in paths] == edited

"""The short setup cell, and what the package knows of the lessons in its place."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest

from statelab import editions
from statelab.outline import CheckEntry, by_exercise
from statelab.setup_cell import find_setup_cell, setup_arguments, with_points
from statelab.study.course import course_progress
from statelab.study.folder import bundled_notebooks
from statelab.tracking.model import totals_of
from statelab_grader.lessons import building, bundled_lessons, lesson_files, read_lesson
from statelab_grader.lessons.editions import editions_folder
from support.lessons import edited_sample
from support.studying import FIRST, edited, new_course, statelab, states

CHECKOUT = Path(__file__).parents[2]


def setup_of(path):
    return find_setup_cell(nbformat.read(path, 4)).source


@pytest.mark.parametrize("path", lesson_files(bundled_lessons()), ids=lambda path: path.stem)
def test_a_few_plain_lines_give_each_exercise_and_its_checks(path):
    source = setup_of(bundled_notebooks("ko") / f"{path.stem}.ipynb")
    assert source.splitlines()[2:] == ["", f'begin("{path.stem}", language="ko")']
    listed = by_exercise(map(CheckEntry.from_entry, setup_arguments(source)["checks"]))
    assert {name: [check.id for check in checks] for name, checks in listed.items()} == {
        each.id: [check.id for check in each.checks]
        for each in read_lesson(path).exercises
        if each.checks
    }


def test_the_index_the_readme_and_the_commands_count_alike(tmp_path):
    lessons = course_progress(new_course(tmp_path))
    index = nbformat.read(tmp_path / "index.ipynb", 4).cells[0].source
    rows = re.findall(r"\| (\d+) \| (\d+) \|$", index, re.MULTILINE)
    whole = re.search(r"In all.* (\d+) exercises and (\d+) points", index).groups()
    totals = [totals_of(lesson.exercises) for lesson in lessons]
    assert rows == [(str(each.exercises), f"{each.points:g}") for each in totals]
    assert (
        "0 of {} exercises right, for 0 of {}".format(*whole)
        in statelab("progress", tmp_path).output
    )
    assert f" {whole[0]} auto-graded exercises" in (CHECKOUT / "README.md").read_text("utf-8")


def test_the_readme_gives_the_indexs_parts_and_its_short_path():
    readme = " ".join((CHECKOUT / "README.md").read_text("utf-8").split())
    _, short, *parts = (bundled_notebooks("en") / "README.md").read_text("utf-8").split("\n## ")
    for part in parts:
        number, title = re.match(r"Part (\d): (.*)", part).groups()
        lessons = re.findall(r"^\| \[(\d\d)", part, re.MULTILINE)
        assert f"| {number}. {title} | {lessons[0]} to {lessons[-1]} |" in readme
    first, *others, last = re.findall(r"^1\. \[(\d\d)", short, re.MULTILINE)
    assert "about 4 hours" in short and len(parts) == 5
    assert f"lesson {first}, then the first sitting of {', '.join(others)} and {last}." in readme


def test_a_written_answer_is_listed_in_its_place_and_gives_no_points(tmp_path):
    lesson = read_lesson(bundled_lessons() / "07_designing_state.py")
    (written,) = (each for each in lesson.exercises if each.kind == "written")
    path = new_course(tmp_path) / f"{lesson.name}.ipynb"
    assert list(states(path).items()) == [(each.id, "untried") for each in lesson.exercises]
    with edited(path) as (cells, _):
        cells[written.cell_id].source = "My view."
    assert states(path)[written.id] == "written"
    assert "0 of 7 exercises right, for 0 of 12 points" in statelab("progress", path).output


def test_a_class_can_give_its_own_points_and_take_them_back():
    source = setup_of(bundled_notebooks("en") / f"{FIRST}.ipynb")
    priced = with_points(with_points(source, {"discount": 2.5}), {"give_stamps": 3.0})
    assert priced.endswith('language="en", points={"give_stamps": 3, "discount": 2.5})')
    assert [check["points"] for check in setup_arguments(priced)["checks"]] == [3, 2.5, 0]
    assert with_points(priced, {"give_stamps": 1.0, "discount": 1.0}) == source


def test_a_lesson_that_this_statelab_does_not_know_never_passes_by_default(tmp_path):
    text = (bundled_notebooks("en") / f"{FIRST}.ipynb").read_text("utf-8")
    (tmp_path / "later.ipynb").write_text(text.replace(FIRST, "99_later"), "utf-8")
    for command in ("check", "progress"):
        result = statelab(command, tmp_path)
        assert result.exit_code == 1 and "from a newer statelab" in result.stderr


def test_the_builder_remembers_each_cell_and_starter_that_it_replaces(tmp_path, monkeypatch):
    folder = shutil.copytree(editions.FOLDER, editions_folder(tmp_path))
    monkeypatch.setattr(editions, "FOLDER", folder)
    building.write_lesson(read_lesson(edited_sample(tmp_path / "solutions")), tmp_path)
    first = nbformat.read(tmp_path / "notebooks/en/01_sample.ipynb", 4)
    before = editions.listed_checks("01_sample", "en", {})
    assert "checks=" not in find_setup_cell(first).source

    edit = ("raise NotImplementedError", "raise NotImplementedError('Your turn')")
    building.write_lesson(read_lesson(edited_sample(tmp_path / "solutions", edit)), tmp_path)

    (old,) = (cell for cell in first.cells if cell.id == "double-answer")
    known = editions.read_editions("01_sample")
    assert known.earlier_cells == {"double-answer": [editions.released_checksum(old)]}
    starters = editions.listed_checks("01_sample", "en", {})[1]["starter"].split()
    assert starters[1:] == [before[1]["starter"]]

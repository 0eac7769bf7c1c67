"""Progress is kept between sittings, and a verdict belongs to the code that earned it."""

import json
import re
import shutil

import nbformat
import pytest

from statelab.fingerprints import code_digest
from statelab.study.course import LessonProgress, next_place
from statelab.tracking import log
from statelab.tracking.model import ExerciseProgress
from support.studying import FIRST, edited, exercises, new_course, sitting, statelab, states

NAME = f"{FIRST}.ipynb"
HELPER = 'def per_cup():\n    return len("a ")'
STAMPS = exercises()["give_stamps"].answer.replace("* 2", "* per_cup()")
AFTER_DAY_ONE = {"give_stamps": "right", "discount": "wrong", "guess_order": "untried"}


@pytest.fixture(scope="module")
def day_one(tmp_path_factory):
    """One exercise right, with a helper in a cell of the learner's own, and one left wrong."""
    folder = new_course(tmp_path_factory.mktemp("day_one"))
    with sitting(folder / NAME) as day:
        day.begin()
        day.add("mine", HELPER, above="give_stamps-answer")
        day.run("mine")
        assert "Right" in day.answer("give_stamps", STAMPS)
        assert "Not right" in day.answer("discount", exercises()["discount"].wrong[0].source)
        assert "1 of 2 exercises right" in day.run("progress")  # though nothing is saved yet
        day.save()
    return folder


@pytest.fixture
def path(day_one, tmp_path):
    return shutil.copytree(day_one, tmp_path / "내 강좌") / NAME


def clear_outputs(path):
    with edited(path) as (cells, _):
        for cell in cells.values():
            if cell.cell_type == "code":
                cell.outputs = []


def test_a_new_kernel_and_the_command_tell_the_same_story_without_any_output(path):
    clear_outputs(path)
    with sitting(path) as day:
        day.run("setup")
        shown = day.run("progress")
    assert shown.splitlines() == [
        "1 of 2 exercises right, for 1 of 2 points.",
        "✓ Right · Exercise 1: Stamp the loyalty card",
        "✗ Not right yet · Exercise 2: The missing discount",
        "○ Not tried yet · Prediction 1: The same order, doubled",
    ]
    assert shown.splitlines()[0] in statelab("progress", path).output
    whole = statelab("progress", path.parent).output
    assert re.search(r"00 · Start here +│ ✓✗○ +│ 1 / 2 +│ 1 / 2", whole)
    assert "1 of 144 exercises right, for 1 of 286 points." in whole
    assert f"Next: {NAME}, Exercise 2" in whole


def test_a_notebook_that_leaves_its_folder_keeps_the_verdicts_of_its_cards(path, tmp_path):
    assert states(shutil.copy(path, tmp_path / "renamed.ipynb")) == AFTER_DAY_ONE


@pytest.mark.parametrize(
    ("cell", "old", "new", "state"),
    [
        ("give_stamps-answer", "per_cup()", "3", "changed"),
        ("give_stamps-answer", "return", "return (", "changed"),
        ("give_stamps-answer", "stamp_cafe", "my_cafe", "changed"),
        ("mine", '"a "', '"a  "', "changed"),  # only a space, in a string, in another cell
        ("mine", HELPER, "", "changed"),
        ("cafe", "* 4", "* 5", "changed"),  # an example that the answer uses
        ("give_stamps-check", '"stamps": 6', '"stamps": ...', "changed"),
        ("give_stamps-answer", STAMPS, exercises()["give_stamps"].starter, "untried"),
        ("give_stamps-answer", '{"stamps":', "{  # two a cup\n        'stamps':", "right"),
        ("cafe", '{"cups": 3}', '{"cups": 9}', "right"),  # playing with an example
        ("mine", HELPER, f"%pwd\n{HELPER}\nprint(1)", "right"),
    ],
)
def test_a_tick_lasts_as_long_as_the_code_that_earned_it(path, cell, old, new, state):
    with edited(path) as (cells, _):
        original = cells[cell].source
        assert old in original
        cells[cell].source = original.replace(old, new)
    assert states(path)["give_stamps"] == state
    with edited(path) as (cells, _):
        cells[cell].source = original
    assert states(path) == AFTER_DAY_ONE


def test_a_right_answer_kept_in_a_spare_cell_does_not_cover_for_an_edit(path):
    with edited(path) as (cells, notebook):
        notebook.cells.append(nbformat.v4.new_code_cell(STAMPS))
        cells["give_stamps-answer"].source = STAMPS.replace("per_cup()", "3")
    assert states(path)["give_stamps"] == "changed"


def test_an_answer_that_was_never_checked_has_no_tick(path):
    with edited(path) as (cells, _):
        cells["guess_order-answer"].source = exercises()["guess_order"].answer
    assert states(path)["guess_order"] == "unchecked"


def test_translating_keeps_the_progress(path):
    assert statelab("translate", path.parent, "--lang", "ko").exit_code == 0
    assert states(path) == AFTER_DAY_ONE
    assert "연습 문제 144개 중 1개 정답" in statelab("progress", path.parent).output


def test_cells_run_in_an_empty_kernel_say_what_to_do_and_cost_no_tick(path):
    with sitting(path) as day:
        for cell in ("give_stamps-check", "give_stamps-answer"):
            assert "has not run since Python last started" in day.run(cell)
        day.run("setup")
        assert "`make_cafe` comes from another cell" in day.run("give_stamps-answer")
        assert "Not right" in day.run("give_stamps-check")
        assert "1 of 2 exercises right" in day.run("progress")
        assert day.run("typo", "make_caffe()") == "NameError"


def test_an_edit_counts_from_when_it_is_run_or_saved(path):
    with sitting(path) as day:
        day.begin()
        day.run("give_stamps-answer", STAMPS.replace("per_cup()", "3"))
        assert "✎ Changed since its check · Exercise 1" in day.run("progress")
        day.cell("give_stamps-answer").source = STAMPS
        day.save()
        assert "✓ Right · Exercise 1" in day.run("progress")


def test_check_ends_with_the_summary_that_progress_then_gives(path):
    for other in path.parent.glob("*.ipynb"):
        if other.name not in (NAME, "01_state_and_nodes.ipynb", "index.ipynb"):
            other.unlink()
    with edited(path) as (cells, _):
        cells["discount-answer"].source = exercises()["discount"].answer
    shutil.copy(path, path.with_name("spare.ipynb"))
    checked, shown = statelab("check", path.parent).output, statelab("progress", path.parent).output
    table = shown[: shown.index("points.")]
    assert "2 of 8 exercises right, for 2 of 12" in table and "not counted" in table
    assert checked.rstrip().endswith(f"{table}points.")


def test_nbgrader_neither_keeps_progress_nor_gets_a_reminder(tmp_path):
    path = new_course(tmp_path) / NAME
    with sitting(path, NBGRADER_EXECUTION="validate") as day:
        assert day.run("give_stamps-check") == "NameError"
        day.begin()
        assert "Right" in day.answer("give_stamps", exercises()["give_stamps"].answer)
    assert not (tmp_path / log.PROGRESS_FOLDER).exists()


def test_a_verdict_that_cannot_be_kept_says_so_and_lives_in_its_card(tmp_path):
    path = new_course(tmp_path) / NAME
    (tmp_path / log.PROGRESS_FOLDER).write_text("in the way")
    with sitting(path) as day:
        day.begin()
        day.answer("give_stamps", exercises()["give_stamps"].answer)
        day.save()
        assert "could not be added" in day.cell("give_stamps-check").outputs[0].data["text/html"]
    assert states(path)["give_stamps"] == "right"


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: f"\ufeff{text.strip()}\n".replace("\n", "\r\n"),
        lambda text: f'{text}\n{{"format": 1, "check": "give_sta',
        lambda text: f'[]\n\0\n{"[" * 9999}\n{text}\n{{"format": 2, "check": "give_stamps"}}',
        lambda text: " " * log.MAX_BYTES + text,
    ],
    ids=["as Windows saves it", "cut short", "other lines", "very long"],
)
def test_a_damaged_log_loses_only_its_damaged_lines(path, damage):
    clear_outputs(path)
    file = log.log_path(path.parent, FIRST)
    file.write_bytes(damage(file.read_text()).encode())
    log.append_event(file, log.AnswerRequest("discount", 1))
    assert states(path) == AFTER_DAY_ONE
    assert log.read_events(file)[-1] == log.AnswerRequest("discount", 1)


def test_the_stored_format_is_read_as_it_was_first_written(path):
    clear_outputs(path)
    basis = {"answer": "ANSWER", "check": "CHECK", "needs": []}
    line = {"format": 1, "check": "give_stamps", "status": "right", "basis": basis}
    log.log_path(path.parent, FIRST).write_text(json.dumps(line | {"time": 1.5, "is_sure": True}))
    assert log.read_events(log.log_path(path.parent, FIRST))[0].basis.answer == "ANSWER"
    assert code_digest("x = {'a': 1}  # stored logs have digests like this") == "f6d2ad274686"


def test_a_notebook_that_cannot_be_read_is_named_and_the_rest_is_counted(path):
    path.with_name("03_reducers.ipynb").write_text('{"cells": [')
    result = statelab("progress", path.parent)
    assert result.exit_code == 1 and "03_reducers.ipynb ends in the middle" in result.stderr
    assert "1 of 137 exercises right" in result.output


def test_the_command_finds_the_usual_folder_or_says_how_to_make_one(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "`statelab start`" in str(statelab("progress").exception)
    path.parent.rename(tmp_path / "my-course")
    assert "1 of 144" in statelab("progress").output


def test_a_learners_own_notebook_in_a_korean_course_speaks_korean(tmp_path):
    (folder := new_course(tmp_path, "ko") / "mine").mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(id="recap")])
    nbformat.write(notebook, folder / "own.ipynb")
    script = """
from langgraph.graph import MessagesState, StateGraph
from statelab import trace
graph = StateGraph(MessagesState).add_node("a", lambda s: {"x": 1}).set_entry_point("a").compile()
print(trace(graph, {"messages": []}).findings[0].message)
"""
    with sitting(folder / "own.ipynb") as day:
        assert "스키마" in day.run("own", script)


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("○ ○ | ○", "0.0"),
        ("✓1 ✗2 ✓3 ○", "0.3"),  # past the one that was left wrong
        ("✓1 ✗3 ✓2 ○", "0.1"),  # but not if it was the last thing tried
        ("✓3 ✗1 ✓2 ○", "0.3"),
        ("○ ✓1 | ○", "1.0"),
        ("✗1 ✓2 | ✓3", "0.0"),  # nothing new is left
        ("✓1 ✓2 | ✓3", ""),
    ],
)
def test_continue_goes_to_where_the_learner_left_off(story, expected, tmp_path):
    names = {"✓": "right", "✗": "wrong", "○": "untried"}
    lessons = [
        LessonProgress(
            tmp_path / f"{number}.ipynb",
            "",
            str(number),
            [
                ExerciseProgress(
                    f"{number}.{n}", "", "build", names[mark], (), False, int(time or 0)
                )
                for n, (mark, time) in enumerate(re.findall(r"([✓✗○])(\d?)", part))
            ],
        )
        for number, part in enumerate(story.split("|"))
    ]
    place = next_place(lessons)
    assert (place[1].id if place else "") == expected

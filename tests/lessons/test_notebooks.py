import ast
import os
import subprocess
import sys
import sysconfig
from itertools import pairwise

import nbformat
import pytest
from nbgrader.api import Gradebook

from statelab.errors import StatelabError
from statelab_grader.lessons import (
    answered_notebook,
    bundled_lessons,
    read_lesson,
    release_notebook,
    source_notebook,
)
from statelab_grader.lessons.building import notebook_json, write_changed
from statelab_grader.lessons.index import index_markdown
from statelab_grader.lessons.starters import to_release
from support.lessons import SAMPLE_LESSON, edited_sample

BREAK = ('exercise="basket"', 'exercise="basket" new_sitting')


@pytest.fixture(scope="module")
def lesson():
    return read_lesson(SAMPLE_LESSON)


@pytest.fixture(scope="module")
def cells(lesson):
    return {cell.id: cell for cell in release_notebook(lesson).cells}


def test_cells_have_stable_ids_that_are_also_their_grade_ids(cells):
    assert " ".join(cells) == (
        "intro setup imports counting counter "
        "guess_count-prompt guess_count-answer guess_count-check guess_count-why "
        "double-prompt double-answer double-check double-hints "
        "keep_history-prompt keep_history-answer keep_history-check keep_history-hints "
        "basket-prompt basket-answer basket-check basket-last-check basket-hints "
        "explain-prompt explain-answer explain-rubric progress recap"
    )
    assert [cell.metadata.nbgrader.grade_id for cell in cells.values()] == list(cells)


def test_both_notebooks_are_valid(lesson):
    for notebook in (source_notebook(lesson), release_notebook(lesson)):
        assert list(nbformat.validator.iter_validate(notebook)) == []


def test_the_learner_gets_starters_and_visible_checks(lesson, cells):
    for exercise in lesson.exercises[:-1]:
        assert cells[exercise.cell_id].source == exercise.starter
    assert cells["double-check"].source == (
        'with check("double"):\n    expect(trace(double_graph, {"count": 2}), {"count": 4})'
    )
    assert "Every price" not in cells["explain-answer"].source


def test_only_answers_and_examples_can_be_edited_and_grading_restores_all_but_answers(cells):
    answers = {name for name in cells if name.endswith("-answer")}
    editable = {name for name, cell in cells.items() if cell.metadata.get("editable", True)}
    assert editable == answers | {"imports", "counter"}
    assert {name for name, cell in cells.items() if not cell.metadata.nbgrader.locked} == answers
    assert not any(cell.metadata.deletable for cell in cells.values())


def test_the_setup_cell_is_folded_and_lists_each_check_without_the_answers_own_names(tmp_path):
    helper = ("# %% answer\ndef double", "# %% answer\ndef twice(): ...\ndef double")
    setup = release_notebook(read_lesson(edited_sample(tmp_path, helper))).cells[1]
    assert setup.metadata.jupyter.source_hidden
    assert setup.source.startswith("# Run this cell first")
    checks = ast.literal_eval(ast.parse(setup.source).body[-1].value.keywords[-1].value)
    assert [(entry["id"], entry["points"]) for entry in checks] == [
        ("guess_count", 0),
        ("double", 1),
        ("keep_history", 2),
        ("basket", 2),
        ("basket-last", 1),
    ]
    assert checks[1]["names"] == ["double", "double_graph"]


def test_each_hint_is_folded_inside_the_one_before(cells):
    source = cells["double-hints"].source
    assert source.index("Hint 2 of 2") < source.index("</details>")
    assert source.count("<details>") == source.count("</details>") == 2


def test_predictions_are_numbered_apart_from_exercises(cells):
    assert cells["guess_count-prompt"].source.startswith("### Prediction 1: Count on")
    assert cells["double-prompt"].source.startswith("### Exercise 1: Double the count")
    assert "3 points" in cells["basket-prompt"].source


def test_an_answered_notebook_differs_only_in_those_answers(lesson, cells):
    answered = answered_notebook(lesson, {"double": "x = 1"})
    assert [(cell.id, cell.source) for cell in answered.cells if cell != cells[cell.id]] == [
        ("double-answer", "x = 1")
    ]
    with pytest.raises(StatelabError, match="no exercise `tripple`"):
        answered_notebook(lesson, {"tripple": ""})


def test_a_language_without_a_translation_is_refused(lesson):
    with pytest.raises(StatelabError, match="no translation into `xx`"):
        source_notebook(lesson, "xx")


def test_an_ordinary_nbgrader_solution_cell_still_gets_nbgraders_stub(lesson):
    notebook = source_notebook(lesson)
    position = [cell.id for cell in notebook.cells].index("double-answer")
    del notebook.cells[position].metadata["statelab"]
    assert "YOUR CODE HERE" in to_release(notebook).cells[position].source


@pytest.mark.slow
def test_real_generate_assignment_releases_the_same_bytes_and_records_the_points(lesson, tmp_path):
    write_changed(
        {tmp_path / "source/01_sample/01_sample.ipynb": notebook_json(source_notebook(lesson))}
    )
    (tmp_path / "nbgrader_config.py").write_text(
        "from statelab_grader.lessons.starters import release_preprocessors\n"
        "c.GenerateAssignment.preprocessors = release_preprocessors()\n"
    )
    scripts = sysconfig.get_path("scripts")
    subprocess.run(
        [sys.executable, "-m", "nbgrader", "generate_assignment", "01_sample"],
        cwd=tmp_path,
        # nbgrader runs `alembic` by name.
        env=os.environ | {"PATH": os.pathsep.join([scripts, os.environ["PATH"]])},
        check=True,
    )
    generated = (tmp_path / "release/01_sample/01_sample.ipynb").read_text(encoding="utf-8")
    assert generated == notebook_json(release_notebook(lesson))
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        assignment = gradebook.find_assignment("01_sample")
        assert (assignment.max_code_score, assignment.max_written_score) == (6, 2)


def test_the_index_does_not_number_a_title_twice(tmp_path):
    numbered = read_lesson(edited_sample(tmp_path, ("A sample lesson", "01 · Sample")))
    assert "| [01 · Sample](01_sample.ipynb) |" in index_markdown([numbered], "en")


def test_the_index_gives_each_lessons_topic_time_and_points(lesson, tmp_path):
    other = read_lesson(edited_sample(tmp_path, ("One exercise", "a | b"), BREAK, name="exam"))
    assert index_markdown([lesson, other], "en").split("\n")[-6:] == [
        "| [01 · A sample lesson](01_sample.ipynb) | One exercise of every kind | – | 10 | 1 | 3 "
        "| 6 |",
        "| [A sample lesson](exam.ipynb) | a \\| b of every kind | – | 10 | 2 | 3 | 6 |",
        "",
        "**In all:** 2 lessons, 6 exercises and 12 points, in 3 sittings (20 minutes). The times "
        "are estimates.",
        "",
        "The tables count the exercises that have a check. A written answer has none, and only an "
        "instructor can grade it. In a class it adds these points: "
        "2 in lesson 01, 2 in lesson exam.",
    ]


def test_a_new_sitting_gets_one_note_above_it_even_if_another_part_shares_its_id(tmp_path):
    prose = ('id="counting"', 'id="basket" new_sitting')
    cells = release_notebook(read_lesson(edited_sample(tmp_path, prose, BREAK))).cells
    notes = [(a.id, b.id) for a, b in pairwise(cells) if "place to stop" in a.source]
    assert notes == [("break-1", "basket"), ("break-2", "basket-prompt")]
    assert "sitting 2 of 3" in next(cell.source for cell in cells if cell.id == "break-2")


def test_no_sitting_of_the_course_is_estimated_at_over_an_hour():
    lessons = [read_lesson(path) for path in bundled_lessons().glob("*.py")]
    assert max(lesson.minutes / lesson.sittings for lesson in lessons) <= 60

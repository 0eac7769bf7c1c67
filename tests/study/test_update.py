"""`statelab update`, on the notebooks that release 1 stored."""

import itertools
import json
import re
import shutil

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from compatibility.observing import unpack
from statelab.editions import checksum_of, released_checksum
from statelab.study.folder import bundled_notebooks
from statelab.study.lesson_cells import Originals
from statelab.study.update_cells import update_cells
from support.studying import FIRST, edited, new_course, statelab, states

NAME = f"{FIRST}.ipynb"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("notebooks", tmp_path_factory.mktemp("stored"))


@pytest.fixture
def path(stored, tmp_path):
    return shutil.copy(stored / "solved" / NAME, tmp_path / NAME)


def sources(path):
    return {cell.id: cell.source for cell in nbformat.read(path, 4).cells}


def todays(old, language="en"):
    """Today's cells, with the answers that the notebook has now."""
    answers = {name: text for name, text in sources(old).items() if name.endswith("-answer")}
    return sources(bundled_notebooks(language) / old.name) | answers


def updated(path):
    result = statelab("update", path)
    assert result.exit_code == 0, result.output
    nbformat.validate(json.loads(path.read_bytes()))
    assert statelab("update", path).output == "Your notebooks are up to date.\n"
    return result.output


def test_every_old_lesson_becomes_todays_with_its_answers_and_a_copy(stored, tmp_path):
    folder = shutil.copytree(stored / "solved", tmp_path / "course")
    before = {path: (path.read_bytes(), todays(path)) for path in folder.iterdir()}
    told = statelab("update", folder).output
    for path, (content, expected) in before.items():
        assert list(sources(path).items()) == list(expected.items())
        assert path.with_suffix(".ipynb.bak").read_bytes() == content
    assert len(before) == 14
    assert "New checks, to be run again: give_stamps, discount, guess_order." in told
    assert re.search("Cells added: .*resuming, resuming-shown", told)
    assert statelab("update", folder).output == "Your notebooks are up to date.\n"


@pytest.mark.slow
def test_an_answer_that_passed_the_weaker_check_loses_its_tick(stored, tmp_path):
    path = shutil.copy(stored / "one_wrong/03_reducers.ipynb", tmp_path / "03_reducers.ipynb")
    assert statelab("check", path).exit_code == 0
    assert states(path)["only_new"] == "right"
    assert "업데이트했습니다" in statelab("update", path).output
    assert states(path)["only_new"] == "changed"
    assert statelab("check", path).exit_code == 1
    assert (states(path)["only_new"], states(path)["scan_item"]) == ("wrong", "right")


def test_own_cells_edits_and_outputs_stay_but_no_old_tick(path):
    output = nbformat.v4.new_output("stream", text="kept")
    with edited(path) as (cells, notebook):
        for name in ("cafe", "cafe-timeline", "discount-answer", "discount-check"):
            cells[name].outputs = [output]
        cells["cafe"].source += "\nprint('played with')"
        cells["setup"].source += "\nimport math"
        cells["give_stamps-check"].source = f"x = 1\n{cells['give_stamps-check'].source}"
        cells["checks"].source += "\n\nMy note."
        copy = nbformat.from_dict({**cells["discount-answer"], "id": "copy", "source": "y = 2"})
        notebook.cells.insert(notebook.cells.index(cells["discount-answer"]), copy)
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell("My name", id="top"))
    expected = todays(path) | {"cafe": cells["cafe"].source}
    assert "above the new one: setup, checks, give_stamps." in updated(path)

    after = nbformat.read(path, 4).cells
    assert {name: sources(path)[name] for name in expected} == expected
    above = {b.id: a.source for a, b in itertools.pairwise(after) if a.id not in expected}
    assert above.pop("setup").endswith("import math") and above.pop("checks").endswith("My note.")
    assert above == {"intro": "My name", "give_stamps-check": "x = 1", "discount-answer": "y = 2"}
    with_output = [cell.id for cell in after if cell.get("outputs")]
    assert with_output == ["cafe", "cafe-timeline", "copy", "discount-answer"]
    assert sum("begin(" in cell.source for cell in after) == 1


def test_a_notebook_that_lost_its_ids_and_metadata_keeps_its_answers_in_place(path):
    expected = todays(path)
    notebook = json.loads(path.read_bytes()) | {"metadata": {}, "nbformat_minor": 2}
    for cell in notebook["cells"]:
        del cell["id"]
        cell["metadata"] = {}
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n") + "\r\n"
    path.write_text(json.dumps(notebook), encoding="utf-16")
    updated(path)
    assert {name: text.strip() for name, text in sources(path).items()} == expected


@pytest.mark.parametrize("time", ["first", "second"])  # the originals are read once, and kept
def test_translating_an_old_notebook_leaves_no_cell_in_the_old_language(path, time):
    expected = todays(path, "ko")
    assert "업데이트도 함께" in statelab("translate", path, "--lang", "ko").output
    assert sources(path) == expected
    assert [each.name for each in path.parent.glob("*.bak*")] == [f"{NAME}.bak"]


def test_a_course_folder_gets_its_index_and_missing_lessons_and_keeps_scratch_notebooks(tmp_path):
    new_course(tmp_path)
    (tmp_path / NAME).unlink()
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "scratch.ipynb")
    with edited(tmp_path / "index.ipynb") as (cells, notebook):
        today, cells["index"].source = cells["index"].source, "# An older index"
        notebook.cells.append(nbformat.v4.new_markdown_cell("Mine", id="mine"))
    assert f"{NAME} was missing" in statelab("update", tmp_path).output
    assert sources(tmp_path / "index.ipynb") == {"index": today, "mine": "Mine"}
    assert [each.name for each in tmp_path.glob("*.bak*")] == ["index.ipynb.bak"]


def instructors_edit(cells, notebook):
    cells["discount-prompt"].source += " Use no `if`."
    cells["discount-prompt"].metadata.nbgrader.checksum = compute_checksum(cells["discount-prompt"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (instructors_edit, "may be your instructor's"),
        (lambda _, notebook: notebook.metadata.statelab.update(in_class=True), "to a class"),
        (lambda cells, _: cells["discount-answer"].metadata.statelab.update(starter=""), "a class"),
        (lambda _, notebook: notebook.update(cells=[{"source": 1}]), "Cell 1 of"),
        (lambda _, notebook: notebook.update(cells=[]), "none of its cells"),
    ],
)
def test_a_notebook_that_is_not_ours_to_update_is_left_alone_with_the_cause(
    path, stored, change, cause
):
    other = shutil.copy(stored / "solved/01_state_and_nodes.ipynb", path.parent / "01.ipynb")
    with edited(path) as opened:
        change(*opened)
    content = path.read_bytes()
    result = statelab("update", path.parent)
    assert result.exit_code == 1 and cause in result.stderr
    assert path.read_bytes() == content
    assert [each.stem for each in path.parent.glob("*.bak")] == [other.name]


def test_a_later_edition_may_drop_move_and_change_cells(tmp_path):
    mine, later = (nbformat.read(bundled_notebooks("en") / NAME, 4) for _ in range(2))
    old, new = ({cell.id: cell for cell in each.cells} for each in (mine, later))
    changed = ("bag", "cafe-timeline", "discount-answer", "give_stamps-answer")
    earlier = {name: [released_checksum(old[name])] for name in changed}
    for name in changed[2:]:
        new[name].source += "\nnew = 1"
        new[name].metadata.nbgrader.checksum = compute_checksum(new[name])
    later.cells = [c for c in later.cells if c.id not in (*changed[:2], "cafe")] + [new["cafe"]]
    old["bag"].source = old["discount-answer"].source = "mine = 1"

    changes = update_cells(mine, Originals(later, earlier=earlier))

    assert (changes.removed, changes.starters) == (["cafe-timeline"], ["discount-answer"])
    assert [cell.id for cell in mine.cells if cell.id in new] == [cell.id for cell in later.cells]
    assert [cell.source for cell in mine.cells].count("mine = 1") == 2
    assert [c.id for c in mine.cells if c.source.endswith("new = 1")] == ["give_stamps-answer"]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_our_checksum_is_nbgraders(language):
    notebooks = (nbformat.read(each, 4) for each in bundled_notebooks(language).glob("[01]*.ipynb"))
    for cell in (cell for notebook in notebooks for cell in notebook.cells):
        assert compute_checksum(cell).startswith(checksum_of(cell.source, cell)), cell.id

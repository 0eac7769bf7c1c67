"""A student takes up the instructor's changes to an assignment that they have fetched."""

import json
import shutil

import nbformat
import pytest

from statelab_grader.hub.desk import fetching
from statelab_grader.lessons import read_lesson, release_notebook
from support.lessons import edited_sample
from support.studying import edited

FILE = "01_sample.ipynb"
FIXES = [
    ("doubles `count`", "truly doubles `count`"),
    ('{"count": 2}), {"count": 4}', '{"count": 5}), {"count": 10}'),
    ("check points=2", "check points=5"),
    ("    raise NotImplementedError", "    ...  # your code"),
    ('id="counting"', 'id="new_part"'),
]


def released(tmp_path, *edits, **files):
    notebook = release_notebook(read_lesson(edited_sample(tmp_path / "lessons", *edits)))
    return {FILE: nbformat.writes(notebook).encode(), **files}


def sources(path):
    return {cell.id: cell.source for cell in nbformat.read(path, 4).cells}


@pytest.mark.parametrize("name", [FILE, "mine.ipynb"])
@pytest.mark.parametrize("by_earlier_release", [False, True])
def test_an_update_gives_the_new_lesson_with_the_students_work(tmp_path, name, by_earlier_release):
    folder, old, new = tmp_path / "01_sample", released(tmp_path), released(tmp_path, *FIXES)
    assert fetching.fetch(folder, old) == []
    if by_earlier_release:
        shutil.rmtree(folder / ".statelab-progress")
    path = (folder / FILE).rename(folder / name)
    with edited(path) as (cells, notebook):
        cells["double-answer"].source = "# my answer"
        cells["counter"].source += "\n# my experiment"
        notebook.cells.append(nbformat.v4.new_markdown_cell("My notes", id="mine"))
    before, work = path.read_bytes(), sources(path)
    assert fetching.has_update(folder, new)

    (told,) = fetching.fetch(folder, new)
    wanted = {cell["id"]: "".join(cell["source"]) for cell in json.loads(new[FILE])["cells"]}
    assert sources(path) == wanted | {n: work[n] for n in ("double-answer", "counter", "mine")}
    assert "new starter code" in told and (folder / f"{name}.bak").read_bytes() == before
    assert not fetching.has_update(folder, new) and fetching.fetch(folder, new) == []


def test_a_students_own_edits_are_no_update_in_a_folder_from_an_earlier_release(tmp_path):
    folder, old = tmp_path / "01_sample", released(tmp_path)
    folder.mkdir()
    (folder / FILE).write_bytes(old[FILE])
    with edited(folder / FILE) as (cells, _):
        cells["counter"].source = "# mine"
    assert not fetching.has_update(folder, old)
    with edited(folder / FILE) as (cells, notebook):
        notebook.cells.remove(cells["counting"])
    assert not fetching.has_update(folder, old)


def test_another_file_is_replaced_only_if_the_student_has_not_changed_it(tmp_path):
    folder = tmp_path / "01_sample"
    fetching.fetch(folder, released(tmp_path, kept=b"1", edited=b"1", dropped=b"1"))
    (folder / "edited").write_text("mine")
    (folder / FILE).write_text('{"cells": [')
    new = released(tmp_path, *FIXES, kept=b"2", edited=b"2", added=b"2")
    assert len(fetching.fetch(folder, new)) == 4
    assert {path.name: path.read_bytes() for path in folder.glob("[!.]*")} == {
        **{FILE: b'{"cells": [', f"{FILE}.new": new[FILE], "dropped": b"1"},
        **{"kept": b"2", "added": b"2", "edited": b"mine", "edited.new": b"2"},
    }

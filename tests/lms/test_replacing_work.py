"""Good work under submitted/ gives way only to later work on the same assignment."""

import json
import shutil
import zipfile

import nbformat
import pytest

from statelab.errors import StatelabError
from statelab_grader.course.history import read_history
from statelab_grader.course.records import Records, read_records
from statelab_grader.lessons import read_lesson, release_notebook
from statelab_grader.workflows.import_summary import import_summary
from statelab_grader.workflows.import_work import import_work
from support.courses import NAME, notebook_with, solved
from support.downloads import CANVAS, PLAIN, WORKSHEET, enrol, saved, submitted, take_in, zipped
from support.lessons import CASES_LESSON

MOODLE = "Ann Invented_71_assignsubmission_file"
PREFIXES = ["x_4101_801_", f"{MOODLE}/", "ann/"]


@pytest.fixture(scope="module")
def other():
    """Another lesson's notebook, as it is handed out."""
    return json.dumps(release_notebook(read_lesson(CASES_LESSON)))


def folder_of(course, student="ann"):
    return course.path("submitted", NAME, student)


def said(done):
    return "\n".join(import_summary(done, NAME))


def as_an_earlier_release_left_it(course):
    (folder_of(course) / ".imported.json").unlink()


def test_another_lessons_download_is_refused_and_the_right_one_still_fits(course, other):
    enrol(course, CANVAS)
    right = {"x_4101_801_a.ipynb": solved(), "x_4102_802_a.ipynb": solved()}
    take_in(course, right)
    before = submitted(course)
    wrong = {
        "x_4101_901_a.ipynb": other,
        "x_4102_902_a.zip": zipped({"a.ipynb": other}),
        "x_4103_903_a.ipynb": solved(),
    }
    with pytest.raises(StatelabError, match="download of 02_cases, so nothing was imported"):
        take_in(course, wrong)
    assert submitted(course) == before
    assert take_in(course, right).changes == {"ann": "same", "kim1": "same"}


def test_ordinary_assignments_with_the_same_cell_ids_are_told_apart(course):
    enrol(course, PLAIN)
    notebooks = {}
    for name in ("ps1", "ps2"):
        answer = {"nbgrader": {"grade_id": "q1", "solution": True}}
        cells = [nbformat.v4.new_markdown_cell(f"{part} of {name}") for part in ("Title", "Task")]
        cells.append(nbformat.v4.new_code_cell("x = 1", metadata=answer))
        notebooks[name] = nbformat.writes(nbformat.v4.new_notebook(cells=cells))
        course.path("source", name).mkdir()
        (course.path("source", name) / "problem.ipynb").write_text(notebooks[name])
    download = saved(course, "ps2.zip", zipped({"ann/problem.ipynb": notebooks["ps2"]}))
    with pytest.raises(StatelabError, match="download of ps2"):
        import_work(course, "ps1", download)
    assert import_work(course, "ps2", download).changes == {"ann": "new"}


def test_one_students_wrong_lesson_is_listed_and_gives_way_to_an_older_upload(course, other):
    enrol(course, CANVAS)
    done = take_in(course, {"x_4101_901_a.ipynb": other, "x_4102_802_a.ipynb": solved()})
    assert "no score (1):\n  ann (Ann Invented): 02_cases" in said(done)
    assert take_in(course, {"x_4101_801_a.ipynb": solved()}).changes == {"ann": "replaced"}
    assert take_in(course, {"x_4101_850_b.ipynb": solved()}).changes == {"ann": "replaced"}


def test_another_lessons_files_beside_the_right_ones_lend_them_nothing(course, other):
    enrol(course, CANVAS)
    done = take_in(course, {"x_4101_801_a.ipynb": solved(), "x_LATE_4101_901_b.ipynb": other})
    assert (list(done.left_out), done.late) == (["x_LATE_4101_901_b.ipynb"], [])
    assert list(submitted(course)) == ["ann/a.ipynb"]
    assert take_in(course, {"x_4101_850_a-1.ipynb": solved()}).changes == {"ann": "replaced"}


def test_all_that_moodle_numbered_with_another_lessons_notebook_is_left_out(course, other):
    enrol(course, WORKSHEET)
    enrol(course, WORKSHEET.replace("Participant 7", "Participant 9"))
    elsewhere = MOODLE.replace("71", "91")
    files = {f"{MOODLE}/a.ipynb": solved(), f"{MOODLE}/a.csv": "", f"{MOODLE}/b.ipynb": other}
    take_in(course, files | {f"{elsewhere}/c.ipynb": other, f"{elsewhere}/c.csv": ""})
    assert set(submitted(course)) == {"ann/a.ipynb", "ann/a.csv"}
    assert read_records(course, Records).origins[NAME]["ann"].person == "71"


@pytest.mark.parametrize("kind", ["pdf", "untouched", "other lesson"])
def test_an_upload_without_answers_leaves_earlier_answers_in_place(course, other, kind):
    enrol(course, CANVAS)
    take_in(course, {"x_4101_801_a.ipynb": solved()})
    name, content = {
        "pdf": ("a.pdf", "%PDF"),
        "untouched": ("a-1.ipynb", notebook_with()),
        "other lesson": ("b.ipynb", other),
    }[kind]
    done = take_in(course, {f"x_LATE_4101_900_{name}": content, "x_4102_901_a.ipynb": solved()})
    assert "NOT REPLACED (1)" in said(done)
    assert json.loads(submitted(course)["ann/a.ipynb"]) == solved()
    assert (done.late, read_records(course, Records).origins[NAME]["ann"].file_id) == ([], 801)


def test_a_damaged_resubmission_does_replace_so_that_grading_asks_about_it(course):
    enrol(course, CANVAS)
    take_in(course, {"x_4101_801_a.ipynb": solved()})
    assert take_in(course, {"x_4101_900_a.ipynb": '{"cells": ['}).changes == {"ann": "replaced"}


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_fix_in_submitted_outlasts_the_same_download_but_not_new_work(course, prefix):
    enrol(course, CANVAS if prefix[0] == "x" else PLAIN)
    take_in(course, {f"{prefix}a.ipynb": "damaged"})
    (folder_of(course) / "a.ipynb").write_text("fixed")
    assert "the change stays (1)" in said(take_in(course, {f"{prefix}a.ipynb": "damaged"}))
    assert submitted(course) == {"ann/a.ipynb": "fixed"}

    done = take_in(course, {f"{prefix.replace('801', '900')}a.ipynb": "new"})
    assert (submitted(course), done.replaced_edits) == ({"ann/a.ipynb": "new"}, ["ann"])
    assert [path.read_text() for path in course.private.rglob("a.ipynb")] == ["fixed"]


def test_a_fix_that_was_imported_outlasts_the_lmss_download(course):
    enrol(course, CANVAS)
    download = {"x_4101_801_a.ipynb": "damaged"}
    for files in (download, {"ann/a.ipynb": "sent by mail"}, download):
        take_in(course, files)
    assert submitted(course) == {"ann/a.ipynb": "sent by mail"}


def test_looking_at_work_in_jupyter_does_not_change_it(course):
    enrol(course, PLAIN)
    take_in(course, {"ann/a.ipynb": "work"})
    for name in (".ipynb_checkpoints/a-checkpoint.ipynb", "__pycache__/helpers.pyc"):
        (folder_of(course) / name).parent.mkdir()
        (folder_of(course) / name).touch()
    assert take_in(course, {"ann/a.ipynb": "work"}).changes == {"ann": "same"}


@pytest.mark.parametrize("prefix", PREFIXES[1:])
def test_an_older_download_replaces_nothing_until_the_newer_work_is_moved_out(course, prefix):
    def download(content, day):
        return {zipfile.ZipInfo(f"{prefix}a.ipynb", (2026, 3, day, 9, 0, 0)): content}

    enrol(course, PLAIN)
    versions = [("first", 1), ("third", 3), ("second", 2), ("first", 4)]
    changes = [take_in(course, download(*each)).changes["ann"] for each in versions]
    assert changes == ["new", "replaced", "older", "older"]
    assert submitted(course) == {"ann/a.ipynb": "third"}
    shutil.rmtree(folder_of(course))
    take_in(course, download("second", 2))
    assert submitted(course) == {"ann/a.ipynb": "second"}


def test_uploads_are_ordered_by_the_last_file_though_feedback_goes_to_the_notebook(course):
    enrol(course, CANVAS)
    first = {"x_4101_807_a.ipynb": "work", "x_4101_808_a.pdf": "first"}
    take_in(course, {"x_4101_807_a.ipynb": "work", "x_4101_900_a-1.pdf": "second"})
    assert take_in(course, first).changes == {"ann": "older"}


def test_work_that_an_earlier_release_imported_keeps_its_fix_and_gets_its_lost_files(course):
    enrol(course, CANVAS)
    download = {"x_4101_801_data-1.csv": "1", "x_4101_802_data-2.csv": "2"}
    take_in(course, {"x_4101_802_data-2.csv": "2"}, "id,submitted\nann,2026-03-01 09:00Z")
    as_an_earlier_release_left_it(course)
    take_in(course, download)
    assert set(submitted(course)) == {"ann/data-1.csv", "ann/data-2.csv", "ann/timestamp.txt"}

    as_an_earlier_release_left_it(course)
    (folder_of(course) / "data-1.csv").write_text("fixed")
    assert take_in(course, download).changes == {"ann": "edited"}


def test_the_history_says_when_work_was_replaced_and_where_the_earlier_is(course):
    enrol(course, CANVAS)
    for name in ("x_4101_801_a", "x_4101_801_a", "x_LATE_4101_900_b", "x_4101_900_b"):
        take_in(course, {f"{name}.ipynb": name[-1]})
    replaced, unmarked = read_history(course, "ann")
    assert (replaced.assignment, unmarked.text) == (
        NAME,
        "Canvas no longer marks this work as late.",
    )
    assert "from download.zip" in replaced.text
    assert (course.root / replaced.text.split()[-1].rstrip(".") / "a.ipynb").read_text() == "a"

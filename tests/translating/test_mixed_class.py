"""`statelab translate`, and a class that hands in both languages."""

import json
import shutil

import nbformat
import pytest
from nbgrader.utils import compute_checksum
from typer.testing import CliRunner

from statelab import cli
from statelab.locale import catalogue
from statelab.study import folder as study_folder
from statelab_grader.course.folder import open_course
from statelab_grader.grading.results import read_results
from statelab_grader.lessons import building, release_notebook
from statelab_grader.workflows.init import init_course
from support.courses import cell_of, grade_course, hand_in, insert, scores
from support.lessons.bilingual import KOREAN, bilingual_sample

NAME = "01_sample.ipynb"


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    root = tmp_path_factory.mktemp("package")
    lesson = bilingual_sample(root / "solutions")
    notebooks = root / "notebooks"
    building.write_changed(building.lesson_notebooks(lesson, notebooks))
    building.write_changed(building.index_files([lesson], notebooks))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study_folder, "_PACKAGE", root)
        yield lesson


def fetched(lesson, language="en", **answers):
    notebook = nbformat.read(study_folder.bundled_notebooks(language) / NAME, 4)
    for name, source in answers.items():
        cell_of(notebook, f"{name}-answer").source = source
    return notebook


def translate(path, language):
    return CliRunner().invoke(cli.application(), ["translate", str(path), "--lang", language])


def turned(notebook, folder, language):
    path = folder / NAME
    path.write_text(json.dumps(notebook), encoding="utf-8")
    result = translate(path, language)
    assert result.exit_code == 0, result.output
    return json.loads(path.read_bytes(), object_hook=nbformat.NotebookNode)


def test_an_untouched_notebook_becomes_the_other_edition(lesson, tmp_path):
    assert turned(fetched(lesson), tmp_path, "ko") == fetched(lesson, "ko")


def test_answers_own_cells_and_edited_examples_stay_there_and_back(lesson, tmp_path):
    work = insert(fetched(lesson, double="# mine\nx = 1", explain="My view."), "counter", "y = 2")
    cell_of(work, "counter").source += "\nprint('played with')"
    work.cells[5].update(outputs=[], execution_count=None)
    korean = turned(work, tmp_path, "ko")
    for name in ("double-answer", "explain-answer", "counter"):
        assert cell_of(korean, name).source == cell_of(work, name).source
    assert korean.cells[5].source == "y = 2"
    assert KOREAN in cell_of(korean, "double-prompt").source
    assert turned(korean, tmp_path, "en") == work


def test_each_old_file_is_kept(lesson, tmp_path):
    original = shutil.copy(
        study_folder.bundled_notebooks("en") / NAME, tmp_path / NAME
    ).read_bytes()
    for language in ("ko", "ko", "en"):
        assert translate(tmp_path / NAME, language).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [NAME, f"{NAME}.bak", f"{NAME}.bak2"]
    assert (tmp_path / f"{NAME}.bak").read_bytes() == original


def test_an_instructors_points_checks_and_wording_stay(lesson, tmp_path):
    edits = (
        ("points=1\n# Two", "points=3\n# Two"),
        ('{"count": 2}), {"count": 4}', '{"count": 3}), {"count": 6}'),
        ("but loses them.", "but loses them. Use no lambda."),
    )
    theirs = release_notebook(bilingual_sample(tmp_path / "theirs", *edits))
    (tmp_path / NAME).write_text(json.dumps(theirs), encoding="utf-8")
    assert "keep_history-prompt" in translate(tmp_path / NAME, "ko").output
    korean = nbformat.read(tmp_path / NAME, 4)
    assert cell_of(korean, "double-check") == cell_of(theirs, "double-check")
    assert f"{KOREAN}\n\n*구현 · 3점*\n\n" in cell_of(korean, "double-prompt").source
    assert cell_of(korean, "keep_history-prompt").source.endswith("Use no lambda.")
    setup = cell_of(korean, "setup").source
    assert f'{KOREAN}", "kind": "build", "points": 3' in setup and 'language="ko"' in setup
    sealed = [cell for cell in korean.cells if "checksum" in cell.metadata.nbgrader]
    assert sealed and all(c.metadata.nbgrader.checksum == compute_checksum(c) for c in sealed)


def test_a_notebook_that_lost_its_ids_and_metadata_is_translated(lesson, tmp_path):
    work = fetched(lesson) | {"metadata": {}}
    work["cells"] = [
        {**cell, "id": f"c{n}", "metadata": {}} for n, cell in enumerate(work["cells"])
    ]
    sources = [cell.source for cell in turned(work, tmp_path, "ko").cells]
    assert sources == [cell.source for cell in fetched(lesson, "ko").cells]


def test_a_folder_is_translated_with_its_index_but_not_its_scratch_notebooks(lesson, tmp_path):
    study_folder.copy_missing(study_folder.bundled_notebooks("en"), tmp_path)
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "scratch.ipynb")
    assert translate(tmp_path, "ko").exit_code == 0
    assert KOREAN in nbformat.read(tmp_path / "index.ipynb", 4).cells[0].source
    assert sorted(path.stem for path in tmp_path.glob("*.bak")) == [NAME, "index.ipynb"]


def test_a_lesson_without_a_translation_is_refused_and_left_alone(lesson, tmp_path):
    text = json.dumps(fetched(lesson, "ko")).replace("01_sample", "midterm")
    (tmp_path / NAME).write_text(text, encoding="utf-8")
    result = translate(tmp_path / NAME, "en")
    assert result.exit_code == 1 and "no translation of the lesson `midterm`" in result.output
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [text]


@pytest.mark.parametrize(("taught", "other"), [("en", "ko"), ("ko", "en")])
def test_either_language_is_graded_alike_with_feedback_in_its_own(
    lesson, sandbox, tmp_path, taught, other
):
    list(init_course(tmp_path / "course", lesson.path, language=taught))
    course = open_course(tmp_path / "course")
    work = nbformat.read(course.path("release", lesson.name) / NAME, 4)
    cell_of(work, "basket-answer").source = lesson.exercises[3].wrong[0].source
    hand_in(course, taught, work)
    folder = hand_in(course, other, work).folder
    assert translate(folder, other).exit_code == 0  # the backup is handed in with it

    grade_course(course, sandbox)
    graded = {each.student: read_results(each.autograded) for each in course.submissions()}
    for language, results in graded.items():
        assert scores(results) == {"double": 0, "keep_history": 0, "basket": 2, "basket-last": 0}
        statuses = [check.status for check in results.checks]
        assert statuses == ["untried", "untried", "untried", "right", "wrong"]
        assert [each.is_blank for each in results.exercises] == [True, True, True, False, True]
        assert (results.language, results.repairs, results.flags) == (language, (), ())
        titles = [results.title, *(each.title for each in (*results.exercises, *results.checks))]
        assert {KOREAN in title for title in titles} == {language == "ko"}
        page = course.submission(lesson.name, language).feedback.read_text(encoding="utf-8")
        for spoken in graded:
            reason = catalogue.entries(spoken)["findings.overwritten.advice"]
            assert (reason in page) == (spoken == language)
    assert graded.keys() == {"en", "ko"}

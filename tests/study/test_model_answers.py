"""Who may see a model answer, and what they are shown."""

import json
import shutil
import zipfile

import pytest

from statelab.errors import StatelabError
from statelab.notebook_file import read_notebook
from statelab.study.course import course_progress
from statelab.tracking import answers
from statelab.tracking.log import PROGRESS_FOLDER
from statelab_grader.course.folder import open_course
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson
from statelab_grader.workflows.handout import write_handout
from statelab_grader.workflows.init import init_course
from support.courses import with_settings
from support.studying import FIRST, edited, exercises, new_course, sitting, statelab

NAME = f"{FIRST}.ipynb"
DISCOUNT = exercises()["discount"]
ASK = 'import statelab; statelab.model_answer("discount"{})'
SECRET = '{"total": state["total"] - 3}'


def was_shown(folder):
    return [each.id for each in course_progress(folder)[0].exercises if each.was_shown]


@pytest.mark.slow
def test_a_pass_opens_the_answers_and_the_run_in_which_the_two_part(tmp_path):
    with sitting(new_course(tmp_path) / NAME) as day:
        day.begin()
        assert "after all checks" in day.run("ask", ASK.format(""))
        day.answer("discount", DISCOUNT.right[0].source)
        assert "model_answer(" in day.cell("discount-check").outputs[0].data["text/html"]
        day.run("keep", "mine = discount")
        shown = day.run("ask")
        assert SECRET in shown and DISCOUNT.right[0].differs in shown
        assert "opens where they first differ" in shown
        still = day.cell("ask").outputs[-1].data["text/html"]
        assert "4 cups, 16 to pay" in still  # the check's first small order
        assert day.run("same", "mine is discount") == "True"
        assert "give_stamps, discount." in day.run("ask", ASK.format("").replace("discount", "x"))
    assert was_shown(tmp_path) == []


@pytest.mark.slow
def test_a_learner_who_is_stuck_can_ask_and_their_progress_notes_it_for_good(tmp_path):
    with sitting(new_course(tmp_path, "ko") / NAME) as day:
        day.begin()
        day.answer("discount", DISCOUNT.wrong[0].source)
        assert ASK.format(", stuck=True") in day.cell("discount-hints").source
        shown = day.run("ask", ASK.format(", stuck=True"))
        assert SECRET in shown and "다른 풀이 1" in shown and DISCOUNT.right[0].differs not in shown
        assert "✗ 아직 정답이 아님 (모범 답안 열람)" in day.run("progress")
        day.answer("discount", DISCOUNT.answer)
        day.save()
    assert "정답 (모범 답안 열람)" in statelab("progress", tmp_path).output


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class") / "course"
    list(init_course(folder, bundled_lessons() / f"{FIRST}.py"))
    return folder


def handed_out(pristine, tmp_path, *settings):
    """The handout, unpacked into the student's own course folder, where the grader is at hand."""
    course = with_settings(open_course(shutil.copytree(pristine, tmp_path / "class")), *settings)
    (course.path("source", FIRST) / PROGRESS_FOLDER).mkdir()
    (course.path("source", FIRST) / PROGRESS_FOLDER / f"{FIRST}.jsonl").touch()
    names, _ = write_handout(course, FIRST, tmp_path / "handout.zip")
    folder = new_course(tmp_path / "mine")
    with zipfile.ZipFile(tmp_path / "handout.zip") as archive:
        for name in names:
            (folder / name.partition("/")[2]).write_bytes(archive.read(name))
    return folder, [name.partition("/")[2] for name in names]


@pytest.mark.slow
def test_in_a_class_there_is_no_answer_even_where_the_grader_is_installed(pristine, tmp_path):
    folder, names = handed_out(pristine, tmp_path)
    assert names == [NAME]
    with sitting(folder / NAME) as day:
        day.begin()
        assert "Right" in day.answer("discount", DISCOUNT.right[0].source)
        assert "model" not in day.cell("discount-check").outputs[0].data["text/html"]
        shown = day.run("ask", ASK.format(", stuck=True"))
    assert "your instructor decides" in shown and SECRET not in shown
    assert was_shown(folder) == []


@pytest.mark.slow
def test_an_instructor_can_allow_them_for_one_assignment(pristine, tmp_path):
    folder, names = handed_out(pristine, tmp_path, 'c.Term.model_answers = ["00"]')
    file = folder / f"{FIRST}.answers.json"
    assert names == [file.name, NAME]
    assert '"cups": 8' in DISCOUNT.checks[0].hidden and '\\"cups\\": 8' not in file.read_text()
    (folder / "index.ipynb").unlink()
    with sitting(folder / NAME) as day:
        day.begin()
        day.answer("discount", DISCOUNT.answer)
        shown = day.run("ask", ASK.format(""))
        assert SECRET in shown and "On every input" in shown
        for damaged in ("{", "[]", json.dumps(json.loads(file.read_bytes()) | {"format": 2})):
            file.write_text(damaged)
            assert "Ask your instructor for it again" in day.run("ask")


@pytest.mark.parametrize(("value", "cause"), [('"00"', "must be a list"), ('["99"]', "99")])
def test_a_wrong_setting_is_refused(pristine, tmp_path, value, cause):
    with pytest.raises(StatelabError, match=cause):
        handed_out(pristine, tmp_path, f"c.Term.model_answers = {value}")


def test_they_stay_shut_where_a_class_cannot_be_ruled_out_or_no_grader_is(tmp_path, monkeypatch):
    def refusal(path):
        with pytest.raises(StatelabError) as raised:
            answers.answers_source(path, read_notebook(path), FIRST)
        return str(raised.value)

    path = new_course(tmp_path / "mine") / NAME
    assert "your own course folder" in refusal(shutil.copy(path, tmp_path / NAME))
    monkeypatch.setattr(answers, "_provider", lambda: None)
    assert "statelab-grader, which is not installed" in refusal(path)
    with edited(path) as (_, notebook):
        notebook.metadata = {}
    assert "your own course folder" in refusal(path)


def test_every_other_right_answer_of_the_course_says_how_it_differs():
    lessons = map(read_lesson, lesson_files(bundled_lessons()))
    ways = [way for each in lessons for exercise in each.exercises for way in exercise.right]
    assert ways and all(way.differs for way in ways)

import re
import sys
from collections import Counter
from random import Random

import nbformat
import pytest
from playwright.sync_api import expect

from statelab.errors import StatelabError
from statelab.lab.course_view import course_view
from statelab.problems.design import draw_design
from statelab.problems.topics import shapes_of
from statelab.study import practice_log
from statelab.study.course import course_progress
from statelab.study.practice import course_folder, new_problem
from statelab.study.practice_plan import DAY, choose, mastery_of, reached_shapes
from statelab.tracking.basis import Basis
from statelab.tracking.log import Verdict, append_event, log_path
from support.axe import violations
from support.browser import Notebook
from support.keyboard import BACK, press_on
from support.starting import started
from support.studying import edited, exercises, new_course, sitting
from support.windows import ChromiumWindow

LESSONS = {"reducers": "03_reducers", "messages": "05_messages_state"}


def work_through(folder, *lessons):
    for lesson in lessons:
        with edited(folder / f"{lesson}.ipynb") as (cells, _):
            for name, exercise in exercises(lesson).items():
                cells[f"{name}-answer"].source = exercise.answer


def verdict(folder, lesson, status, time, *findings, check="problem"):
    append_event(
        log_path(folder, lesson), Verdict(check, status, Basis("", ""), time, True, findings)
    )


def practised(folder, topic, day, *statuses, kind="repair", finding=""):
    name = f"p{len(practice_log.read_problems(folder))}"
    practice_log.log_problem(folder, practice_log.LoggedProblem(name, topic, "", kind, finding))
    for status in statuses:
        verdict(folder / "practice", name, status, day * DAY)


def choices(folder, day=0):
    lessons = course_progress(folder)
    shapes = reached_shapes(lessons)
    return [choose(folder, lessons, shapes, day * DAY, Random(seed)) for seed in range(100)]


@pytest.fixture
def folder(tmp_path):
    return new_course(tmp_path / "mine")


def test_before_lesson_03_it_says_how_to_go_on_and_a_named_topic_works(folder):
    with pytest.raises(StatelabError, match="starts in lesson 03"):
        new_problem(folder)
    with pytest.raises(StatelabError, match=r"no problems on 'loops'.*reducers \(03, 04\)"):
        new_problem(folder, "loops")
    assert not (folder / "practice").exists() and course_view(folder, {})["topics"] == []
    assert [new_problem(folder, 9)[0].name for _ in range(2)] == [
        f"problem_00{number}_parallel.ipynb" for number in (1, 2)
    ]


def test_it_chooses_only_what_the_learner_has_reached(folder):
    work_through(folder, "03_reducers")
    chosen = choices(folder)
    assert {each.shape.taught_by[0] for each in chosen} == {"03_reducers"}
    assert {each.kind for each in chosen} == {"predict", "repair", "build"}


def test_it_favours_a_mistake_that_the_learner_made_until_they_have_repaired_one(folder):
    work_through(folder, *LESSONS.values())
    shape = next(each for each in shapes_of("messages") if each.taught_by[0] == LESSONS["messages"])
    code = next(each.finding for each in draw_design(shape, "0").mistakes if each.finding)
    assert not any(each.finding for each in choices(folder))
    verdict(folder, LESSONS["messages"], "wrong", 0, code, check="any")
    assert 45 <= Counter(each.finding for each in choices(folder))[code] <= 75
    practised(folder, "parallel", 0, "right", finding=code)
    assert not any(each.finding for each in choices(folder))


def test_a_topic_comes_back_at_growing_intervals_and_is_mastered_over_days(folder):
    work_through(folder, *LESSONS.values())
    for _ in range(5):  # in one afternoon
        practised(folder, "reducers", 0, "right")
    assert {each.shape.topic for each in choices(folder, 0.5)} == {"messages"}
    assert {each.shape.topic for each in choices(folder, 1)} == {"messages", "reducers"}
    seen = []
    for day in (1, 4, 11):
        practised(folder, "reducers", day, "wrong", "right")
        mastery = mastery_of(practice_log.read_results(folder))["reducers"]
        seen.append((round(mastery.due / DAY) - day, mastery.is_mastered))
    assert seen == [(3, False), (7, True), (14, True)]
    assert course_view(folder, {})["topics"][0]["label"].startswith("Mastered")
    practised(folder, "reducers", 12, "wrong", "right", kind="predict")  # it had shown the answer
    assert [each["label"] for each in course_view(folder, {})["topics"]] == [
        "Due now",
        "Not practised yet",
    ]


def test_a_damaged_list_costs_only_its_own_line(folder):
    practised(folder, "reducers", 0, "right")
    with practice_log.list_path(folder).open("ab") as file:
        file.write(b'\n{"format": 1, "na\xff')
    practised(folder, "messages", 0, "right")
    assert len(practice_log.read_results(folder)) == 2


def test_in_a_class_it_finds_the_lessons_in_their_own_folders(folder, tmp_path):
    work_through(folder, "03_reducers")
    (own := tmp_path / "03_reducers").mkdir()
    (folder / "03_reducers.ipynb").rename(own / "03_reducers.ipynb")
    path, _ = new_problem(course_folder(own))
    assert path.parent == tmp_path / "practice" and course_folder(path.parent) == tmp_path


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_kernel_makes_a_problem_whose_check_explains_and_gives_no_points(tmp_path, language):
    folder = new_course(tmp_path / "mine", language)
    if language == "en":
        with sitting(folder / "00_start_here.ipynb") as lesson:
            assert "practice/problem_001" in lesson.run(
                "ask", "from statelab import practice\npractice(3)"
            )
    seeds = (new_problem(folder, "reducers", Random(seed))[0] for seed in range(20))
    path = next(each for each in seeds if practice_log.read_problems(folder)[-1].kind == "repair")
    before = course_view(folder, {})["summary"]
    with sitting(path) as problem:
        assert bool(re.search("[가-힣]", problem.cell("problem-prompt").source)) == (
            language == "ko"
        )
        problem.run("setup")
        answer = re.search(r"```python\n(.*)\n```", problem.cell("problem-hints").source, re.S)[1]
        assert "✗" in problem.answer(
            "problem", f"{problem.cell('problem-answer').source}\nmine = 1"
        )
        assert "✓" in problem.answer("problem", answer)
        assert "Error" not in problem.run("timeline")
    assert [each.went_well for each in practice_log.read_results(folder)] == [True]
    assert course_view(folder, {})["summary"] == before


@pytest.mark.slow
def test_the_panel_opens_a_problem_and_shows_how_the_topic_stands(page, folder, tmp_path):
    work_through(folder, "03_reducers")
    with started([sys.executable, "-m", "statelab"], tmp_path, folder) as lab:
        page.goto(f"{lab.url}?token={lab.token}")
        panel = page.locator("#statelab-panel")
        panel.get_by_text("Topics mastered: 0 of 1").click()
        expect(panel).to_contain_text("Reducers Not practised yet")
        assert violations(page, "#statelab-panel") == []
        press_on(ChromiumWindow(page), ".statelab-practice > button", "Enter", BACK)
        expect(page.get_by_role("heading", name="Practice · Reducers")).to_be_visible()
        expect(panel.get_by_role("button", name="Practice", exact=True)).to_be_enabled()
        (path,) = (folder / "practice").glob("*.ipynb")
        notebook, cells = (
            Notebook(page, path),
            {c.id: c.source for c in nbformat.read(path, 4).cells},
        )
        if "given" in cells:
            notebook.run("given")
            script = cells["timeline"].replace("timeline(run)", "guess = run.state")
            notebook.write("problem-answer", script)
        else:
            notebook.write(
                "problem-answer",
                re.search(r"```python\n(.*)\n```", cells["problem-hints"], re.S)[1],
            )
        notebook.run("problem-answer")
        notebook.run("problem-check")
        expect(panel).to_contain_text("Reducers Due again in 1 d")
        expect(panel).to_contain_text("03 · Reducers")

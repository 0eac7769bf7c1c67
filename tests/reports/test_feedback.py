"""The page that a student gets back."""

import html
import json
import re

import pytest

from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.locale import catalogue
from statelab_grader.reports.feedback import feedback_page
from support.courses import EXERCISES, NAME, RIGHT, cell_of, grade_course, hand_in, solved

SCRIPT = "</script><img src=x onerror='window.hacked=1'>"
WRONG = {name: exercise.wrong[0].source for name, exercise in EXERCISES.items() if exercise.wrong}


def page_for(course, grade, work):
    results = grade(work).results
    marks = Marks(results.auto_scores(), (), {}, {})
    return html.unescape(feedback_page(course.submission(NAME, "ann"), results, marks))


def test_it_shows_scores_repairs_and_each_miss_but_no_hidden_line_or_answer(pristine_course, grade):
    notebook = solved(**WRONG, explain="My own words.")
    notebook["cells"].remove(cell_of(notebook, "double-check"))
    text = page_for(pristine_course, grade, notebook)

    assert "2 of 8 points so far" in text
    assert "were put back: <code>double-check</code>" in text
    assert "['outline', 'draft', 'review']" in text
    assert text.count("The run, at the step that went wrong") == 3
    secrets = [check.hidden for exercise in EXERCISES.values() for check in exercise.checks]
    secrets += ['state["count"] * 2', "Annotated[list[str], operator.add]", RIGHT["explain"]]
    assert [line for secret in secrets for line in secret.splitlines() if line in text] == []


def test_an_error_in_a_hidden_check_quotes_only_the_students_line(pristine_course, grade):
    answer = RIGHT["double"].replace('state["count"] * 2', '{2: 4}[state["count"]]')
    text = page_for(pristine_course, grade, solved(double=answer))
    assert "KeyError" in text
    assert "expect(" not in text
    assert 'return {"count": {2: 4}[state["count"]]}' in text


def test_an_answer_cell_that_raised_is_explained(pristine_course, grade):
    text = page_for(pristine_course, grade, solved(double="def double(state:"))
    assert "Your answer cell raised <code>SyntaxError</code>" in text


def test_a_written_answer_that_waits_is_not_shown_as_zero(pristine_course, grade):
    text = page_for(pristine_course, grade, solved())
    assert "6 of 8 points so far" in text
    assert "– of 2" in text
    assert "0 of 2" not in text


def test_it_speaks_the_language_of_the_submission(pristine_course, grade, monkeypatch):
    english = catalogue.entries("en")
    other = {"feedback.total_so_far": "{points}점 중 {score}점"}
    monkeypatch.setattr(catalogue, "entries", lambda name: other if name == "zz" else english)
    notebook = solved()
    setup = cell_of(notebook, "setup")
    setup["source"] = setup["source"].replace('language="en"', 'language="zz"')
    text = page_for(pristine_course, grade, notebook)
    assert re.search(r'<html lang="zz">.*8점 중 6점', text, re.DOTALL)


def test_in_a_browser_it_needs_nothing_steps_through_the_run_and_runs_no_markup(
    course, sandbox, page
):
    answer = RIGHT["double"].replace('state["count"] * 2', repr(SCRIPT))
    work = {f"<b>{SCRIPT[9:]}.ipynb": solved(double=answer, explain=SCRIPT)}
    submission = hand_in(course, "ann", work)
    grade_course(course, sandbox)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(submission.feedback.as_uri())

    slider = page.get_by_role("slider", name="Step")
    assert slider.input_value() == "1"
    page.get_by_role("button", name="Previous step").click()
    assert slider.input_value() == "0"
    assert SCRIPT in page.locator(".fb-differences").inner_text()
    assert (page.locator("img").count(), page.evaluate("window.hacked")) == (0, None)
    assert (requests, errors) == ([submission.feedback.as_uri()], [])


def feedback_by_check(course, sandbox, hidden_line, work):
    """The page, when the hidden part of `double` is this line."""
    path = course.path("source", NAME) / f"{NAME}.ipynb"
    source = json.loads(path.read_text())
    check = cell_of(source, "double-check")
    check["source"] = re.sub(r"expect.*1234.*", hidden_line, "".join(check["source"]))
    path.write_text(json.dumps(source))
    submission = hand_in(course, "ann", work)
    grade_course(course, sandbox)
    return submission.feedback


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("assert 1234 < 0, 'Counts stay small'", "in the check failed: Counts stay small"),
        ("assert 1234 < 0", "does not meet a condition"),
    ],
)
def test_a_plain_assert_in_a_hidden_check_shows_only_its_message(course, sandbox, line, said):
    text = feedback_by_check(course, sandbox, line, solved()).read_text(encoding="utf-8")
    assert said in text
    assert ("could not finish" in text, "1234" in text.partition("<!--")[0]) == (False, False)


def test_on_a_phone_the_points_are_in_view_and_so_is_a_second_space(course, sandbox, page):
    line = "expect_value('a_long_label_' * 6, 'A  B', 'A B')"
    work = solved(keep_history=WRONG["keep_history"])
    setup, prompt = cell_of(work, "setup"), cell_of(work, "explain-prompt")
    setup["source"] = setup["source"].replace('language="en"', 'language="ko"')
    prompt["source"] = "### `a_function_with_a_long_name_and_no_spaces`를 설명하기"
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(feedback_by_check(course, sandbox, line, work).as_uri())

    assert page.evaluate("document.documentElement.scrollWidth") == 320
    boxes = [cell.bounding_box() for cell in page.locator(".fb-scores tr > :last-child").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 320
    shown = [page.locator(name).first.inner_text() for name in (".fb-expected", ".fb-actual")]
    assert shown == ["'A B'", "'A  B'"]

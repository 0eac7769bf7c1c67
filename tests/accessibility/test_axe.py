"""axe-core on the pages that statelab writes. `test_keyboard` runs it inside JupyterLab."""

import json
import zipfile

import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from statelab.locale import use_language
from statelab.rendering import render
from statelab.viewer.page import assets
from statelab_grader.workflows.report import write_report
from support.axe import violations
from support.courses import EXERCISES, NAME, cell_of, grade_course, hand_in, solved
from support.downloads import enrol, grade_by_hand
from support.studying import statelab
from viewer import examples
from viewer.embedding import embedded

LANGUAGES = ("en", "ko")
WRONG = {name: exercise.wrong[0].source for name, exercise in EXERCISES.items() if exercise.wrong}
PROSE = (  # two students hand in these words, so the report lists them as too alike
    "My basket is like a till at the market: each purchase goes on top of the running sum, so "
    "that key must merge, while nobody cares what was bought before the thing in your hand now, "
    "and so the other one may simply be replaced whenever somebody buys anything at all."
)


def draw_timelines(page):
    """Each is drawn only when the reader comes near it."""
    page.wait_for_function(
        """() => {
            const still = document.querySelector(".statelab-still");
            still?.scrollIntoView();
            return still === null;
        }"""
    )


def show_views(page, language):
    """One page with a timeline for each kind of view, and all that they can open."""
    with use_language(language):
        timelines = [
            embedded(examples.conversation(), step=3),
            embedded(examples.collision()),
            embedded(examples.mistake_in_subgraph()),
            embedded(examples.two_nodes(), examples.two_nodes(examples.PlainNotes)),
            embedded(*examples.paused_and_resumed(), step=2),
            embedded(examples.holding("a line\n" * 100), step=1),
        ]
        parts = {"title": "Views", "assets": assets(), "timeline": Markup("").join(timelines)}
        page.set_content(render("page.html", language=language, **parts))
    draw_timelines(page)
    views = page.locator(".statelab-timeline")
    expect(views).to_have_count(len(timelines))
    for opener in (".sl-heading > .sl-link", ".sl-why-toggle"):
        views.nth(1).locator(f"[data-key=status] {opener}").first.click()
    views.last.locator(".sl-after .sl-link").click()
    return ".sl-removed", ".sl-error", ".sl-inner", ".sl-compared", ".sl-history", ".sl-why"


def open_unfolded(page, file):
    """With every part open and every timeline drawn, as axe passes over what is hidden."""
    page.goto(file.as_uri())
    page.locator("details").evaluate_all("all => all.forEach((each) => (each.open = true))")
    draw_timelines(page)


def run(course, *arguments):
    done = statelab(*arguments, "--course", course.root)
    assert done.exit_code == 0, done.exception


def flawed_lesson(language):
    work = solved(**WRONG, explain=PROSE)
    setup = cell_of(work, "setup")
    setup["source"] = setup["source"].replace('language="en"', f'language="{language}"')
    work["cells"].remove(cell_of(work, "double-check"))
    return work


def sit_exam(course, language):
    """The student who is named after the language has one answer right, and one that raises."""
    name, papers = f"exam_{language}", course.root / f"{language}.zip"
    run(course, "exam", name, "--topics", "03,09", "--problems", 2, "--lang", language)
    run(course, "handout", name, "--answers", "-o", papers)
    with zipfile.ZipFile(papers) as archive:
        paper = json.loads(archive.read(f"{language}/{name}.ipynb"))
    cell_of(paper, "problem2-answer")["source"] = "raise ValueError"
    hand_in(course, language, {f"{name}.ipynb": paper}, name)


@pytest.mark.parametrize(("language", "scheme"), [("en", "light"), ("ko", "dark")])
def test_the_timelines_views_pass(page, language, scheme):
    page.emulate_media(color_scheme=scheme)
    for view in show_views(page, language):
        expect(page.locator(view).first).to_be_visible()
    assert violations(page) == []


def test_the_check_fails_on_faint_text_and_on_a_button_without_a_name(page):
    page.set_content(examples.two_nodes().to_html())
    page.get_by_role("button", name="Play").evaluate("node => (node.title = node.ariaLabel = '')")
    page.add_style_tag(content=".sl-timeline { --sl-quiet: color-mix(in srgb, #000 40%, #0000) }")
    assert {rule for rule, _, _ in violations(page)} == {"button-name", "color-contrast"}


def test_feedback_on_a_lesson_and_on_an_exam_and_the_class_report_pass(page, course, sandbox):
    enrol(course, "id,name\nen,Ann\nko,김가나\ndamaged,\n")
    for language in LANGUAGES:
        hand_in(course, language, flawed_lesson(language))
        sit_exam(course, language)
    hand_in(course, "damaged", b"{")
    grade_course(course, sandbox)
    grade_by_hand(course, "ko", 1)

    def check(file, language, *parts):
        open_unfolded(page, file)
        expect(page.locator("html")).to_have_attribute("lang", language)
        for part in parts:
            expect(page.locator(part).first).to_be_visible()
        assert violations(page) == []

    for language in LANGUAGES:
        lesson, exam = (course.submission(name, language) for name in (NAME, f"exam_{language}"))
        check(lesson.feedback, language, ".fb-differences", ".fb-note", ".statelab-timeline")
        check(exam.feedback, language, ".fb-right", ".fb-headline")
    check(course.submission(NAME, "damaged").feedback, "en", ".fb-note")
    check(write_report(course), "en", ".rp-histogram", ".rp-behind", ".rp-answers", ".rp-cases")
    page.set_viewport_size({"width": 320, "height": 700})  # where its tables scroll
    assert violations(page, "#totals", "#behind") == []


def test_the_report_on_a_class_that_made_no_mistake_passes(page, course, sandbox):
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    page.goto(write_report(course).as_uri())
    expect(page.locator("#reteach li")).to_have_count(0)
    assert violations(page, "#reteach") == []

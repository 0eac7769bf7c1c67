"""A learner's first lesson, in real JupyterLab in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

LESSON = Path(__file__).parents[1] / "notebooks" / "en" / "00_start_here.ipynb"
ANSWER = """
def give_stamps(state):
    return {"stamps": %s}

stamp_cafe = make_cafe(price, give_stamps)
"""


def test_a_learner_fails_a_check_mends_the_answer_and_steps_the_timeline(jupyterlab, page):
    shutil.copy(LESSON, jupyterlab.folder)
    lesson = jupyterlab.open(page, LESSON.name)
    for cell in ("setup", "cafe", "give_stamps-answer"):
        lesson.run(cell)
    expect(lesson.run("give_stamps-check")).to_contain_text("Not tried yet")

    lesson.write("give_stamps-answer", ANSWER % "2")
    lesson.run("give_stamps-answer")
    card = lesson.run("give_stamps-check").locator(".statelab-wrong")
    expect(card).to_contain_text("Requirement not met: ")
    expect(card).to_contain_text("Step 2: give_stamps wrote 2.")

    lesson.run("give_stamps-hints")  # which scrolls it into view
    hints = lesson.cell("give_stamps-hints").locator("summary")
    expect(hints.nth(1)).to_be_hidden()
    hints.first.click()
    expect(hints.nth(1)).to_be_visible()

    lesson.write("give_stamps-answer", ANSWER % 'state["cups"] * 2')
    lesson.run("give_stamps-answer")
    expect(lesson.run("give_stamps-check").locator(".statelab-right")).to_be_visible()

    timeline = lesson.run("cafe-timeline").locator(".statelab-timeline")
    slider = timeline.get_by_role("slider", name="Step")
    expect(slider).to_have_value("0")
    expect(timeline).not_to_contain_text("to pay")
    for _ in range(2):
        timeline.get_by_role("button", name="Next step").click()
    expect(slider).to_have_value("2")
    expect(timeline).to_contain_text("3 cups, 12 to pay")

    expect(lesson.run("progress")).to_contain_text("1 of 2 exercises right")

    # JupyterLab tells the kernel which cell it runs, so the older try is known to be gone.
    renamed = (ANSWER % 'state["cups"] * 2').replace("stamp_cafe", "my_cafe")
    for edited, words in ((ANSWER % "(", "an older answer"), (renamed, "still holds stamp_cafe")):
        lesson.write("give_stamps-answer", edited)
        lesson.run("give_stamps-answer")
        expect(lesson.run("progress")).to_contain_text("0 of 2 exercises right")
        expect(lesson.run("give_stamps-check").locator(".statelab-wrong")).to_contain_text(words)

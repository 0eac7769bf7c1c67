"""The widget in real JupyterLab: live, and saved."""

import shutil
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SETUP = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from viewer import examples
import pytest
from statelab import timeline
"""
MARKUP = "<img src=x onerror='window.ran = true'>"

# The lowest contrast of any text in an element, against what is painted behind it.
LOWEST_CONTRAST = """root => {
    const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const luminance = (colours) => {
        for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
            (v) => v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const hasText = (node) => [...node.childNodes].some((c) => c.nodeType === 3 && c.data.trim());
    const texts = [...root.querySelectorAll(":not(title)")].filter(hasText);
    return Math.min(...texts.map((node) => {
        const behind = [];
        for (let at = node; at; at = at.parentElement) {
            behind.unshift(getComputedStyle(at).backgroundColor);
        }
        const ink = getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"];
        const pair = [luminance(["white", ...behind]), luminance(["white", ...behind, ink])];
        return Math.max(...pair) / Math.min(...pair);
    }));
}"""


def test_a_live_timeline_is_shown_once_and_steps_with_its_kernel(page, jupyterlab):
    name = jupyterlab.create(
        "live.ipynb",
        SETUP,
        "(view := timeline(examples.two_nodes()))",
        "print('at', view.step)",
        "view.step = 0",
        f"timeline(examples.holding({MARKUP!r}), step=1)\nprint('later')",
        "timeline(examples.conversation(), step=3)\ntimeline(examples.collision())",
        "view",
    )
    notebook = jupyterlab.open(page, name)
    notebook.run(0)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    view = notebook.run(1).locator(".statelab-timeline")
    expect(view).to_have_count(1)
    expect(notebook.cell(1).locator(".statelab-still")).to_be_hidden()
    view.get_by_role("button", name="Next step").click()
    page.keyboard.press("ArrowRight")
    expect(view).to_contain_text("['draft', 'review']")
    expect(notebook.run(2)).to_contain_text("at 2")
    notebook.run(3)
    expect(view).to_contain_text("Step 0 of 2")

    expect(notebook.run(4).locator(".statelab-timeline")).to_contain_text(MARKUP)
    expect(notebook.run(5).locator(".statelab-timeline")).to_have_count(2)
    expect(notebook.run(6).locator(".statelab-timeline")).to_have_count(1)
    assert page.locator(".jp-OutputArea img").count() == 0
    assert [url for url in requests if jupyterlab.url not in url] == []

    for theme in ("JupyterLab Light", "JupyterLab Dark"):
        notebook.command("apputils:change-theme", theme=theme)
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        for shown in notebook.cell(5).locator(".statelab-timeline").all():
            assert shown.evaluate(LOWEST_CONTRAST) >= 4.5


def test_a_saved_notebook_shows_the_run_without_its_kernel(page, jupyterlab):
    name = jupyterlab.create("saved.ipynb", SETUP + "timeline(examples.two_nodes())")
    notebook = jupyterlab.open(page, name)
    expect(notebook.run(0).locator(".statelab-timeline")).to_be_visible()
    saved = notebook.save()
    assert notebook.path.stat().st_size < 10_000
    for file in ("trusted.ipynb", "restarted.ipynb"):
        shutil.copy(notebook.path, jupyterlab.folder / file)
    saved.cells[0].source += "\n"  # no longer what the server signed
    nbformat.write(saved, jupyterlab.folder / "untrusted.ipynb")
    notebook.command("application:close-all")

    for file in ("untrusted.ipynb", "trusted.ipynb", "restarted.ipynb"):
        kernel = file == "restarted.ipynb"
        reopened = jupyterlab.open(page, file, kernel=kernel, reload=False)
        outputs = reopened.cell(0).locator(".jp-OutputArea")
        expect(outputs.locator(".statelab-still")).to_be_visible()
        assert outputs.locator("style").count() == (file != "untrusted.ipynb")
        if kernel:  # a new one, which knows nothing of the widget
            expect(outputs.get_by_text("model not found")).to_be_attached()
        assert "['draft', 'review']" in outputs.inner_text()
        assert "widget" not in outputs.inner_text()

"""The timeline and the course panel with the keyboard alone, in Chromium and in Firefox."""

import shutil

import pytest

from statelab.locale import say, use_language
from statelab.study.folder import bundled_notebooks
from statelab.viewer.page import assets
from support.axe import violations
from support.keyboard import BACK, focused_text, is_focused, press_on, tab_through, tab_to
from support.studying import FIRST
from support.windows import chromium_window, firefox_window
from viewer import examples
from viewer.embedding import embedded

TIMELINE, PANEL = ".statelab-timeline", "#statelab-panel"
# JupyterLab is slow to load, so each browser takes one language.
LANGUAGES = {"chromium": "en", "firefox": "ko"}


@pytest.fixture(
    scope="module", params=[chromium_window, firefox_window], ids=["chromium", "firefox"]
)
def window(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def enter(window, tmp_path):
    """Takes `timeline`'s arguments, draws it on a page, and tabs to it."""

    def draw(*runs, **options):
        file, timeline = tmp_path / "page.html", embedded(*runs, **options)
        html = f"<!doctype html><meta charset=utf-8>{assets()}{timeline}<a href=#>after</a>"
        file.write_text(html, encoding="utf-8")
        window.goto(file.as_uri())
        window.wait_for(TIMELINE)
        tab_to(window, TIMELINE)

    return draw


def named(label):
    return f'[aria-label="{label}"]'


def steps_after(window, *keys, timeline=TIMELINE):
    steps = []
    for key in keys:
        window.press(key)
        steps.append(int(window.evaluate("s => document.querySelector(s).dataset.step", timeline)))
    return steps


def test_the_keys_the_buttons_the_slider_the_steps_and_the_nodes_all_move_it(window, enter):
    enter(examples.two_nodes())
    assert steps_after(window, "ArrowRight", "End", "ArrowLeft", "Home") == [1, 2, 1, 0]
    tab_to(window, named("Next step"))
    assert steps_after(window, "Enter", "Space") == [1, 2]
    window.wait_for("[data-key=notes] .sl-after", "['draft', 'review']")
    tab_to(window, named("Play"))
    window.press("Enter")
    assert is_focused(window, named("Stop"))
    window.press("Space")
    assert is_focused(window, named("Play"))
    tab_to(window, ".sl-slider")
    assert steps_after(window, "End", "ArrowDown", "ArrowLeft", "ArrowUp") == [2, 1, 0, 1]
    tab_to(window, named("Step 1: draft"))
    assert steps_after(window, "ArrowLeft") == [0]
    assert is_focused(window, named("Step 0: input"))
    for node, key, step in (("draft", "Enter", 1), ("review", "Space", 2)):
        tab_to(window, named(f"Go to where {node} runs"))
        assert steps_after(window, key) == [step]
        assert is_focused(window, f".sl-lit[data-node={node}]")


def test_a_keys_history_and_why_keep_the_focus_when_the_step_changes(window, enter):
    enter(examples.two_nodes(), step=1)
    tab_to(window, named("History of status"))
    assert steps_after(window, "Enter", "ArrowLeft") == [1, 0]
    assert is_focused(window, named("History of status"))
    press_on(window, named("Why status has its value"), "Space")
    window.wait_for(".sl-why", "review writes 'reviewed'")
    for link, step in ((".sl-event:last-child button", 2), (".sl-why-step button", 1)):
        tab_to(window, link)
        assert steps_after(window, "Enter") == [step]
        assert is_focused(window, link) and focused_text(window) == f"Step {step}"
    tab_to(window, TIMELINE, BACK)
    assert tab_through(window, TIMELINE) == []


def test_a_finding_leads_into_a_subgraph_which_steps_by_itself(window, enter):
    enter(examples.mistake_in_subgraph(), step=0)
    finding, inner = "[data-code=unknown-key] button", ".sl-inner > .sl-timeline"
    press_on(window, finding, "Enter")
    assert is_focused(window, finding) and window.has(inner)
    press_on(window, ".sl-opener", "Space")
    assert not window.has(inner)
    window.press("Enter")
    tab_to(window, inner)
    assert steps_after(window, "ArrowRight", timeline=inner) == [1]
    assert window.has(f"{TIMELINE}[data-step='2']")
    assert tab_through(window, inner) == []


def test_what_a_button_unfolds_takes_the_focus(window, enter):
    enter(examples.holding("a line\n" * 100), step=1)
    press_on(window, ".sl-after button", "Enter")
    assert focused_text(window) == "show less"
    press_on(window, ".sl-whole", "ArrowDown", BACK)
    window.wait("() => document.activeElement.scrollTop > 0")

    enter(examples.fan_out(9), step=1)
    press_on(window, ".sl-writes button", "Enter")
    assert focused_text(window) == "work #7['job 6']"

    enter(examples.message_loop(6, "long " * 80), step=6)
    press_on(window, ".sl-conversation > button", "Space")
    assert is_focused(window, ".sl-message:first-child")
    press_on(window, ".sl-content button", "Enter")
    assert focused_text(window) == f"{'long ' * 80} 1"


@pytest.fixture
def lab(window, jupyterlab_server):
    yield jupyterlab_server.with_new_folder()
    window.goto("about:blank")
    jupyterlab_server.stop_kernels()


@pytest.mark.slow
def test_in_jupyterlab_a_learner_opens_a_lesson_steps_through_a_run_and_earns_a_tick(window, lab):
    language = LANGUAGES[window.name]
    shutil.copy(bundled_notebooks(language) / f"{FIRST}.ipynb", lab.folder)
    folder = lab.folder.name
    window.goto(f"{lab.url}lab/workspaces/{folder}/tree/{folder}?token={lab.token}")
    window.wait_for("[data-id=statelab-panel]")
    window.wait("() => !document.getElementById('jupyterlab-splash')")
    window.press("Alt+1")
    window.wait_for(PANEL)
    tab_to(window, ".statelab-continue")
    assert tab_through(window, PANEL) == []
    lesson = ".statelab-lesson > button"
    press_on(window, lesson, "Space", BACK)
    window.wait_for(f"{lesson}[aria-expanded=false]")
    window.press("Enter")
    window.wait_for(f"{lesson}[aria-expanded=true]")

    press_on(window, ".statelab-continue", "Enter", BACK)
    with use_language(language):
        window.wait_for(f"{PANEL} [role=status]", say("panel.caught_up"))
    window.wait_for(".statelab-continue[aria-disabled=false]")
    wait_for_cell(window, "first-graph")
    run_cells(window, "cafe", "timeline", "cafe-timeline", "checks")
    window.wait_for(TIMELINE)
    tab_to(window, TIMELINE, BACK)
    assert steps_after(window, "End", "ArrowLeft", "Home", "ArrowRight") == [2, 1, 0, 1]
    tab_to(window, ".sl-slider")
    assert steps_after(window, "ArrowUp", "ArrowDown") == [2, 1]
    tab_to(window, "[data-node=write_receipt]")
    assert steps_after(window, "Space") == [2]
    press_on(window, "[data-key=total] .sl-link", "Enter")
    press_on(window, "[data-key=total] .sl-why-toggle", "Space")
    assert window.has(".sl-history") and window.has(".sl-why")
    tab_to(window, TIMELINE, BACK)
    assert tab_through(window, TIMELINE) == []

    exercise = "[data-exercise=give_stamps]"
    return_to_panel(window)
    press_on(window, f"{exercise} button", "Enter")
    answer(window, key="stamp")
    window.wait_for(f"{exercise}[data-state=wrong]")
    press_on(window, ".statelab-wrong summary", "Enter", BACK)
    window.wait_for(".statelab-wrong .statelab-still")
    assert violations(window, PANEL, TIMELINE, ".statelab-check") == []
    switch_theme(window)
    assert violations(window, PANEL, TIMELINE, ".statelab-check") == []

    return_to_panel(window)
    press_on(window, f"{exercise} button", "Space")
    answer(window, key="stamps")
    window.wait_for(f"{exercise}[data-state=right]", "✓")
    window.wait_for(".statelab-right")
    assert violations(window, PANEL, ".statelab-check") == []


def wait_for_cell(window, name):
    window.wait(
        """name => {
            const cell = jupyterapp.shell.currentWidget.content.activeCell;
            return cell?.model.id === name && cell.node === document.activeElement;
        }""",
        name,
    )


def run_cells(window, *following):
    """Shift+Enter runs a cell and goes on to the next, which `following` names."""
    for name in following:
        window.press("Shift+Enter")
        wait_for_cell(window, name)


def return_to_panel(window):
    """JupyterLab's key for the first tab of the sidebar closes it, and then opens it."""
    for state in ("hidden", "shown"):
        window.press("Alt+1")
        is_shown = (
            "([selector, wanted]) => document.querySelector(selector).checkVisibility() === wanted"
        )
        window.wait(is_shown, [PANEL, state == "shown"])


def answer(window, key):
    """Typing is JupyterLab's own affair and slow, so only running the cells is done by key."""
    wait_for_cell(window, "give_stamps-answer")
    window.evaluate(
        """code => jupyterapp.shell.currentWidget.content.activeCell.model
            .sharedModel.setSource(code)""",
        f"def give_stamps(state): return {{{key!r}: state['cups'] * 2}}\n"
        "stamp_cafe = make_cafe(price, give_stamps)",
    )
    run_cells(window, "give_stamps-check", "give_stamps-hints")


def switch_theme(window):
    """From light to dark, or back: the shared server keeps the theme of an earlier test."""
    theme = "JupyterLab Dark" if window.has("[data-jp-theme-light=true]") else "JupyterLab Light"
    change = "theme => { jupyterapp.commands.execute('apputils:change-theme', { theme }) }"
    window.evaluate(change, theme)
    window.wait_for(f"body[data-jp-theme-name='{theme}']")
    window.wait("() => !document.getElementById('jupyterlab-splash')")

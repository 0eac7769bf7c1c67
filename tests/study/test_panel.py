"""The course panel, in real JupyterLab in Chromium, as `statelab start` opens it."""

import json
import re
import shutil
import sys
import time
import urllib.error
import urllib.request

import nbformat
import pytest
from playwright.sync_api import expect

from compatibility.observing import unpack
from support.axe import violations
from support.browser import PATIENCE, Notebook
from support.keyboard import tab_through
from support.starting import started
from support.studying import FIRST, edited, exercises, new_course, states
from support.windows import ChromiumWindow

pytestmark = pytest.mark.slow

STATELAB = [sys.executable, "-m", "statelab"]
REDUCERS = "03_reducers"


class Panel:
    def __init__(self, lab, page):
        self.lab, self.page = lab, page
        page.goto(f"{lab.url}?token={lab.token}")
        self.node = page.locator("#statelab-panel")
        self.go_on = self.node.locator(".statelab-continue")
        expect(self.go_on).to_be_visible()

    def row(self, exercise):
        return self.node.locator(f"[data-exercise='{exercise}']")

    def notebook(self, lesson):
        """Wait until the lesson is in front, with its kernel."""
        self.page.wait_for_function(
            """name => jupyterapp.shell.currentWidget?.context?.path === name &&
                jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === "idle" """,
            arg=f"{lesson}.ipynb",
        )
        return Notebook(self.page, self.lab.folder / f"{lesson}.ipynb")

    def pick_up(self, lesson, told="The cells above have run"):
        self.go_on.click()
        expect(self.node.get_by_role("status")).to_contain_text(told)
        expect(self.go_on).to_be_enabled()
        return self.notebook(lesson)

    @property
    def active(self):
        current = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f"[id='{current}'] .jp-Cell.jp-mod-active")

    @property
    def active_id(self):
        return self.page.evaluate("jupyterapp.shell.currentWidget.content.activeCell.model.id")

    def answer(self, notebook, exercise, source):
        notebook.write(f"{exercise}-answer", source)
        notebook.run(f"{exercise}-answer")
        notebook.run(f"{exercise}-check")


def outputs(notebook):
    return {cell.id: cell.outputs for cell in notebook.cells if cell.get("outputs")}


def test_two_sittings_with_a_shutdown_between_them_and_one_exercise_left_wrong(page, tmp_path):
    folder, lesson = tmp_path / "mine", exercises(REDUCERS)
    with started(STATELAB, tmp_path, folder) as lab:
        panel = Panel(lab, page)
        expect(panel.node).to_contain_text("0 of 144 exercises right")
        panel.node.get_by_role("button", name="03 · Reducers").click()
        panel.row("only_new").get_by_role("button").click()
        notebook = panel.notebook(REDUCERS)
        expect(
            page.get_by_role("heading", name="The log that repeats its lines")
        ).to_be_in_viewport()

        notebook.run("only_new-answer")  # in an empty kernel
        panel.active.get_by_role("button", name="Run the cells above").click()
        expect(panel.active).not_to_contain_text("NameError")
        expect(panel.go_on).to_be_enabled()
        panel.answer(notebook, "by_hand", lesson["by_hand"].answer)
        panel.answer(notebook, "keep_history", lesson["keep_history"].wrong[0].source)
        panel.answer(notebook, "only_new", lesson["only_new"].answer)
        expect(panel.row("keep_history")).to_contain_text("Not right yet")
        expect(panel.row("only_new")).to_contain_text("Right · 2 / 2")

        notebook.write("by_hand-answer", lesson["by_hand"].wrong[0].source)  # neither run nor saved
        expect(panel.row("by_hand")).to_contain_text("Changed since its check")
        notebook.run("by_hand-hints")  # which scrolls the card into view
        card = page.locator("[data-statelab-state=changed] .statelab-right")
        assert "out of date" in card.evaluate("card => getComputedStyle(card, '::before').content")
        notebook.write("by_hand-answer", lesson["by_hand"].answer)
        expect(panel.row("by_hand")).to_have_attribute("data-state", "right")
        notebook.run("by_hand-check")
        notebook.command("notebook:clear-cell-output")
        first = outputs(notebook.save())
        assert {"keep_history-check", "only_new-check"} <= first.keys() - {"by_hand-check"}
        page.goto("about:blank")

    with started(STATELAB, tmp_path, folder) as lab:
        panel = Panel(lab, page)
        expect(panel.node).to_contain_text("2 of 144 exercises right, for 3 of 286 points")
        expect(panel.row("keep_history")).to_have_attribute("data-state", "wrong")
        expect(panel.go_on).to_contain_text("One node, three rules")
        notebook = panel.pick_up(REDUCERS)
        expect(page.get_by_role("heading", name="One node, three rules")).to_be_in_viewport()
        assert panel.active_id == "scan_item-answer"
        expect(panel.active).to_be_focused()
        second = outputs(notebook.save())
        assert {name: second[name] for name in first} == first

        panel.answer(notebook, "scan_item", lesson["scan_item"].right[0].source)
        expect(panel.node).to_contain_text("3 of 144 exercises right")
        panel.go_on.press("Shift")  # after a key, the browser shows where the focus is
        assert tab_through(ChromiumWindow(page), "#statelab-panel") == []
        panel.active.get_by_role("button", name="Compare with the model answer").press("Enter")
        answer = page.locator(".statelab-answer")
        expect(answer).to_contain_text("Another way (1)")
        expect(answer.get_by_role("slider", name="Step")).to_be_visible()
        assert violations(page, "#statelab-panel", ".statelab-answer") == []
    assert "Another way" not in notebook.path.read_text(encoding="utf-8")


def test_in_korean_and_the_dark_theme_a_stuck_learner_asks_after_the_last_hint(page, tmp_path):
    with started(STATELAB, tmp_path, tmp_path / "mine", "--lang", "ko") as lab:
        panel = Panel(lab, page)
        light = panel.node.evaluate("node => getComputedStyle(node).backgroundColor")
        page.evaluate(
            "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
        )
        expect(panel.node).not_to_have_css("background-color", light)
        expect(panel.go_on).to_contain_text("시작하기")
        notebook = panel.pick_up(FIRST, "위의 셀을 모두 실행했습니다")
        expect(page.get_by_role("heading", name="00 · 시작하기")).to_be_in_viewport()

        notebook.run("give_stamps-hints")
        ask = panel.active.get_by_role("button", name="모범 답안 보기")
        for summary in panel.active.locator("summary").all():
            expect(ask).to_be_hidden()
            summary.click()
        expect(panel.active.locator(".statelab-without-panel")).to_be_hidden()
        ask.click()
        expect(page.locator(".statelab-answer")).to_contain_text('state["cups"] * 2')
        expect(panel.row("give_stamps")).to_contain_text("모범 답안 열람")

        page.evaluate("async () => { await jupyterapp.commands.execute('terminal:create-new') }")
        page.locator(".jp-Terminal").click()
        page.keyboard.type("statelab progress > said.txt; mv said.txt done.txt\n")
        deadline = time.monotonic() + PATIENCE
        while not (lab.folder / "done.txt").exists() and time.monotonic() < deadline:
            page.wait_for_timeout(200)
    assert "연습 문제 144개 중 0개" in (lab.folder / "done.txt").read_text(encoding="utf-8")


def test_the_panel_offers_an_update_that_keeps_an_unsaved_edit(page, tmp_path):
    folder = new_course(tmp_path / "mine")
    path = folder / f"{FIRST}.ipynb"
    shutil.copy(unpack("notebooks", tmp_path) / "solved" / path.name, path)
    with edited(path) as (cells, _):
        cells["discount-prompt"].source = "### <img src=x onerror=alert(1)>"
    (folder / "01_state_and_nodes.ipynb").write_text("")
    with started(STATELAB, tmp_path, folder) as lab:
        panel = Panel(lab, page)
        expect(panel.row("discount")).to_contain_text("<img src=x onerror=alert(1)>")
        panel.node.get_by_role("button", name="01_state_and_nodes.ipynb").click()
        expect(panel.node).to_contain_text("01_state_and_nodes.ipynb is empty")
        panel.row("give_stamps").get_by_role("button").click()
        notebook = panel.notebook(FIRST)
        unsaved = exercises()["give_stamps"].right[0].source
        notebook.write("give_stamps-answer", unsaved)

        panel.node.get_by_role("button", name="Update the notebooks").press("Enter")
        told = page.locator(".jp-Dialog")
        expect(told).to_contain_text(re.compile("New checks, to be run again.*is empty", re.DOTALL))
        expect(panel.node.locator(".statelab-update")).to_have_count(0)
        assert violations(page, ".jp-Dialog") == []
        page.keyboard.press("Enter")
        expect(panel.go_on).to_be_focused()  # as the button that had the focus is gone
        expect(panel.row("give_stamps")).to_contain_text("Needs a check")
        panel.node.get_by_role("button", name="Run all its checks").click()
        expect(panel.node.get_by_role("status")).to_contain_text("has run to its end")
        expect(panel.node).to_contain_text("2 of 138 exercises right")
        cells = {cell.id: cell.source for cell in notebook.save().cells}
    assert cells["give_stamps-answer"] == unsaved and "case(" in cells["give_stamps-check"]
    assert unsaved in [cell.source for cell in nbformat.read(f"{path}.bak", 4).cells]


def test_continue_stops_an_endless_cell_and_goes_on(page, tmp_path):
    path = new_course(tmp_path / "mine") / f"{FIRST}.ipynb"
    with edited(path) as (cells, _):
        cells["cafe-timeline"].source = "while True: __import__('time').sleep(0.1)"
        for name in ("give_stamps", "discount"):
            cells[f"{name}-answer"].source = exercises()[name].answer
    with started(STATELAB, tmp_path, path.parent) as lab:
        panel = Panel(lab, page)
        page.clock.install()
        panel.go_on.click()
        expect(panel.node.get_by_role("status")).to_contain_text("cells: 2 of")
        page.wait_for_timeout(1500)
        page.clock.fast_forward(31_000)
        expect(panel.node.get_by_role("status")).to_contain_text("It starts with while True")
    assert states(path)["give_stamps"] == "right"


@pytest.mark.parametrize(
    ("route", "body", "signs_in", "status"),
    [
        ("course", {"folder": ""}, True, 200),
        ("course", {"folder": ""}, False, 403),
        ("update", {"folder": ""}, False, 403),
        ("update", {"folder": ".."}, True, 404),
        ("course", {"folder": "no\0such"}, True, 404),
        ("course", [], True, 400),
        ("course", {"folder": "", "open": {"a.ipynb": [1]}}, True, 400),
    ],
)
def test_the_server_answers_only_its_user_about_its_own_folders(
    jupyterlab, route, body, signs_in, status
):
    headers = {"Authorization": f"token {jupyterlab.token}"} if signs_in else {}
    request = urllib.request.Request(
        f"{jupyterlab.url}statelab/{route}", json.dumps(body).encode(), headers
    )
    try:
        answered = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).status
    except urllib.error.HTTPError as error:
        answered = error.code
    assert answered == status

"""A person's steps in a classroom's JupyterLab."""

import os
from pathlib import Path

from playwright.sync_api import expect

from hub.live import PATIENCE, wait_until


def log_in(browser, hub, login, password, **options):
    context = browser.new_context(viewport={"width": 1280, "height": 800}, **options)
    context.set_default_timeout(PATIENCE * 1000)
    context.route(lambda url: not url.startswith(hub.url), lambda route: route.abort())
    page = context.new_page()
    page.goto(hub.url)
    page.get_by_label("Username").fill(login)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#statelab-panel")).to_be_visible(timeout=PATIENCE * 1000)
    return page


def open_assignment_list(page):
    expect(page.locator("#statelab-panel")).to_be_visible(timeout=PATIENCE * 1000)
    page.get_by_role("menuitem", name="Nbgrader").click()
    page.get_by_role("menuitem", name="Assignment List").click()
    expect(page.locator("#assignments")).to_be_visible()


def photograph(page, name):
    if folder := os.environ.get("STATELAB_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"hub-{name}.png"))


def show_tab(page, title):
    page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text=title).click()


def cell_with(page, text):
    """Scroll until the cell is drawn, as JupyterLab leaves out those that are far away."""
    cell = page.locator(".jp-Notebook .jp-Cell:visible", has_text=text).first
    page.locator(".jp-Notebook:visible .jp-WindowedPanel-outer").evaluate(
        "box => box.scrollTo(0, 0)"
    )
    page.locator(".jp-Notebook:visible").hover()
    wait_until(lambda: cell.count() or page.mouse.wheel(0, 400))
    cell.scroll_into_view_if_needed()
    return cell


def type_answer(page, starter, answer):
    cell_with(page, starter).locator(".cm-content").click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(answer)

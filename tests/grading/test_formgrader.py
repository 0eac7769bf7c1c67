"""Formgrader, in a browser, shows and saves the same scores as statelab's commands.

These also name what `workflows/formgrader` assumes of nbgrader's handlers and pages.
"""

import shutil

import pytest
from playwright.sync_api import expect

from compatibility.observing import unpack
from statelab_grader.course.folder import lock_course, open_course
from statelab_grader.course.history import read_history
from support.browser import serve_jupyterlab
from support.courses import NAME, grade_course, hand_in, solved, with_settings
from support.gradebooks import nbgraders_gradebook

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """It starts on no course of statelab's. Each test turns to its own with `?path=`."""
    home = tmp_path_factory.mktemp("formgrader")
    (home / "config").mkdir()
    (home / "config/nbgrader_config.py").write_text(
        f"c.CourseDirectory.root = {str(home / 'root')!r}"
    )
    with serve_jupyterlab(home) as running:
        yield running


@pytest.fixture
def visit(server, page):
    def go(address):
        page.goto(f"{server.url}formgrader{address}")
        page.wait_for_load_state("networkidle")

    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    page.goto(f"{server.url}api/me?token={server.token}")
    page.set_extra_http_headers({"Authorization": f"token {server.token}"})
    return go


def test_a_late_notebook_has_one_score_everywhere(course, sandbox, server, page, visit):
    course = with_settings(
        open_course(shutil.copytree(course.root, server.root / "course")),
        f"c.Grader.allow_unconfined = {bool(sandbox.missing)}",
        "c.Term.due = {'01': '2030-01-02 00:00:00Z'}",
        "c.Term.late_percent_per_day = 10",
    )
    files = {f"{NAME}-1.ipynb": solved(), "timestamp.txt": b"2030-01-02 03:00:00 UTC"}
    submission = hand_in(course, "ann", files)
    visit(f"?path={course.root}")

    def press(button):
        visit(f"/manage_submissions/{NAME}")
        page.locator(f"tbody td.{button} a").click()
        expect(page.locator(".modal-title")).to_have_text("Success")
        return page.locator(".modal-body").inner_text()

    def enter(field, text):
        page.fill(f"[id='{field}']", text)
        page.locator(f"[id='{field}']").blur()

    def saved():
        return page.expect_response(lambda response: response.request.method == "PUT")

    press("autograde")
    expect(page.locator("td.score")).to_have_text("5.4 / 83 h late: 0.6 taken off")
    with nbgraders_gradebook(course) as gradebook:
        notebook = gradebook.find_submission_notebook(NAME, NAME, "ann").id
    visit(f"/submissions/{notebook}/")
    with saved():
        enter("explain-answer", "1")
    with saved(), lock_course(course):  # the server goes on, and saves when the course is free
        enter("explain-answer", "2")
        assert page.request.get(f"{server.url}api").ok
        assert read_history(course, "ann")[-1].score.total == 6.3
    with saved():
        enter("explain-answer_extra_credit", "4")
    history = read_history(course, "ann")
    assert [entry.score.total for entry in history] == [5.4, 6.3, 7.2, 10.8]
    assert not any(entry.is_noticed for entry in history)
    page.reload()
    expect(page.locator("[id='explain-answer_extra_credit']")).to_have_value("4")

    press("generate-feedback")
    assert "10.8 of 8" in submission.feedback.read_text()
    assert "graded by hand" not in press("autograde")
    for address in (
        f"/manage_submissions/{NAME}",
        f"/gradebook/{NAME}/{NAME}",
        "/manage_students",
        "/manage_students/ann",
        f"/manage_students/ann/{NAME}",
    ):
        visit(address)
        expect(page.locator("td.score")).to_contain_text("10.8 / 8")
        expect(page.locator("td.score .late")).to_contain_text("1.2 taken off")
    done = grade_course(course, sandbox)["ann"]
    assert (done.state, done.marks.total, done.changes, done.attention) == (
        "unchanged",
        10.8,
        (),
        (),
    )

    config = course.root / "nbgrader_config.py"
    config.write_text(config.read_text().replace("\nc.Term.late_percent_per_day = 10", ""))
    assert "10.8 → 12" in press("generate-feedback")

    config.write_text(f"{config.read_text()}\nc.Term.late_percent = 5")
    visit(f"/submissions/{notebook}/")
    with saved():  # in spite of that mistake
        enter("explain-answer", "0")
    with nbgraders_gradebook(course) as gradebook:
        assert gradebook.find_submission(NAME, "ann").score == 10


def test_a_course_without_a_hub_has_no_error_about_an_exchange(server, page, visit):
    course = open_course(unpack("state101", server.root))  # its configuration is release 1's
    visit(f"?path={course.root}")
    assert "statelab handout" in page.locator("#no-hub").inner_text()
    assert page.locator(".alert").count() == 0
    page.locator("tbody td.release-feedback a").first.click()
    expect(page.locator(".modal-body")).to_contain_text("This course has no hub")
    assert "Traceback (most" not in page.locator(".modal-body").inner_text()

    with_settings(course, f"c.Exchange.root = {str(course.root / 'missing')!r}")
    visit(f"?path={course.root}")
    assert "missing" in page.locator("#warning-exchange").inner_text()
    assert "nbgrader/exchange" not in (server.root.parent / "server.log").read_text()

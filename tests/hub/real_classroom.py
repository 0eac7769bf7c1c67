"""A term on a real hub, in Chromium. `make test-hub` runs it, as root; plain pytest does not.

The tests are one story, and run in order.
"""

import asyncio
import http.client
import json
import pwd
import re
import shlex
import socket
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from certipy import Certipy
from playwright.sync_api import expect

from hub.live import PATIENCE, course_for_a_hub, free_port, is_alive, wait_until
from hub.pages import cell_with, log_in, open_assignment_list, photograph, show_tab, type_answer
from statelab_grader.course.folder import open_course
from statelab_grader.hub.configuration import AccountSpawner
from statelab_grader.lessons import read_lesson
from support.gradebooks import nbgraders_gradebook
from support.lessons import SAMPLE_LESSON

LESSON = "01_sample"
NOTEBOOK = f"{LESSON}/{LESSON}.ipynb"
TEACHER, ANA, BO, LATE = "test-teacher", "test-ana", "20260002", "Test.Late@example"
ANSWERS = {exercise.id: exercise.answer for exercise in read_lesson(SAMPLE_LESSON).exercises}
HIDDEN = "2468"  # only a hidden check has this number
COMMENT = "Say what happens to last."


@pytest.fixture(scope="module")
def hub():
    with course_for_a_hub(SAMPLE_LESSON) as hub:
        (hub.base / "students.txt").write_text(f"{ANA}\n{BO}\n")
        yield hub


@pytest.fixture(scope="module")
def tabs(hub, browser):
    """Each person's JupyterLab, logged in to when it is first wanted."""

    class Tabs(dict):
        def __missing__(self, login):
            page = self[login] = log_in(browser, hub, login, hub.passwords()[login])
            open_assignment_list(page)
            return page

    return Tabs()


def first_options(hub):
    people = ("--students", hub.base / "students.txt", "--instructor", TEACHER)
    return (*people, "--dir", hub.base / "hub", "--url", hub.url)


def accounts_of(hub):
    return [each.pw_name for each in pwd.getpwall() if each.pw_name.startswith(hub.course_id)]


def formgrader_of(page):
    return page.context.pages[-1].frame_locator("#formgrader iframe")


def press(formgrader, selector):
    """Press one of Formgrader's buttons, and return what it reports."""
    formgrader.locator(selector).first.click()
    report = formgrader.locator(".modal.in")
    expect(report).to_contain_text("Success")
    text = report.inner_text()
    report.locator("button.close").first.click()
    expect(formgrader.locator(".modal-backdrop")).to_have_count(0)
    return text


def submitted(hub, login):
    path = hub.course / "submitted" / login / NOTEBOOK
    return {cell.id: cell.source for cell in nbformat.read(path, 4).cells}


def have_ended(processes):
    return not any(map(is_alive, processes))


def test_starting_a_server_ends_when_it_listens_or_has_died():
    class OwnSpawner(AccountSpawner):
        def make_preexec_fn(self, name):
            return None

        def get_env(self):
            return {}

    async def start(code):
        spawner = OwnSpawner(user=SimpleNamespace(name=ANA), port=free_port())
        spawner.cmd = [sys.executable, "-c", code, str(spawner.port)]
        address = await asyncio.wait_for(spawner.start(), PATIENCE)
        try:
            with socket.socket() as probe:
                return probe.connect_ex(address) == 0, await spawner.poll()
        finally:
            await spawner.stop(now=True)

    listen = "import socket, sys, time; s = socket.create_server(('127.0.0.1', int(sys.argv[1])))"
    with ThreadPoolExecutor() as pool:  # Playwright may have this thread's event loop
        assert pool.submit(asyncio.run, start(f"{listen}; time.sleep(99)")).result() == (True, None)
        assert pool.submit(asyncio.run, start("raise SystemExit(3)")).result() == (False, 3)


def test_it_says_what_it_would_change_and_waits_for_consent(hub):
    asked = hub.statelab("hub", "start", "--course", hub.course, *first_options(hub))
    assert asked.returncode == 1
    assert f"{hub.course_id}-{ANA}" in asked.stdout
    assert f"Close {hub.checkout}" in asked.stdout
    assert "--yes" in asked.stderr
    assert not accounts_of(hub)
    assert not (hub.base / "hub").exists()


def test_one_command_starts_a_hub_on_loopback(hub):
    hub.start(*first_options(hub))
    assert len(accounts_of(hub)) == 4
    assert len(set(hub.passwords().values())) == 3
    assert stat.S_IMODE(hub.room.passwords.stat().st_mode) == 0o600
    sockets = [each for process in hub.family() for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_connection_that_has_been_idle_still_takes_a_request(hub):
    with closing(http.client.HTTPConnection(hub.url.removeprefix("http://"))) as connection:
        for idle_seconds in (0, 7):
            time.sleep(idle_seconds)
            connection.request("GET", "/hub/api")
            assert "version" in json.load(connection.getresponse())


def test_an_instructor_releases_in_formgrader_from_their_own_jupyterlab(tabs):
    page = tabs[TEACHER]
    page.get_by_role("menuitem", name="Nbgrader").click()
    with page.context.expect_page():
        page.get_by_role("menuitem", name="Formgrader").click()
    formgrader = formgrader_of(page)
    press(formgrader, "td.release a")
    expect(formgrader.locator("td.status")).to_have_text("released")


def test_a_student_fetches_the_lesson_and_sees_no_instructor_menus(tabs):
    page = tabs[ANA]
    page.get_by_role("menuitem", name="Nbgrader").click()
    expect(page.locator(".lm-Menu .lm-Menu-itemLabel:visible")).to_have_text(["Assignment List"])
    page.keyboard.press("Escape")
    expect(page.get_by_title("Nbgrader Create Assignment")).to_have_count(0)
    page.locator("#assignments").get_by_role("button", name="Fetch", exact=True).click()
    page.locator(".assignment-notebooks-link").click()
    expect(page.get_by_role("button", name="Validate")).to_be_visible()
    photograph(page, "assignments")


def test_a_student_steps_through_the_timeline(tabs):
    page = tabs[ANA]
    page.locator("#fetched_assignments_list").get_by_role("link", name=LESSON).last.click()
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible()
    cell_with(page, "class Counter").locator(".cm-content").click()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Above Selected Cell").click()
    page.keyboard.press("Control+Enter")
    timeline = page.locator(".statelab-timeline").first
    timeline.get_by_role("button", name="Next step").click()
    expect(timeline.get_by_role("slider", name="Step")).to_have_value("1")
    photograph(page, "timeline")


def test_validate_explains_the_unsaved_answer_in_a_few_lines(tabs):
    page = tabs[ANA]
    type_answer(page, "def double", ANSWERS["double"].replace("* 2", "* 3"))
    show_tab(page, "Assignments")
    page.locator("#assignments").get_by_role("button", name="Validate").click()
    explanation = page.locator("#validation-message")
    expect(explanation).to_contain_text("Double the count")
    text = explanation.inner_text()
    photograph(page, "validate")
    assert re.search(r"count.*4.*6", text, re.DOTALL)
    assert "Traceback" not in text and "site-packages" not in text
    assert "`" not in text and "The following cell failed" not in text
    assert explanation.evaluate(
        "box => [...box.querySelectorAll('pre')].every(pre => pre.scrollWidth <= pre.clientWidth)"
    )
    page.get_by_role("button", name="OK").click()

    show_tab(page, f"{LESSON}.ipynb")
    page.locator(".jp-NotebookPanel-toolbar").get_by_text("Validate").click()
    expect(explanation).to_have_text(text, use_inner_text=True)
    page.get_by_role("button", name="OK").click()


def test_work_that_cannot_be_saved_is_not_submitted_without_a_word(hub, tabs):
    page = tabs[ANA]
    show_tab(page, f"{LESSON}.ipynb")
    type_answer(page, "def double", ANSWERS["double"])
    show_tab(page, "Assignments")
    saving = re.compile(r"/api/contents/.*\.ipynb")
    page.route(saving, lambda route: route.fulfill(status=507, json={"message": "Disk full"}))
    page.locator("#assignments").get_by_role("button", name="Submit").click()
    page.locator(".jp-Dialog", has_text="Disk full").get_by_role("button").last.click()
    expect(page.locator(".statelab-told")).to_contain_text(NOTEBOOK)
    page.locator(".jp-Dialog").get_by_role("button", name="Close").click()
    page.unroute(saving)
    assert not any(hub.room.inbox.iterdir())


def test_submit_takes_unsaved_work_along_even_from_another_browser_tab(hub, tabs):
    page = tabs[ANA]
    show_tab(page, f"{LESSON}.ipynb")
    type_answer(page, "class History", ANSWERS["keep_history"])
    other = page.context.new_page()
    other.goto(f"{hub.url}/user/{ANA}/lab/workspaces/other")
    open_assignment_list(other)
    submit = other.locator("#assignments").get_by_role("button", name="Submit")
    expect(submit).to_be_visible()
    type_answer(page, "def double", f"{ANSWERS['double']}\n# typed last")
    submit.click()
    expect(other.locator("#submitted_assignments_list")).to_contain_text(LESSON)
    other.close()
    (notebook,) = hub.room.inbox.glob(f"{ANA}+*/*.ipynb")
    assert "# typed last" in notebook.read_text()


def test_a_second_student_submits_the_lesson_untouched(tabs):
    page = tabs[BO]
    page.locator("#assignments").get_by_role("button", name="Fetch", exact=True).click()
    page.locator("#assignments").get_by_role("button", name="Submit").click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(LESSON)


def test_work_handed_in_under_a_classmates_name_is_not_collected(hub):
    done = hub.shell(BO, f"nbgrader submit {LESSON} --CourseDirectory.student_id={ANA}")
    assert done.returncode == 0, done.stderr
    report = hub.as_staff(f"nbgrader collect {LESSON}")
    assert f"handed in by {BO}" in report
    assert "# typed last" in submitted(hub, ANA)["double-answer"]
    assert "NotImplementedError" in submitted(hub, BO)["double-answer"]


def test_an_instructors_trial_is_left_out(hub):
    done = hub.shell(TEACHER, f"nbgrader fetch_assignment {LESSON} && nbgrader submit {LESSON}")
    assert done.returncode == 0, done.stderr
    assert f"{TEACHER} is an instructor" in hub.as_staff(f"nbgrader collect {LESSON}")
    assert not (hub.course / "submitted" / TEACHER).exists()
    assert open_course(hub.course).excluded_among([TEACHER, ANA]) == {TEACHER}


def test_an_instructor_collects_grades_comments_and_returns_feedback(hub, tabs):
    formgrader = formgrader_of(tabs[TEACHER])
    assert "submitted 01_sample: 2" in press(formgrader, "td.collect a")
    photograph(tabs[TEACHER].context.pages[-1], "formgrader")
    formgrader.locator("td.num-submissions a").click()
    expect(formgrader.locator("td.student-name")).to_have_text([BO, ANA])  # they have no names
    photograph(tabs[TEACHER].context.pages[-1], "submissions")
    row = formgrader.locator("#main-table tr").first.bounding_box()
    assert row["y"] + 8 * row["height"] < 800
    press(formgrader, f"tr:has-text('{ANA}') td.autograde a")
    formgrader.locator(f"tr:has-text('{ANA}') td.student-name a").click()
    formgrader.locator("td.name a").click()
    for field, text in {"#explain-answer": "1", "#explain-answer-comment": COMMENT}.items():
        with tabs[TEACHER].context.expect_event("response", lambda r: r.request.method == "PUT"):
            formgrader.locator(field).fill(text)
            formgrader.locator(field).blur()
    photograph(tabs[TEACHER].context.pages[-1], "grading")

    hub.as_staff(f"statelab grade {LESSON}")  # the other student's, from the command line
    with nbgraders_gradebook(open_course(hub.course)) as gradebook:
        scores = {login: gradebook.find_submission(LESSON, login).score for login in (ANA, BO)}
    assert scores == {ANA: 4, BO: 0}
    formgrader.get_by_role("link", name="Manual Grading").click()
    formgrader.get_by_role("link", name="Manage Assignments").click()
    press(formgrader, "td.generate-feedback a")
    press(formgrader, "td.release-feedback a")


def test_a_student_reads_their_feedback(tabs):
    page = tabs[ANA]
    show_tab(page, "Assignments")
    page.locator("#refresh_assignments_list").click()
    page.locator("#assignments").get_by_role("button", name="Fetch Feedback").click()
    page.get_by_text("(view feedback)").click()
    page.locator(".jp-DirListing-item", has_text=f"{LESSON}.html").dblclick()
    feedback = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
    expect(feedback).to_contain_text(COMMENT)
    expect(feedback).not_to_contain_text(HIDDEN)
    photograph(page, "feedback")
    expect(feedback.get_by_text(COMMENT)).not_to_be_in_viewport()
    feedback.get_by_role("link", name="Explain your basket").click()
    expect(feedback.get_by_text(COMMENT)).to_be_in_viewport()


@pytest.mark.parametrize(("student", "classmate"), [(ANA, BO), (BO, ANA)])
def test_on_disk_a_student_reads_no_answers_grades_or_classmates_work(hub, student, classmate):
    room = hub.room
    secrets = [
        room.course / "source" / NOTEBOOK,
        hub.course / "gradebook.db",
        room.course / "submitted" / classmate / NOTEBOOK,
        room.course / "feedback" / classmate / LESSON / f"{LESSON}.html",
        next(room.grader_packages.glob("statelab_grader/solutions/*.py")),
        next(hub.checkout.glob("solutions/*.py")),
        room.home(classmate) / NOTEBOOK,
        room.passwords,
        room.log,
        room.private / "jupyterhub.sqlite",
        *(
            path
            for path in room.inbox.glob("*/*.ipynb")
            if path.stat().st_uid == hub.account(classmate).pw_uid
        ),
    ]
    unlisted = [room.inbox, room.inbox.with_name("feedback"), room.home(classmate)]
    unlisted.append(room.runtime(hub.account(classmate).pw_uid))
    for command, paths in {"cat": secrets, "ls": unlisted}.items():
        for path in paths:
            assert path.exists()
            assert "Permission denied" in hub.shell(student, f"{command} '{path}'").stderr, path
    assert "double" in hub.shell(student, f"cat {NOTEBOOK}").stdout

    source = (room.course / "source" / NOTEBOOK).read_text()
    assert (hidden := f'{{\\"count\\": {HIDDEN}}}') in source
    places = f"{room.exchange} {room.site_packages}/statelab* ~"
    assert not hub.shell(student, f"grep -rlsF {shlex.quote(hidden)} {places}").stdout
    assert "No module named" in hub.shell(student, "python -c 'import statelab_grader'").stderr


def test_no_kernel_listens_where_a_classmate_could_hear_it(hub):
    kernels = [each for each in hub.family() if "ipykernel_launcher" in each.cmdline()]
    assert kernels
    for kernel in kernels:
        connection = json.loads(Path(kernel.cmdline()[-1]).read_text())
        assert connection["transport"] == "ipc"
        assert Path(connection["ip"]).parent == hub.room.runtime(kernel.uids().real)
        # ipykernel keeps one port, which only takes in the output of its own forks.
        assert len(kernel.net_connections("inet")) <= 1


@pytest.mark.parametrize(("student", "classmate"), [(ANA, BO), (BO, ANA)])
def test_through_the_hub_a_student_reaches_only_their_own_server(hub, student, classmate):
    session = hub.open_server(student)
    page = session.get(f"{hub.url}/user/{student}/lab").text
    token = json.loads(re.search(r'id="jupyter-config-data"[^>]*>(.*?)</', page, re.S)[1])["token"]
    for headers in ({}, {"Authorization": f"token {token}"}):
        own = session.get(f"{hub.url}/user/{student}/files/{NOTEBOOK}", headers=headers)
        assert "def double" in own.text
        for path in (
            f"user/{classmate}/files/{NOTEBOOK}",
            f"user/{classmate}/api/contents/{NOTEBOOK}",
            f"user/{student}/formgrader",
            f"services/{hub.course_id}/formgrader/api/students",
            f"services/{hub.course_id}/files/source/{NOTEBOOK}",
            f"services/{hub.course_id}/api/contents/gradebook.db",
            f"hub/api/users/{classmate}",
            "hub/admin",
        ):
            assert session.get(f"{hub.url}/{path}", headers=headers).status_code in (403, 404), path
    assert hub.log_in(classmate, hub.passwords()[student])[1].status_code == 403


def test_running_it_again_admits_a_late_student_and_changes_no_password(hub):
    before = hub.passwords()
    (hub.base / "students.txt").write_text(f"NetID,Name\n{ANA},\n{LATE},Late Test\n")
    again = hub.statelab("hub", "start", "--course", hub.course, "--yes", *first_options(hub))
    assert again.returncode == 0, again.stderr
    assert hub.passwords().keys() - before.keys() == {LATE}
    assert hub.log_in(LATE.lower(), hub.passwords()[LATE])[1].status_code == 302
    assert hub.log_in(BO, before[BO])[1].status_code == 302


def test_a_crash_of_the_hub_leaves_no_process_behind(hub, tabs):
    while tabs:
        tabs.popitem()[1].context.close()
    assert hub.shell(BO, f"echo late > {LESSON}/note.txt; nbgrader submit {LESSON}").returncode == 0
    family = hub.family()
    assert any("configurable-http-proxy" in " ".join(each.cmdline()) for each in family)
    psutil.Process(hub.process.pid).children()[0].kill()
    assert hub.process.wait(PATIENCE) == 1
    assert "stopped unexpectedly" in hub.output
    wait_until(lambda: have_ended(family))


def test_after_a_restart_with_tls_nothing_is_lost_and_idle_servers_are_culled(hub):
    config = hub.room.config
    certificates = Certipy(store_dir=hub.base / "tls")
    hub.authority = certificates.create_ca("authority")["files"]["cert"]
    pair = certificates.create_signed_pair("hub", "authority", alt_names=["IP:127.0.0.1"])["files"]
    config.write_text(
        config.read_text().replace("idle_minutes=60", "idle_minutes=0.08")
        + f"c.JupyterHub.ssl_cert, c.JupyterHub.ssl_key = {pair['cert']!r}, {pair['key']!r}\n"
    )
    hub.url = f"https://127.0.0.1:{free_port()}"
    hub.start("--url", hub.url)
    assert "will change" not in hub.output
    session, _ = hub.log_in(LATE)
    session.get(f"{hub.url}/hub/spawn")
    uid = hub.account(LATE).pw_uid
    server = wait_until(lambda: [each for each in hub.family() if each.uids().real == uid])
    hub.as_staff(f"nbgrader collect {LESSON}")
    assert (hub.course / "submitted" / BO / LESSON / "note.txt").read_text() == "late\n"
    wait_until(lambda: have_ended(server))
    assert f"Culling server {LATE}" in hub.room.log.read_text()


def test_killing_the_command_leaves_no_process_behind(hub):
    family = hub.family()
    hub.process.kill()
    hub.process.wait()
    wait_until(lambda: have_ended(family))


def test_removing_gives_the_course_back_and_leaves_no_account(hub):
    removed = hub.statelab("hub", "remove", "--course", hub.course, "--yes")
    assert removed.returncode == 0, removed.stderr
    assert not accounts_of(hub)
    assert not (hub.base / "hub").exists()
    assert not hub.course.is_symlink()
    assert {path.lstat().st_uid for path in hub.course.rglob("*")} == {0}
    assert "# typed last" in submitted(hub, ANA)["double-answer"]
    assert len(list(hub.course.glob("hub-inbox-*/*"))) == 5

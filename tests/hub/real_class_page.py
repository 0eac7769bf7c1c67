"""A term run from the class page and the course panel, in a classroom that release 1 made.

`make test-hub` runs it, as root. The tests are one story, and run in order. Without git's history,
today's code makes the classroom.
"""

import csv
import io
import json
import re
import shlex
import zipfile
from datetime import UTC, datetime, timedelta

import nbformat
import pytest
from playwright.sync_api import expect

from hub.live import course_for_a_hub, has_commit, wait_until
from hub.pages import cell_with, log_in, open_assignment_list, photograph, show_tab, type_answer
from statelab_grader.lessons import read_lesson
from support.axe import violations
from support.keyboard import BACK, tab_through
from support.lessons import SAMPLE_LESSON, dropping, edited_sample
from support.windows import ChromiumWindow

RELEASE_1 = "701f365"
FIRST, SECOND, THIRD = "01_sample", "02_more", "03_last"
TEACHER, ANA, BO, LATE = "test-teacher", "test-ana", "test-bo", "test-late"
ANSWERS = {exercise.id: exercise.answer for exercise in read_lesson(SAMPLE_LESSON).exercises}
WRONG = ANSWERS["double"].replace('{"count": state["count"] * 2}', '{"<img src=x>": 1}')
ZONES = {TEACHER: "America/New_York", ANA: "Asia/Seoul"}
NEXT_YEAR = datetime.now(UTC).year + 1
AS_ROUTES = {
    "GET": [
        *("", "assignments", "students", "projector", "page.js", "report", "example/1"),
        *(f"part/{name}" for name in ("live", "projector", "assignments", "students", "jobs")),
    ],
    "POST": [
        *(f"do/{name}" for name in ("release", "collect", "grade", "return", "deadline")),
        *(f"do/{name}" for name in ("extension", "tries", "add-student", "reset-password")),
        *("do/live", "do/export", "do/open", "do/close"),
    ],
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    lessons = tmp_path_factory.mktemp("lessons")
    for name, following in {FIRST: SECOND, SECOND: THIRD, THIRD: FIRST}.items():
        link = ("## Recap", f"## Recap\n#\n# [The next lesson]({following}.ipynb)")
        title = ("A sample lesson", f"Lesson {name[:2]}")
        edited_sample(lessons, dropping('"basket"', until='"recap"'), link, title, name=name)
    with course_for_a_hub(lessons, RELEASE_1 if has_commit(RELEASE_1) else None) as hub:
        yield hub


@pytest.fixture(scope="module")
def tabs(hub, browser):
    class Tabs(dict):
        def __missing__(self, login):
            password = hub.passwords()[login]
            self[login] = log_in(browser, hub, login, password, timezone_id=ZONES.get(login))
            return self[login]

    return Tabs()


@pytest.fixture(scope="module")
def board(tabs):
    """The class page, reached from the instructor's own panel."""
    with tabs[TEACHER].context.expect_page() as opened:
        tabs[TEACHER].get_by_role("button", name="Class page").click()
    tabs[TEACHER].close()
    return opened.value


def lesson_in(page, name):
    return page.locator(f"#statelab-panel [data-file^='{name}/']")


def press(page, name, label):
    lesson_in(page, name).get_by_role("button", name=label, exact=True).click()


def answer_dialog(page, label):
    page.locator(".jp-Dialog").get_by_role("button", name=label).click()


def refresh(page):
    """The panel asks by itself every 15 seconds; a change of folder makes it ask sooner."""
    page.reload()
    expect(page.locator("#statelab-panel")).to_be_visible()


def do(board, name, label, fails=False):
    """Press one of an assignment's buttons, and return what the job reports."""
    newest = board.locator("[data-job]:not([data-job=waiting])").first
    before = newest.locator("time").get_attribute("datetime") if newest.count() else ""
    board.locator(f"[data-assignment='{name}']").get_by_role(
        "button", name=label, exact=True
    ).click()
    expect(newest.locator("time")).not_to_have_attribute("datetime", before)
    assert newest.get_attribute("data-job") == ("failed" if fails else "done"), newest.inner_text()
    return newest.inner_text()


def settings(board, name):
    details = board.locator(f"#settings-{name}")
    if details.get_attribute("open") is None:
        details.locator("summary").click()
    return details


def write_answers(hub, login, file, **answers):
    path = hub.room.home(login) / file
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.id.removesuffix("-answer"), cell.source)
    nbformat.write(notebook, path)


def shell(hub, login, script):
    done = hub.shell(login, script)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_the_release_runs_a_lesson_and_the_upgrade_loses_nothing(hub):
    (hub.base / "students.txt").write_text(f"{ANA}\n{BO}\n")
    people = ("--students", hub.base / "students.txt", "--instructor", TEACHER)
    hub.start(*people, "--dir", hub.base / "hub", "--url", hub.url)
    hub.as_staff(f"nbgrader release_assignment {FIRST}")
    shell(hub, ANA, f"nbgrader fetch_assignment {FIRST}")
    write_answers(hub, ANA, f"{FIRST}/{FIRST}.ipynb", double=ANSWERS["double"])
    shell(hub, ANA, f"nbgrader submit {FIRST}")
    hub.as_staff(f"nbgrader collect {FIRST} && statelab grade && nbgrader release_feedback {FIRST}")
    hub.stop()

    def kept():
        folders = (hub.room.folder / "home", hub.room.exchange, hub.course / "submitted")
        files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
        return {
            path: path.read_bytes() for path in files if ANA in str(path) or "exch" in str(path)
        }

    before, passwords = kept(), hub.passwords()
    with hub.room.config.open("a") as config:
        config.write('c.Spawner.mem_limit = "900M"\n')
    with (hub.course / "nbgrader_config.py").open("a") as config:
        config.write("c.Term.late_percent_per_day = 10\n")
    hub.check_out()
    hub.start()
    assert (kept(), hub.passwords()) == (before, passwords)
    assert f"{ANA},,,1," in hub.as_staff("statelab export grades.csv && cat grades.csv")


def test_the_panel_shows_the_work_and_the_feedback_from_before_the_upgrade(tabs):
    page = tabs[ANA]
    expect(lesson_in(page, FIRST)).to_contain_text(re.compile(r"Submitted .* GMT\+9"))
    expect(lesson_in(page, FIRST).get_by_role("button", name="Update")).to_have_count(0)
    expect(page.get_by_role("button", name="Class page")).to_have_count(0)
    press(page, FIRST, "Feedback")
    expect(page.frame_locator(".jp-HTMLViewer iframe").locator(".fb-total")).to_contain_text("1")


def test_the_link_to_a_lesson_that_is_not_released_says_so(tabs):
    page = tabs[ANA]
    lesson_in(page, FIRST).get_by_role("button", name="Open the lesson").click()
    cell_with(page, "The next lesson").get_by_role("link", name="The next lesson").click()
    expect(page.locator(".jp-Dialog")).to_contain_text("not released")
    answer_dialog(page, "Close")


def test_the_instructor_releases_with_a_deadline_and_an_extension_in_their_own_zone(board):
    board.get_by_role("link", name="Assignments").click()
    assert "can fetch it now" in do(board, SECOND, "Release")
    settings(board, SECOND).get_by_label("Deadline").fill(f"{NEXT_YEAR}-01-15T09:00")
    do(board, SECOND, "Set deadline")
    for day, fails in ((14, True), (17, False)):
        settings(board, SECOND).get_by_label("Extension for").select_option(ANA)
        settings(board, SECOND).get_by_label("until").fill(f"{NEXT_YEAR}-01-{day}T09:00")
        do(board, SECOND, "Give extension", fails)
    expect(settings(board, SECOND)).to_contain_text(re.compile(rf"{ANA}: .*Jan 17, 9:00\sAM EST"))
    photograph(board, "class-assignments")


def test_the_link_fetches_the_next_lesson_whose_deadline_is_in_the_students_zone(tabs):
    page = tabs[ANA]
    cell_with(page, "The next lesson").get_by_role("link", name="The next lesson").click()
    expect(page.locator(".jp-Notebook:visible h1")).to_contain_text("Lesson 02")
    expect(lesson_in(page, SECOND)).to_contain_text(
        re.compile(r"Jan 17, 11:00\sPM GMT\+9, with your extension .*Jan 15, 11:00\sPM")
    )


def test_a_failed_check_shows_live_with_its_run_and_stays_text(tabs, board):
    page = tabs[ANA]
    expect(page.locator("#statelab-panel footer")).to_contain_text("sees your checks live")
    board.get_by_role("link", name="Live").click()
    expect(
        page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]:visible")
    ).to_be_visible()
    type_answer(page, "def double", WRONG)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    expect(board.locator(f"[data-student='{ANA}'] [data-exercise=double]")).to_have_class("wrong")
    expect(board.locator(f"[data-student='{BO}'] [data-exercise=double]")).to_have_class("untried")
    expect(board.locator("#stuck li")).to_contain_text([ANA])
    photograph(board, "class-live")
    board.locator("#mistakes").get_by_role("link", name="Show the run").click()
    example = board.frame_locator("dialog iframe")
    expect(example.locator(".statelab-timeline")).to_contain_text("<img src=x>")
    expect(example.locator("img")).to_have_count(0)
    photograph(board, "class-example")
    board.get_by_role("button", name="Close").click()


def test_the_projectors_view_has_no_names(board):
    with board.context.expect_page() as opened:
        board.get_by_role("link", name="Projector view").click()
    expect(opened.value.locator("td.wrong")).to_have_count(1)
    expect(opened.value.locator("#mistakes li")).to_have_count(1)
    assert "test-" not in opened.value.locator("main").inner_html()
    photograph(opened.value, "class-projector")
    opened.value.close()


def test_a_verdict_counts_for_the_account_that_sent_it_whatever_it_says(hub, board):
    message = {"lesson": SECOND, "check": "keep_history", "status": "right", "student": ANA}
    script = f"from statelab.class_link import ask; ask('{hub.room.live_socket}', {message})"
    shell(hub, BO, f"JUPYTERHUB_USER={ANA} python -c {shlex.quote(script)}")
    cell = "[data-student='{}'] [data-exercise=keep_history]"
    expect(board.locator(cell.format(BO))).to_have_class("right")
    expect(board.locator(cell.format(ANA))).to_have_class("untried")
    assert not (hub.course / "submitted" / BO).exists()


def test_turning_the_live_view_off_forgets_it_and_tells_the_students(hub, tabs, board):
    board.get_by_role("button", name="Turn off").click()
    expect(board.locator("main")).to_contain_text("The live view is off")
    assert not hub.room.live_socket.exists()
    expect(tabs[ANA].locator("#statelab-panel footer")).to_contain_text("not shared")
    board.get_by_role("button", name="Turn on").click()
    expect(board.locator("td.untried")).to_have_count(4)


def test_a_fix_reaches_students_who_have_fetched_and_keeps_their_answers(hub, tabs, board):
    page = tabs[ANA]
    type_answer(page, "def double", f"{ANSWERS['double']}\n# not saved yet")
    edit = "s/so that it doubles/so that it truly doubles/"
    hub.as_staff(f"sed -i '{edit}' source/{FIRST}/*.ipynb source/{SECOND}/*.ipynb")
    board.get_by_role("link", name="Assignments").click()
    for name in (FIRST, SECOND):
        expect(board.locator(f"[data-assignment='{name}']")).to_contain_text("Changed since")
        assert "offered the update" in do(board, name, "Update")
    for name in (FIRST, SECOND):  # the first was fetched by the release
        press(page, name, "Update")
        expect(page.locator(".jp-Dialog")).to_contain_text("with your answers")
        answer_dialog(page, "Close")
        text = (hub.room.home(ANA) / name / f"{name}.ipynb").read_text()
        assert "truly doubles" in text and "* 2}" in text
        assert (hub.room.home(ANA) / name / f"{name}.ipynb.bak").exists()
    expect(cell_with(page, "truly doubles")).to_be_visible()
    expect(cell_with(page, "# not saved yet")).to_be_visible()
    expect(page.locator("#statelab-panel").get_by_role("button", name="Update")).to_have_count(0)


def test_submit_warns_of_failing_checks_and_after_a_cut_arrives_once(hub, tabs):
    page = tabs[ANA]
    press(page, SECOND, "Submit")
    expect(page.locator(".jp-Dialog li")).to_contain_text(["Double the count", "Keep the history"])
    expect(page.locator(".jp-Dialog")).not_to_contain_text("late")
    photograph(page, "submit")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/statelab/class/submit*", lose_the_reply, times=1)
    answer_dialog(page, "Submit anyway")
    expect(page.locator(".jp-Dialog")).to_contain_text("The connection was lost")
    answer_dialog(page, "Try again")
    expect(page.locator("#statelab-panel [role=status]")).to_contain_text("You have submitted")
    assert len(list(hub.room.inbox.glob(f"{ANA}+{SECOND}+*"))) == 1


def test_late_work_in_a_renamed_notebook_is_warned_of_and_submitted(hub, tabs, board):
    due = datetime.now(UTC) - timedelta(hours=12)  # 7 or 8 hours ago, read as New York's time
    settings(board, SECOND).get_by_label("Deadline").fill(f"{due:%Y-%m-%dT%H:%M}")
    do(board, SECOND, "Set deadline")
    page = tabs[BO]
    shell(hub, BO, f"nbgrader fetch_assignment {SECOND} && cd {SECOND} && mv *.ipynb mine.ipynb")
    write_answers(hub, BO, f"{SECOND}/mine.ipynb", **ANSWERS)
    press(page, SECOND, "Submit")
    expect(page.locator(".jp-Dialog")).to_contain_text("is late. That takes 10% off")
    answer_dialog(page, "Submit anyway")
    expect(lesson_in(page, SECOND)).to_contain_text("Submitted late")


def test_the_class_is_graded_and_a_score_shows_only_once_it_is_returned(tabs, board):
    row = board.locator(f"[data-assignment='{SECOND}']")
    expect(row).to_contain_text("Submitted: 2 of 2 · Not collected: 2")
    do(board, SECOND, "Collect")
    expect(board.locator("#attention")).to_contain_text(f"Not graded yet · {SECOND} · 2")
    row.get_by_role("button", name="Collect and grade").click()
    expect(board.locator("[data-job=waiting] progress")).to_be_visible()
    expect(row).to_contain_text("Graded: 2 · Waiting for you: 0 · Returned: 0")
    refresh(tabs[BO])
    expect(lesson_in(tabs[BO], SECOND)).to_contain_text("Submitted late")
    expect(tabs[BO].locator("#statelab-panel")).not_to_contain_text(re.compile("Score|total"))
    assert "feedback: 2" in do(board, SECOND, "Return feedback")
    do(board, FIRST, "Return feedback")
    expect(row).to_contain_text("Returned: 2")
    expect(lesson_in(tabs[BO], SECOND)).to_contain_text("Score: 2.7 / 3")
    expect(lesson_in(tabs[ANA], SECOND)).to_contain_text("Score: 1 / 3")
    expect(tabs[ANA].locator(".statelab-total")).to_contain_text("33.33%")
    photograph(tabs[ANA], "panel")


def test_the_panel_of_a_class_and_its_dialogs_work_by_keyboard_and_pass_axe(tabs):
    page, panel = tabs[ANA], "#statelab-panel"
    page.locator(panel).locator("summary, button").first.press(BACK)
    page.keyboard.press("Tab")  # only a focus that came by a key is drawn
    assert tab_through(ChromiumWindow(page), panel) == []
    assert violations(page, panel) == []
    for button in (
        lesson_in(page, SECOND).get_by_role("button", name="Submit"),
        page.get_by_role("button", name="Change password"),
    ):
        button.press("Enter")
        expect(page.locator(".jp-Dialog :focus")).to_be_visible()
        assert violations(page, ".jp-Dialog") == []
        page.keyboard.press("Escape")
        expect(button).to_be_focused()
        expect(button).to_have_attribute("aria-disabled", "false")


def test_a_renamed_notebook_gets_its_feedback_in_assignment_list_too(tabs):
    page = tabs[BO]
    open_assignment_list(page)
    page.locator("#assignments").get_by_role("button", name="Fetch Feedback").click()
    expect(page.get_by_text("(view feedback)")).to_be_visible()


def test_the_report_the_export_and_formgrader_agree_with_the_panel(hub, board):
    with board.expect_download() as download:
        board.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        rows = list(csv.reader(io.StringIO(archive.read("grades.csv").decode("utf-8-sig"))))
    assert {row[0]: row[-1] for row in rows[1:]} == {ANA: "33.33", BO: "90"}
    with board.context.expect_page() as opened:
        board.get_by_role("link", name="Report").click()
    expect(opened.value.locator("body")).to_contain_text("33.33%")
    opened.value.goto(f"{hub.url}/services/{hub.course_id}/formgrader/manage_students")
    row = opened.value.locator("#main-table tr", has_text=ANA)
    expect(row).to_contain_text("2 / 6")  # the third lesson isn't released
    expect(row).not_to_contain_text("None")
    opened.value.close()


def test_work_is_graded_on_submit_until_the_tries_are_used(hub, tabs, board):
    settings(board, THIRD).get_by_label("Grade on submit").fill("1")
    do(board, THIRD, "Set tries")
    do(board, THIRD, "Release")
    page = tabs[BO]
    press(page, THIRD, "Fetch")
    expect(lesson_in(page, THIRD)).to_contain_text("Tries left: 1 of 1")
    press(page, THIRD, "Submit")
    answer_dialog(page, "Submit anyway")
    expect(lesson_in(page, THIRD)).to_contain_text(re.compile("Tries left: 0 of 1.*Score: 0 / 3"))

    shell(hub, BO, f"rm -r {shlex.quote(str(next(hub.room.inbox.glob(f'{BO}+{THIRD}+*'))))}")
    show_tab(page, f"{THIRD}.ipynb")
    type_answer(page, "def double", ANSWERS["double"])
    press(page, THIRD, "Submit")
    expect(page.locator(".jp-Dialog")).to_contain_text("no tries left")
    answer_dialog(page, "Submit anyway")
    expect(page.locator("#statelab-panel [role=status]")).to_contain_text("You have submitted")
    assert "Nothing has changed" in do(board, THIRD, "Update")  # by now the service has looked
    expect(board.locator(f"[data-assignment='{THIRD}']")).to_contain_text("Not collected: 1")


def test_each_student_can_fetch_only_their_own_exam_paper(hub, tabs, board):
    def ask_for_paper(login):
        request = {"paper": "quiz", "student": ANA}
        script = (
            f"from statelab.class_link import ask; print(ask('{hub.room.class_socket}', {request}))"
        )
        return re.findall(r"paper-[0-9a-f]+", shell(hub, login, f"python -c {shlex.quote(script)}"))

    hub.as_staff("statelab exam quiz --topics 03 --problems 1")
    assert ask_for_paper(BO) == []
    do(board, "quiz", "Release")
    press(tabs[ANA], "quiz", "Fetch")
    expect(tabs[ANA].locator(".jp-Notebook:visible")).to_contain_text("is yours alone")
    photograph(tabs[ANA], "exam")
    shell(hub, BO, "nbgrader fetch_assignment quiz")
    for login in (ANA, BO):
        (code,) = ask_for_paper(login)
        assert code in (hub.room.home(login) / "quiz/quiz.ipynb").read_text()
    assert ask_for_paper(ANA) != ask_for_paper(BO)
    assert "paper-" not in (hub.room.outbox / "quiz/quiz.ipynb").read_text()


def test_a_student_changes_their_password(hub, tabs):
    page, old, new = tabs[BO], hub.passwords()[BO], "a longer pass phrase"
    for typed, told in (("not the password", "not your current"), (old, "is changed")):
        page.get_by_role("button", name="Change password").click()
        for field, text in zip(range(3), (typed, new, new), strict=True):
            page.locator(".jp-Dialog input").nth(field).fill(text)
        answer_dialog(page, "Change password")
        expect(page.locator(".jp-Dialog")).to_contain_text(told)
        answer_dialog(page, "Close")
    assert hub.log_in(BO, new)[1].status_code == 302


def test_the_instructor_adds_a_student_and_resets_a_password(hub, board):
    def told_password(login):
        expect(board.locator("#told")).to_contain_text(f"The password of {login} is now")
        return re.search(r"now (\S+)", board.locator("#told").inner_text())[1]

    board.get_by_role("link", name="Students").click()
    board.get_by_label("Login").fill(LATE)
    board.get_by_label("First name").fill("<b>Late")
    board.get_by_role("button", name="Add", exact=True).click()
    assert hub.log_in(LATE, told_password(LATE))[1].status_code == 302
    expect(board.locator(f"[data-student='{LATE}']")).to_contain_text("<b>Late")
    photograph(board, "class-students")
    board.once("dialog", lambda dialog: dialog.accept())
    board.locator(f"[data-student='{BO}']").get_by_role("button").click()
    assert hub.log_in(BO, told_password(BO))[1].status_code == 302
    for login in (TEACHER.upper(), "../root"):
        board.get_by_label("Login").fill(login)
        board.get_by_role("button", name="Add", exact=True).click()
        expect(board.locator("#told.failed")).to_contain_text(re.compile(login[-4:], re.I))


def test_a_student_reaches_no_route_of_the_class_page(hub):
    script = "from statelab_grader.hub.service.handlers import ROUTES; print('\\n'.join(ROUTES))"
    for pattern in hub.as_staff(f"python -c {shlex.quote(script)}").split():
        assert any(re.fullmatch(pattern, path) for paths in AS_ROUTES.values() for path in paths)
    session = hub.open_server(ANA)
    page = session.get(f"{hub.url}/user/{ANA}/lab").text
    token = json.loads(re.search(r'id="jupyter-config-data"[^>]*>(.*?)</', page, re.S)[1])["token"]
    fields = {"assignment": THIRD, "login": BO, "on": "no", "format": "csv", "count": "9"}
    for headers in ({}, {"Authorization": f"token {token}"}):
        for method, paths in AS_ROUTES.items():
            for path in paths:
                address = f"{hub.url}/services/{hub.room.class_service}/{path}"
                data = fields if method == "POST" else None
                reply = session.request(method, address, headers=headers, data=data)
                assert reply.status_code == 403, (method, path)
    script = f"from statelab.class_link import ask; ask('{hub.room.account_socket}', {{}})"
    assert "PermissionError" in hub.shell(ANA, f"python -c {shlex.quote(script)}").stderr


def test_a_student_who_takes_too_much_memory_loses_only_their_kernel(hub, tabs):
    if "does not let the hub limit memory" in hub.output:
        pytest.skip("this system allows no limit, and the hub has said so")
    page = tabs[BO]
    type_answer(page, "def double", "much = b'x' * 1_200_000_000")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".jp-Dialog")).to_contain_text("appears to have died")
    answer_dialog(page, "Ok")
    refresh(page)
    wait_until(lambda: lesson_in(page, THIRD).count())

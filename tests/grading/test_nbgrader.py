"""The course stays nbgrader's: its own commands, and Formgrader in a browser, share the pipeline.

These also name what `converters` and `gradebook` assume of nbgrader's internals.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from statelab_grader.course.folder import lock_course, open_course
from statelab_grader.course.history import read_history
from support.browser import serve_jupyterlab
from support.courses import (
    EXERCISES,
    NAME,
    as_files,
    cell_of,
    command,
    edit_source,
    grade_course,
    hand_in,
    insert,
    notebook_with,
    solved,
    with_settings,
)
from support.gradebooks import nbgraders_gradebook

pytestmark = pytest.mark.slow

RECEIPTS = {"timestamp.txt": b"2030-01-01 00:00:00.000000 UTC", "submission_secret.txt": b"abc"}
SCRIPT = "<img src=x onerror='window.hacked=1'><script>window.hacked=1</script>"


def mixed():
    notebook = solved(keep_history=EXERCISES["keep_history"].wrong[0].source)
    notebook["cells"].append(cell_of(notebook, "double-check"))  # stock nbgrader stops the batch
    return notebook


@pytest.fixture
def course(course, sandbox, tmp_path):
    (tmp_path / "exchange").mkdir()
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n")
        config.write(f"c.Grader.allow_unconfined = {bool(sandbox.missing)}\n")
    return open_course(course.root)


def totals(course):
    with nbgraders_gradebook(course) as gradebook:
        return {each.student_id: each.score for each in gradebook.assignment_submissions(NAME)}


def test_nbgraders_commands_give_the_same_grades_and_pages(course, sandbox, tmp_path):
    hand_in(course, "solved", {**as_files(solved()), **RECEIPTS})
    hand_in(course, "untouched", json.dumps(notebook_with()).encode("utf-8-sig"))
    hand_in(course, "mixed", mixed())
    hand_in(course, "empty", b"")
    twin = open_course(shutil.copytree(course.root, tmp_path / "twin"))
    grade_course(twin, sandbox)

    graded = command("nbgrader", "autograde", NAME, cwd=course.root)
    assert graded.returncode == 1
    assert f"{NAME}.ipynb is empty" in graded.stderr
    assert totals(course) == totals(twin) == {"solved": 6, "untouched": 0, "mixed": 4}

    assert command("nbgrader", "generate_feedback", NAME, cwd=course.root).returncode == 0
    for student in totals(course):
        ours, theirs = (each.submission(NAME, student).feedback for each in (twin, course))
        assert ours.read_text() == theirs.read_text()
    assert grade_course(course, sandbox)["mixed"].state == "unchanged"

    assert command("nbgrader", "release_feedback", NAME, cwd=twin.root).returncode == 0
    released = {path.read_text() for path in (tmp_path / "exchange").rglob("*.html")}
    assert released == {each.feedback.read_text() for each in twin.submissions()}


def test_autograde_waits_for_the_course_and_loses_nothing(course, sandbox):
    ann = hand_in(course, "ann", {f"{NAME}-1.ipynb": solved()})
    bob = hand_in(course, "bob", solved())
    grade_course(course, sandbox)
    with nbgraders_gradebook(course) as gradebook:
        written = gradebook.find_grade("explain-answer", NAME, NAME, "ann")
        written.manual_score, written.needs_manual_grade = 2, False
        gradebook.db.commit()
    hand_in(course, "bob", b"")
    hand_in(course, "cy", {"my work.ipynb": mixed()})
    with_settings(
        course,
        "c.Autograde.post_convert_hook = lambda notebooks, **_: print('after', *notebooks)",
        "c.Autograde.autograde_preprocessors = ['nbgrader.preprocessors.ClearOutput']",
    )

    program = [Path(sys.executable).with_name("nbgrader"), "autograde", NAME, "--force"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with lock_course(course):
        autograde = subprocess.Popen(program, cwd=course.root, **pipes)
        assert any("Waiting for it" in line for line in autograde.stdout)
        assert totals(course) == {"ann": 8, "bob": 6}
    with autograde:
        log = autograde.stdout.read()

    assert autograde.returncode == 1
    assert totals(course) == {"ann": 8, "bob": 6, "cy": 4}
    assert ann.autograded.exists() and bob.autograded.exists()
    assert "bob: NOT GRADED; the gradebook keeps the earlier grade" in log
    assert "Traceback" not in log and "graded by hand" not in log
    assert [entry.score.total for entry in read_history(course, "cy")] == [4]
    hooked = [Path(line).parts[-3] for line in log.splitlines() if line.startswith("after")]
    assert sorted(hooked) == ["ann", "cy"]
    assert not any(cell.get("outputs") for cell in json.loads(ann.autograded.read_text())["cells"])


def test_generate_feedback_follows_the_late_policy_and_keeps_a_problems_page(course, sandbox):
    ann = hand_in(course, "ann", {**as_files(solved()), **RECEIPTS})
    bob = hand_in(course, "bob", solved())
    grade_course(course, sandbox)
    hand_in(course, "bob", b"")
    grade_course(course, sandbox)
    with_settings(course, "c.Term.due = {'01': '2029-12-31 12:00Z'}")
    with_settings(course, "c.Term.late_percent_per_day = 50")
    done = command("nbgrader", "generate_feedback", NAME, cwd=course.root)
    assert f"{NAME}, ann: 6 → 3." in done.stderr
    assert "3 of 8" in ann.feedback.read_text()
    assert "Not graded yet" in bob.feedback.read_text()


def test_generate_assignment_does_not_change_what_a_manual_grade_is_out_of_unseen(course, sandbox):
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)
    with nbgraders_gradebook(course) as gradebook:
        written = gradebook.find_grade("explain-answer", NAME, NAME, "ann")
        written.manual_score, written.needs_manual_grade = 2, False
        gradebook.db.commit()
    edit_source(
        course, lambda n: cell_of(n, "explain-answer")["metadata"]["nbgrader"].update(points=9)
    )
    done = command("nbgrader", "generate_assignment", NAME, "--force", cwd=course.root)
    assert done.returncode == 0, done.stderr
    assert grade_course(course, sandbox)["ann"].marks.unconfirmed == ("explain-answer",)


def hostile():
    code = (
        f"from IPython.display import *\ndisplay(HTML({SCRIPT!r}), Javascript('window.hacked=1'))"
    )
    code += f"\nprint({SCRIPT!r})\nraise type({SCRIPT!r}, (Exception,), {{}})({SCRIPT!r})"
    notebook = insert(mixed(), "double-answer", code)
    insert(notebook, "double-answer", SCRIPT, "raw")
    insert(notebook, "double-answer", f"```\n````\n{SCRIPT}\n$$\n{SCRIPT}", "markdown")
    cell_of(notebook, "intro")["source"] += f"\n{SCRIPT}"
    cell_of(notebook, "explain-answer")["source"] = f"Totals add up. {SCRIPT}"
    return notebook


def test_formgraders_buttons_work_and_a_students_markup_stays_text(course, page, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "config").mkdir()
    root = home / "root" / "course"
    config = (course.root / "nbgrader_config.py").read_text()
    (home / "config/nbgrader_config.py").write_text(
        f"{config}c.CourseDirectory.root = {str(root)!r}"
    )
    with serve_jupyterlab(home) as server:
        course = open_course(shutil.copytree(course.root, root))
        submission = hand_in(course, "mallory", {**as_files(hostile()), **RECEIPTS})
        released = course.path("release", NAME) / f"{NAME}.ipynb"
        before = released.read_text()
        released.unlink()
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())

        def press(address, button):
            page.goto(f"{server.url}formgrader/{address}?token={server.token}")
            page.locator(f"tbody td.{button} a").first.click()
            page.locator(".modal-title", has_text="Success").wait_for()

        press("manage_assignments", "assign")
        assert released.read_text() == before
        press(f"manage_submissions/{NAME}", "autograde")
        assert totals(course) == {"mallory": 4}

        with nbgraders_gradebook(course) as gradebook:
            notebook = gradebook.find_submission_notebook(NAME, NAME, "mallory").id
        page.goto(f"{server.url}formgrader/submissions/{notebook}/")
        page.wait_for_load_state("networkidle")
        assert page.evaluate("window.hacked") is None
        assert page.locator("#notebook img").count() == 0
        assert page.locator("body").inner_text().count(SCRIPT) >= 6
        assert page.get_by_text("One point for each key").is_visible()  # the rubric
        for field, text in (
            ("explain-answer", "1.5"),
            ("explain-answer-comment", f"Good. {SCRIPT}"),
        ):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(f"[id='{field}']", text)
                page.locator(f"[id='{field}']").blur()
        press(f"manage_submissions/{NAME}", "generate-feedback")

    page.unroute_all()
    page.goto(submission.feedback.as_uri())
    assert page.locator(".fb-total").inner_text() == "5.5 of 8 points"
    assert f"Good. {SCRIPT}" in page.locator("blockquote").inner_text()
    assert page.evaluate("window.hacked") is None


def test_configuring_nbgrader_does_not_load_langchain():
    script = (
        "import sys, statelab_grader, traitlets.config\n"
        "statelab_grader.configure(traitlets.config.Config())\n"
        "assert not {'pydantic', 'langchain_core', 'langgraph'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

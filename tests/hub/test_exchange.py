"""Submitting and collecting, with this process as the only student."""

import errno
import json
import logging
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

if sys.platform != "linux":
    pytest.skip("a classroom needs Linux", allow_module_level=True)

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.utils import parse_utc

from statelab_grader.course.folder import open_course
from statelab_grader.hub import collecting
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.desk import submitting
from statelab_grader.workflows import student_changes
from support.downloads import enrol, students


class Exchange:
    def __init__(self, folder):
        self.folder, self.course = folder, folder / "staff/course"
        self.inbox, self.work = folder / "exchange/state/inbound", folder / "home/lesson"
        self.collected = self.course / "submitted/s1/lesson"
        for path in (self.inbox, self.work, folder / "exchange/state/outbound/lesson"):
            path.mkdir(parents=True)
        (self.work / "lesson.ipynb").write_text("first")

    def submit(self, student="s1"):
        before = set(self.inbox.iterdir())
        self._start(submitting.Submit, student, assignment_dir=str(self.work.parent))
        (delivery,) = set(self.inbox.iterdir()) - before
        return delivery

    def collect(self, student="*"):
        self._start(collecting.Collect, student, update=True)

    def _start(self, kind, student, **options):
        course = CourseDirectory(root=str(self.course), course_id="state")
        course.assignment_id, course.student_id = "lesson", student
        options |= {"root": str(self.folder / "exchange"), "cache": str(self.folder / "cache")}
        kind(course, Authenticator(), log=logging.getLogger("exchange"), **options).start()


@pytest.fixture
def exchange(tmp_path, monkeypatch):
    monkeypatch.setattr(collecting.Collect, "owners", lambda self: {os.getuid(): "s1"})
    return Exchange(tmp_path)


def test_the_latest_submission_is_collected_with_its_receipts(exchange):
    exchange.submit()
    exchange.collect()
    (exchange.work / "lesson.ipynb").write_text("second")
    delivery = exchange.submit()
    exchange.collect()
    for name in ("lesson.ipynb", "timestamp.txt", "submission_secret.txt"):
        assert (exchange.collected / name).read_text() == (delivery / name).read_text()


def test_others_have_no_access_to_a_submission(exchange):
    delivery = exchange.submit()
    assert not any(path.stat().st_mode & 0o007 for path in (delivery, *delivery.iterdir()))


def test_a_submission_cut_short_by_a_full_disk_does_not_replace_the_last(exchange, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    whole = exchange.submit()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ExchangeError, match="Nothing was submitted: No space left"):
        exchange.submit()
    assert list(exchange.inbox.iterdir()) == [whole]


def test_too_much_is_refused_rather_than_left_out(exchange):
    with (exchange.work / "data.bin").open("wb") as file:
        file.truncate(101 * 10**6)
    with pytest.raises(ExchangeError, match="100 MB"):
        exchange.submit()


def test_a_folder_without_a_notebook_is_refused(exchange):
    (exchange.work / "lesson.ipynb").unlink()
    with pytest.raises(ExchangeError, match="no notebook"):
        exchange.submit()


def test_work_under_anothers_name_is_left_and_reported(exchange, caplog):
    exchange.submit(student="s2")
    exchange.collect()
    assert "handed in by s1" in caplog.text
    assert not (exchange.course / "submitted").exists()


def test_links_and_pipes_are_not_collected(exchange):
    (exchange.folder / "answers").mkdir()
    (exchange.folder / "answers/key").write_text("secret")
    delivery = exchange.submit()
    (delivery / "file").symlink_to(exchange.folder / "answers/key")
    (delivery / "folder").symlink_to(exchange.folder / "answers")
    os.mkfifo(delivery / "pipe")
    (exchange.inbox / "s1+lesson+2999-01-01+x").symlink_to(exchange.folder / "answers")
    exchange.collect()
    names = {path.name for path in exchange.collected.iterdir()}
    assert names == {"lesson.ipynb", "timestamp.txt", "submission_secret.txt"}


@pytest.mark.parametrize("stated", ["2001-01-01 00:00:00 UTC", "2999-01-01", "soon", ""])
def test_the_time_is_when_the_work_arrived_whatever_its_name_says(exchange, stated):
    exchange.submit().rename(exchange.inbox / f"s1+lesson+{stated}+x")
    exchange.collect()
    time = parse_utc((exchange.collected / "timestamp.txt").read_text())
    assert abs(datetime.now(UTC) - time.replace(tzinfo=UTC)) < timedelta(minutes=5)


def test_collected_work_keeps_its_time_when_the_inbox_is_restored_from_a_backup(exchange):
    exchange.submit()
    exchange.collect()
    (exchange.collected / "timestamp.txt").write_text(earlier := "2001-01-01 00:00:00 UTC")
    exchange.collect()
    assert (exchange.collected / "timestamp.txt").read_text() == earlier


def test_a_missing_receipt_is_made_up_for_so_that_releasing_feedback_goes_on(exchange):
    (exchange.submit() / "submission_secret.txt").unlink()
    exchange.collect()
    assert (exchange.collected / "submission_secret.txt").read_text().isalnum()


def test_an_instructors_trial_is_collected_only_by_name(exchange, caplog):
    exchange.course.mkdir(parents=True)
    Classroom(exchange.folder, "state", "", "", people={"s1": "instructor"}).save()
    exchange.submit()
    with caplog.at_level(logging.INFO):
        exchange.collect()
    assert "s1 is an instructor" in caplog.text
    assert not exchange.collected.exists()
    exchange.collect("s1")
    assert (exchange.collected / "lesson.ipynb").read_text() == "first"


@pytest.mark.parametrize("asked", ["*", "new"])
def test_work_from_a_renamed_students_old_account_goes_to_the_new_id(
    exchange, pristine_course, asked
):
    course = open_course(shutil.copytree(pristine_course.root, exchange.course))
    enrol(course, "id\ns1\n")
    student_changes.rename(course, "s1", "new")
    exchange.submit()
    exchange.collect(asked)
    assert [path.name for path in (exchange.course / "submitted").iterdir()] == ["new"]


def test_the_hub_enrols_students_by_name_and_leaves_instructors_out(course):
    def ask(task, request=()):
        program = [sys.executable, "-m", "statelab_grader.hub.course_tasks", task, course.root]
        return json.loads(subprocess.check_output(program, input=json.dumps(request), text=True))

    ask("enrol", {"s1": ["Ann", "Invented", ""], "t1": ["", "", ""]})
    ask("leave_out", ["t1"])
    assert students(course) == {"s1": "Ann Invented", "t1": ""}
    assert course.excluded_among(students(course)) == {"t1"}
    assert ask("describe")[0] == ["s1"]

"""Collects from the exchange. nbgrader's own class believes whatever a student's folder says."""

import fnmatch
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect

from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records
from statelab_grader.grading.work import RECEIPTS, SECRET_FILE, TIMESTAMP_FILE
from statelab_grader.hub import accounts, classroom
from statelab_grader.hub.inbox import Delivery, read_delivery
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError


class Collect(ExchangeCollect):  # type: ignore[misc]
    """One bad folder costs nobody else their submission."""

    def owners(self) -> dict[int, str]:
        return accounts.logins_by_uid(classroom.current())

    def init_src(self) -> None:
        inbox = Path(self.root, self.coursedir.course_id, "inbound")
        if not os.access(inbox, os.R_OK):
            self.fail(say("hub.collect.no_inbox", path=inbox))
        self._owners, assignment = self.owners(), self.coursedir.assignment_id
        self._renamed = self._present_ids()
        paths = self._wanted(inbox.glob(f"[!.]*+{assignment}+*"))
        found = (self._read(path, whole=False) for path in paths)
        due = self._due_date(assignment) if self.before_duedate else None
        latest_last = sorted(
            filter(None, found), key=lambda each: (due is not None and each.time <= due, each.time)
        )
        self._chosen = {each.student: each.path for each in latest_last}

    def copy_files(self) -> None:
        assignment, collected = self.coursedir.assignment_id, 0
        for student, path in sorted(self._chosen.items()):
            folder = self.coursedir.submitted_directory
            target = Path(self.coursedir.format_path(folder, student, assignment))
            if (delivery := self._read(path, whole=True)) and self._supersedes(delivery, target):
                _store(delivery, target)
                collected += 1
        shown = {"collected": collected, "count": len(self._chosen), "assignment": assignment}
        self.log.info("%s", say("hub.collect.done", **shown))

    def _present_ids(self) -> dict[str, str]:
        """By an earlier one, whose account stays after a rename, unless it is a student again."""
        course = Course(self.coursedir, self.config)
        if not (renamed := read_records(course, Records).renamed):
            return {}
        with open_gradebook(course) as gradebook:
            students = {student.id for student in gradebook.students()}
        return {old: new for old, new in renamed.items() if old not in students}

    def _instructors(self) -> set[str]:
        room = classroom.find_by_course(Path(self.coursedir.root))
        return (
            {name for name in room.people if room.people[name] == "instructor"} if room else set()
        )

    def _wanted(self, paths: Iterable[Path]) -> Iterator[Path]:
        """An instructor's trial is collected only when it is asked for by name."""
        pattern, instructors, trials = self.coursedir.student_id or "*", self._instructors(), set()
        for path in paths:
            login = path.name.partition("+")[0]
            if login in instructors and login != pattern:
                trials.add(login)
            elif fnmatch.fnmatchcase(self._renamed.get(login, login), pattern):
                yield path
        for login in sorted(fnmatch.filter(trials, pattern)):
            self.log.info("%s", say("hub.collect.trial", login=login))

    def _read(self, path: Path, *, whole: bool) -> Delivery | None:
        try:
            delivery = read_delivery(path, self._owners, whole=whole)
            return replace(delivery, student=self._renamed.get(delivery.student, delivery.student))
        except (StatelabError, OSError, RecursionError) as error:
            self.log.warning("%s", say("hub.collect.left", name=ascii(path.name), cause=error))
            return None

    def _due_date(self, assignment: str) -> datetime | None:
        with open_gradebook(Course(self.coursedir, self.config)) as gradebook:
            return gradebook.due_dates().get(assignment)

    def _supersedes(self, delivery: Delivery, target: Path) -> bool:
        if not target.is_dir():
            return True
        # The same work keeps its time, even if a restored backup has made the inbox look newer.
        names = delivery.files.keys() - {TIMESTAMP_FILE}
        kept = {target / name: delivery.files[name] for name in names}
        if all(path.is_file() and path.read_bytes() == data for path, data in kept.items()):
            return False
        earlier = self.coursedir.get_existing_timestamp(str(target))
        if self.before_duedate:
            return bool(earlier != delivery.time)
        return bool(self.update and (earlier is None or delivery.time > earlier))


def _store(delivery: Delivery, target: Path) -> None:
    secret = delivery.files.get(SECRET_FILE, b"")
    if not re.fullmatch(rb"[0-9a-f]+", secret):
        secret = secrets.token_hex(64).encode()
    submitted = delivery.files.items()
    files = {name: data for name, data in submitted if Path(name).parts[0] not in RECEIPTS}
    files[TIMESTAMP_FILE] = f"{delivery.time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
    files[SECRET_FILE] = secret
    draft = target.with_name(f".{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    for name, data in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(data)
    shutil.rmtree(target, ignore_errors=True)  # the inbox still has it
    draft.rename(target)

"""What the class page's buttons do. Each returns the lines that tell the instructor of it."""

import logging
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory

from statelab_grader import kernel
from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.deadlines import due_dates
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.students import Student, StudentIndex, is_valid_id
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.service.term import Tries
from statelab_grader.locale import say, user_error
from statelab_grader.options import processor_count
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.statelab_api import StatelabError, ask
from statelab_grader.workflows import releasing
from statelab_grader.workflows.exam import set_opened
from statelab_grader.workflows.grade import GradingResult, grade_all, open_sandbox
from statelab_grader.workflows.grade_summary import Summary
from statelab_grader.workflows.refresh import refresh_scores

Progress = Callable[[int, int], None]  # how many are done, of how many

MAX_TRIES = 100
MAX_NAME_LENGTH = 128


class _Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.all: list[str] = []
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.all.append(record.getMessage())
        if record.levelno >= logging.WARNING:
            self.warnings.append(record.getMessage())


def use_exchange(
    course: Course, step: str, assignment: str, student: str = "*", **options: Any
) -> tuple[Any, _Lines]:
    """Run one of the exchange's steps as its nbgrader command would."""
    log, lines = logging.Logger("exchange"), _Lines()
    log.addHandler(lines)
    directory = CourseDirectory(config=course.config, assignment_id=assignment, student_id=student)
    given = {"coursedir": directory, "authenticator": Authenticator(config=course.config)}
    factory = ExchangeFactory(config=course.config)
    action = getattr(factory, step)(config=course.config, log=log, **given, **options)
    try:
        action.start()
    except ExchangeError as error:
        raise StatelabError(str(error)) from error
    return action, lines


def release(course: Course, room: Classroom, assignment: str) -> list[str]:
    before = files_in(room.outbox / assignment)
    with lock_course(course):
        releasing.release(course, assignment)
        _, lines = use_exchange(course, "ReleaseAssignment", assignment, force=True)
    is_same = before == files_in(room.outbox / assignment)
    entry = "same" if is_same else "updated" if before else "released"
    return [say(f"class_page.done.{entry}"), *lines.warnings]


def files_in(folder: Path) -> dict[Path, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def collect(course: Course, assignment: str, student: str = "*") -> list[str]:
    with lock_course(course):
        return use_exchange(course, "Collect", assignment, student)[1].all


def grade(
    course: Course, assignment: str, progress: Progress, students: Collection[str] | None = None
) -> list[GradingResult]:
    results: list[GradingResult] = []
    with Sandbox(kernel) as sandbox:
        open_sandbox(sandbox, course)
        with lock_course(course):
            found = course.submissions(assignment)
            work = [each for each in found if students is None or each.student in students]
            progress(0, len(work))
            for done in grade_all(course, work, sandbox, jobs=processor_count()):
                results.append(done)
                progress(len(results), len(work))
    return results


def collect_and_grade(course: Course, assignment: str, progress: Progress) -> list[str]:
    lines, summary = collect(course, assignment), Summary()
    results = grade(course, assignment, progress)
    for done in results:
        summary.add(done)
    counts = {
        s: sum(done.state == s for done in results) for s in ("graded", "unchanged", "problem")
    }
    return [*lines, say("class_page.done.graded", **counts), *summary.changes]


def return_feedback(course: Course, assignment: str) -> list[str]:
    changes = refresh_scores(course, assignment)
    with lock_course(course):
        done, lines = use_exchange(course, "ReleaseFeedback", assignment)
    return [say("class_page.done.returned", count=len(done.returned)), *lines.warnings, *changes]


def set_deadline(course: Course, assignment: str, time: str) -> list[str]:
    if assignment in due_dates(course):
        raise user_error("class_page.refused.due_in_config", assignment=assignment)
    with lock_course(course), open_gradebook(course) as gradebook:
        if not time and any(
            name == assignment for name, _ in read_records(course, Records).extended
        ):
            raise user_error("class_page.refused.has_extensions")
        gradebook.set_deadlines({assignment: _deadline(time)}, {})
    entry = "deadline" if time else "no_deadline"
    return [say(f"class_page.done.{entry}"), *_rescored(course, assignment)]


def set_extension(course: Course, assignment: str, student: str, time: str) -> list[str]:
    with lock_course(course), open_gradebook(course) as gradebook:
        if student not in {each.id for each in gradebook.students()}:
            raise user_error("hub.accounts.no_student", login=student)
        records, deadline = read_records(course, Records), _deadline(time)
        granted = records.granted.setdefault(assignment, {})
        if deadline is None:
            granted.pop(student, None)
        elif (due := gradebook.due_dates().get(assignment)) is None:
            raise user_error("class_page.refused.no_due")
        elif deadline <= due:
            raise user_error("class_page.refused.not_later")
        else:
            granted[student] = deadline.isoformat()
        write_records(course, records)
    entry = "extension" if time else "no_extension"
    return [say(f"class_page.done.{entry}", student=student), *_rescored(course, assignment)]


def _deadline(time: str) -> datetime | None:
    return parse_datetime(time, None, is_deadline=True) if time else None


def _rescored(course: Course, assignment: str) -> list[str]:
    changes = refresh_scores(course, assignment)
    return [*changes, say("class_page.done.return_again")] if changes else []


def set_tries(course: Course, assignment: str, count: str) -> list[str]:
    if not (count.isascii() and count.isdigit() and len(count) < 9 and int(count) <= MAX_TRIES):
        raise user_error("class_page.refused.tries", most=MAX_TRIES)
    with lock_course(course):
        tries = read_records(course, Tries)
        tries.try_limits[assignment] = int(count)
        write_records(course, tries)
    return [say(f"class_page.done.{'tries' if int(count) else 'no_tries'}", count=int(count))]


def open_exam(course: Course, assignment: str, *, is_opened: bool) -> list[str]:
    changes = set_opened(course, assignment, is_opened=is_opened)
    return [say(f"exam.{'opened' if is_opened else 'closed'}", name=assignment), *changes]


def add_student(course: Course, room: Classroom, student: Student) -> list[str]:
    """One who is in the gradebook already, from a class list, only gets the account."""
    if not is_valid_id(student.id):
        raise user_error("hub.logins.bad", login=repr(student.id[:MAX_NAME_LENGTH]))
    with lock_course(course), open_gradebook(course) as gradebook:
        known = StudentIndex(gradebook.students()).with_id(student.id)
        login = min(known, default=student.id)
        if now := read_records(course, Records).renamed.get(login):
            raise user_error("class_page.refused.renamed", login=login, now=now)
        if course.excluded_among([login]) and not room.find_login(login):
            raise user_error("class_page.refused.dropped", login=login)
        password = _ask_root(room, "add", login)
        if not known:
            gradebook.save_students([student])
    return [say("class_page.done.password", login=login, password=password)]


def reset_password(room: Classroom, login: str) -> list[str]:
    return [say("class_page.done.password", login=login, password=_ask_root(room, "reset", login))]


def _ask_root(room: Classroom, action: str, login: str) -> str:
    try:
        reply = ask(str(room.account_socket), {"do": action, "login": login}, seconds=60)
    except OSError as error:
        raise user_error("class_page.refused.no_root", cause=error) from error
    if "error" in reply:
        raise StatelabError(reply["error"])
    return str(reply["password"])

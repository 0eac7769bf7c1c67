"""What root asks Formgrader's account to do, since a course's config is code that staff edit."""

import contextlib
import json
import sys
from collections import Counter
from dataclasses import astuple
from pathlib import Path
from typing import Any

from statelab_grader.course.folder import Course, lock_course, open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.roll import read_roll, read_unfinished_roll, set_listed, write_roll
from statelab_grader.course.students import Student
from statelab_grader.hub import accounts
from statelab_grader.hub.classroom import GRADER, Classroom
from statelab_grader.hub.programs import ProgramFailed, run
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    StatelabError,
    catalogue,
    read_notebook,
    statelab_metadata,
)


def run_as_grader(room: Classroom, task: str, request: object = ()) -> Any:
    # Until it is upgraded, a classroom has its own release's copy, which may have another name.
    is_release_1 = (room.grader_packages / "statelab_grader/hub/errands.py").exists()
    module = "statelab_grader.hub.errands" if is_release_1 else __name__
    try:
        reply = run(
            *(room.python, "-P", "-m", module, task, room.course),
            user=accounts.uid_and_gid(room, GRADER),
            variables={**room.variables(GRADER), "HOME": str(room.home(GRADER))},
            stdin=json.dumps(request),
        )
    except ProgramFailed as error:
        raise StatelabError(error.cause) from error
    return json.loads(reply.splitlines()[-1])


def describe(course: Course) -> tuple[list[str], str, list[tuple[str, ...]]]:
    """Who needs an account, the language that most lessons are in, and every student in full."""
    languages: Counter[str] = Counter()
    for name in course.assignments():
        with contextlib.suppress(StatelabError):
            notebook = read_notebook(course.path("source", name) / f"{name}.ipynb")
            languages[str(statelab_metadata(notebook).get("language"))] += 1
    known = (name for name, _ in languages.most_common() if name in catalogue.languages())
    with open_gradebook(course) as gradebook:
        students = gradebook.students()
    dropped = read_unfinished_roll(course.private).dropped
    logins = [student.id for student in students if student.id not in dropped]
    return logins, next(known, DEFAULT_LANGUAGE), list(map(astuple, students))


def _enrol(course: Course) -> None:
    """It is sent each login with the first name, last name and address."""
    details = json.load(sys.stdin)
    with lock_course(course), open_gradebook(course) as gradebook:
        known = {student.id for student in gradebook.students()}
        new = details.keys() - known - read_records(course, Records).renamed.keys()
        gradebook.save_students([Student(login, *details[login]) for login in sorted(new)])


def _leave_out(course: Course) -> None:
    """So that what an instructor hands in as a trial is in no report or export."""
    logins = json.load(sys.stdin)
    if set(logins).issubset(read_unfinished_roll(course.private).dropped):
        return
    with lock_course(course):
        roll = read_roll(course.private)
        for login in logins:
            set_listed(roll.dropped, login, is_listed=True)
        write_roll(course.private, roll)


def _try_sandbox(course: Course) -> str:
    from statelab_grader import kernel
    from statelab_grader.sandbox.client import Sandbox
    from statelab_grader.workflows.grade import open_sandbox

    with Sandbox(kernel) as sandbox:
        return open_sandbox(sandbox, course)


if __name__ == "__main__":
    # These names stay: a newer `statelab hub` calls the copy that a classroom has installed.
    tasks: dict[str, Any] = {
        "describe": describe,
        "enrol": _enrol,
        "leave_out": _leave_out,
        "confine": _try_sandbox,
    }
    try:
        print(json.dumps(tasks[sys.argv[1]](open_course(Path(sys.argv[2])))))
    except StatelabError as error:
        sys.exit(str(error))

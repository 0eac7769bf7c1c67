"""What root asks Formgrader's account to do, since a course's config is code that staff edit."""

import contextlib
import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from statelab_grader.course.folder import Course, open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.students import Student
from statelab_grader.hub import accounts
from statelab_grader.hub.classroom import GRADER, Classroom
from statelab_grader.hub.programs import ProgramFailed, run
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    StatelabError,
    about,
    catalogue,
    read_notebook,
)


def run_as_grader(room: Classroom, task: str, logins: Sequence[str] = ()) -> Any:
    try:
        reply = run(
            *(room.python, "-P", "-m", __name__, task, room.course),
            user=accounts.uid_and_gid(room, GRADER),
            variables={**room.variables(GRADER), "HOME": str(room.home(GRADER))},
            stdin=json.dumps(list(logins)),
        )
    except ProgramFailed as error:
        raise StatelabError(error.cause) from error
    return json.loads(reply.splitlines()[-1])


def describe(course: Course) -> tuple[list[str], str]:
    """The gradebook's students, and the language that most lessons are in."""
    languages: Counter[str] = Counter()
    for name in course.assignments():
        with contextlib.suppress(StatelabError):
            notebook = read_notebook(course.path("source", name) / f"{name}.ipynb")
            languages[str(about(notebook).get("language"))] += 1
    known = (name for name, _ in languages.most_common() if name in catalogue.languages())
    with open_gradebook(course) as gradebook:
        return [student.id for student in gradebook.students()], next(known, DEFAULT_LANGUAGE)


def _enrol(course: Course) -> None:
    with open_gradebook(course) as gradebook:
        new = set(json.load(sys.stdin)) - {student.id for student in gradebook.students()}
        gradebook.save_students([Student(login) for login in sorted(new)])


def _try_sandbox(course: Course) -> str:
    from statelab_grader import kernel
    from statelab_grader.sandbox.client import Sandbox
    from statelab_grader.workflows.grade import open_sandbox

    with Sandbox(kernel) as sandbox:
        return open_sandbox(sandbox, course)


if __name__ == "__main__":
    # These names stay: a newer `statelab hub` calls the copy that a classroom has installed.
    tasks: dict[str, Any] = {"describe": describe, "enrol": _enrol, "confine": _try_sandbox}
    try:
        print(json.dumps(tasks[sys.argv[1]](open_course(Path(sys.argv[2])))))
    except StatelabError as error:
        sys.exit(str(error))

"""The term as the class service knows it: read once, and again when one of its files changes."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from statelab_grader.course.deadlines import apply_deadlines, due_dates
from statelab_grader.course.directory import database_file
from statelab_grader.course.folder import CONFIG_FILE, Course, lock_course, open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.scores import Assignment, Scorebook
from statelab_grader.course.students import Student
from statelab_grader.hub import accounts, classroom
from statelab_grader.hub.classroom import Classroom


@dataclass
class Tries:
    """A section of the course's records. The keys are assignments."""

    try_limits: dict[str, int] = field(default_factory=dict)
    # The names of the deliveries that were graded at once. A student could delete the folders.
    used_tries: dict[str, list[str]] = field(default_factory=dict)
    free_tries: dict[str, list[str]] = field(default_factory=dict)  # those that couldn't be graded


@dataclass(frozen=True)
class TermView:
    room: Classroom
    owners: Mapping[int, str]  # the login of each user id
    book: Scorebook  # whose gradebook is closed, so it can't read work
    released: frozenset[str]
    renamed: Mapping[str, str]
    due_in_config: frozenset[str]
    tries: Tries

    @property
    def course(self) -> Course:
        return self.book.course

    @cached_property
    def assignments(self) -> dict[str, Assignment]:
        """Those that are released, due or handed in."""
        return {each.name: each for each in self.book.assignments}

    @cached_property
    def students(self) -> dict[str, Student]:
        return {each.id: each for each in self.book.students}

    def student_of(self, login: str) -> str:
        """An account stays after its student's id has changed."""
        return login if login in self.students else self.renamed.get(login, login)

    def tries_left(self, assignment: str, student: str) -> int:
        logins = (name.partition("+")[0] for name in self.tries.used_tries.get(assignment, ()))
        used = sum(self.student_of(login) == student for login in logins)
        return max(0, self.tries.try_limits.get(assignment, 0) - used)


def read_term() -> TermView:
    room = classroom.current()
    course = open_course(room.course)
    released = frozenset(path.name for path in room.outbox.glob("[!.]*/"))
    with lock_course(course), open_gradebook(course) as gradebook:
        apply_deadlines(course, gradebook)
        return TermView(
            room,
            accounts.logins_by_uid(room),
            Scorebook(course, gradebook, None, also=released),
            released,
            read_records(course, Records).renamed,
            frozenset(due_dates(course)),
            read_records(course, Tries),
        )


def term_version(room: Classroom, course: Course | None) -> list[tuple[Path, int]]:
    """It differs once `read_term` would give something else."""
    paths = [room.staff, room.outbox, room.course / CONFIG_FILE]
    if course:
        paths += course.private.glob("*.json")
        paths += course.path("source", "any").parent.glob("*/*.ipynb")
        paths += filter(None, [database_file(course.directory.db_url)])
    version = []
    for path in paths:
        with contextlib.suppress(OSError):
            version.append((path, path.stat().st_mtime_ns))
    return sorted(version)

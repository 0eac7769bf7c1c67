"""`statelab student rename`, `merge`, `excuse` and `drop`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statelab_grader.locale import say
from statelab_grader.options import AssignmentArgument, CourseOption, argument, option
from statelab_grader.statelab_api import importing_quickly, new_app

if TYPE_CHECKING:
    from statelab_grader.course.folder import Course

StudentArgument = Annotated[str, argument("ID", "students.help.student")]
OldArgument = Annotated[str, argument("OLD", "students.help.old")]
NewArgument = Annotated[str, argument("NEW", "students.help.new")]
UndoOption = Annotated[bool, typer.Option("--undo", help=say("students.help.undo"))]


def register(app: typer.Typer) -> None:
    student = new_app(say("students.help.about"))
    for command in (rename, merge, excuse, drop):
        student.command(help=say(f"students.help.{command.__name__}"))(command)
    app.add_typer(student, name="student")


def rename(old: OldArgument, new: NewArgument, course: CourseOption = Path()) -> None:
    with importing_quickly():
        from statelab_grader.workflows import student_changes, summaries

    opened, hub_logins = _open(course)
    summaries.show(student_changes.rename(opened, old, new, hub_logins))


def merge(
    old: OldArgument,
    new: NewArgument,
    keep: Annotated[str, option("ID", "students.help.keep")] = "",
    undo: UndoOption = False,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.workflows import student_changes, summaries

    opened, hub_logins = _open(course)
    if undo:
        summaries.show(student_changes.unmerge(opened, old, new))
    else:
        summaries.show(student_changes.merge(opened, old, new, keep, hub_logins))


def excuse(
    student: StudentArgument,
    assignment: AssignmentArgument,
    undo: UndoOption = False,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.workflows import student_changes, summaries

    opened, _ = _open(course)
    summaries.show(student_changes.excuse(opened, student, assignment, undo=undo))


def drop(student: StudentArgument, undo: UndoOption = False, course: CourseOption = Path()) -> None:
    with importing_quickly():
        from statelab_grader.workflows import student_changes, summaries

    opened, hub_logins = _open(course)
    summaries.show(student_changes.drop(opened, student, hub_logins, undo=undo))


def _open(folder: Path) -> tuple["Course", list[str]]:
    """The course, and the logins of its hub if it has one."""
    from statelab_grader.course.folder import open_course
    from statelab_grader.hub.classroom import find_by_course

    course, room = open_course(folder), find_by_course(folder)
    return course, list(room.people) if room else []

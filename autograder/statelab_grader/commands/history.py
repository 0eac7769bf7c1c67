"""`statelab history`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say
from statelab_grader.options import CourseOption, argument
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("history.help"))(history)


def history(
    student: Annotated[str, argument("STUDENT", "students.help.student")],
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.history import student_history

    summaries.show(student_history(open_course(course), student))

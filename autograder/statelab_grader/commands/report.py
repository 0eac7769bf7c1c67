"""`statelab report`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say
from statelab_grader.options import CourseOption, option, require_suffix
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("lms.help.report"))(report)


def report(
    assignment: Annotated[str | None, typer.Argument(help=say("grading.help.assignment"))] = None,
    output: Annotated[Path | None, option("FILE", "lms.help.page", "--output", "-o")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows.report import write_report

    opened = open_course(course)
    page = write_report(opened, assignment, output and require_suffix(".html", output))
    print(say("report.done", page=page.resolve().as_uri()))

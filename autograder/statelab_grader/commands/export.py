"""`statelab export`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.lms import LmsName
from statelab_grader.locale import say
from statelab_grader.options import CourseOption, argument, option, require_suffix
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("lms.help.export"))(export)


def export(
    file: Annotated[Path, argument("FILE", "lms.help.grades")],
    lms: Annotated[LmsName, typer.Option("--format", help=say("lms.help.format"))] = "csv",
    assignment: Annotated[str | None, option("NAME", "grading.help.assignment")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.export import export_grades, setting_aside
        from statelab_grader.workflows.export_summary import export_summary

    path = require_suffix(".csv", file)
    with setting_aside(lms, path):
        opened = open_course(course)
    done = export_grades(opened, path, lms, assignment)
    summaries.show(export_summary(done, file))
    if done.is_premature:
        raise typer.Exit(1)

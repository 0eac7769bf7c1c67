"""`statelab roster`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say
from statelab_grader.options import CourseOption, EncodingOption, argument, option
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("lms.help.roster"))(roster)


def roster(
    file: Annotated[Path, argument("FILE", "lms.help.list")],
    id_column: Annotated[str, option("HEADING", "lms.help.id_column")] = "",
    encoding: EncodingOption = "",
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.hub.classroom import is_on_hub
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.roster import import_roster
        from statelab_grader.workflows.roster_summary import roster_summary

    result = import_roster(open_course(course), file, id_column, encoding, on_hub=is_on_hub(course))
    summaries.show(roster_summary(result))

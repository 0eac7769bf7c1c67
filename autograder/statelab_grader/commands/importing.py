"""`statelab handout` and `statelab import`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say, user_error
from statelab_grader.options import (
    AssignmentArgument,
    CourseOption,
    EncodingOption,
    argument,
    option,
    require_suffix,
)
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("lms.help.handout"))(handout)
    app.command("import", help=say("lms.help.import"))(import_)


def handout(
    assignment: AssignmentArgument,
    output: Annotated[Path | None, option("FILE", "lms.help.zip", "--output", "-o")] = None,
    course: CourseOption = Path(),
    answers: Annotated[bool, typer.Option("--answers", help=say("exam.help.answers"))] = False,
) -> None:
    with importing_quickly():
        from statelab_grader.course.exams import has_exam
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows.handout import write_handout

    opened = open_course(course)
    (name,) = opened.find_assignments(assignment)
    path = require_suffix(
        ".zip", output or Path(f"{name}-answers.zip" if answers else f"{name}.zip")
    )
    files, due = write_handout(opened, name, path, with_answers=answers)
    if answers:
        print(say("exam.answers", path=path))
    elif has_exam(opened, name):
        print(say("exam.handout", path=path, count=len(files), example=files[0]))
    else:
        print(say("lms.handout", path=path, files=", ".join(files)))
    if due:
        print(say("lms.due", time=due))


def import_(
    assignment: AssignmentArgument,
    download: Annotated[Path | None, argument("ZIP", "importing.help.download")] = None,
    times: Annotated[Path | None, option("FILE", "lms.help.times")] = None,
    encoding: EncodingOption = "",
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.import_summary import import_summary
        from statelab_grader.workflows.import_work import import_work

    if not download and not times:
        raise user_error("importing.done.no_download")
    opened = open_course(course)
    (name,) = opened.find_assignments(assignment)
    result = import_work(opened, name, download, times, encoding)
    summaries.show(import_summary(result, name, has_download=download is not None))
    if download and not result.changes and not result.times.timed:
        raise user_error("importing.done.nothing", path=download)

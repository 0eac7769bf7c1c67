"""A term's paperwork: `statelab roster`, `handout`, `import`, `export` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.commands.grading import importing_quickly
from statelab_grader.lms import LmsName
from statelab_grader.locale import say, user_error
from statelab_grader.options import CourseOption, argument, option

AssignmentArgument = Annotated[str, argument("ASSIGNMENT", "lms.help.assignment")]


def register(app: typer.Typer) -> None:
    app.command(help=say("lms.help.roster"))(roster)
    app.command(help=say("lms.help.handout"))(handout)
    app.command("import", help=say("lms.help.import"))(import_)
    app.command(help=say("lms.help.export"))(export)
    app.command(help=say("lms.help.report"))(report)


def roster(
    file: Annotated[Path, argument("FILE", "lms.help.list")],
    id_column: Annotated[str, option("HEADING", "lms.help.id_column")] = "",
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.roster import import_roster

    result = import_roster(open_course(course), file, id_column)
    summaries.show(summaries.roster_summary(result))


def handout(
    assignment: AssignmentArgument,
    output: Annotated[Path | None, option("FILE", "lms.help.zip", "--output", "-o")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows.handout import write_handout

    opened = open_course(course)
    (name,) = opened.find_assignments(assignment)
    path = _require_suffix(".zip", output or Path(f"{name}.zip"))
    files, due = write_handout(opened, name, path)
    print(say("lms.handout", path=path, files=", ".join(files)))
    if due:
        print(say("lms.due", time=due))


def import_(
    assignment: AssignmentArgument,
    download: Annotated[Path, argument("ZIP", "lms.help.download")],
    times: Annotated[Path | None, option("FILE", "lms.help.times")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.import_work import import_work

    opened = open_course(course)
    (name,) = opened.find_assignments(assignment)
    result = import_work(opened, name, download, times)
    summaries.show(summaries.import_summary(result, name))
    if not result.changes:
        raise user_error("lms.intake.nothing", path=download)


def export(
    file: Annotated[Path, argument("FILE", "lms.help.grades")],
    lms: Annotated[LmsName, typer.Option("--format", help=say("lms.help.format"))] = "csv",
    assignment: Annotated[str | None, option("NAME", "grading.help.assignment")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.export import export_grades

    done = export_grades(open_course(course), _require_suffix(".csv", file), lms, assignment)
    summaries.show(summaries.export_summary(done, file))


def report(
    assignment: Annotated[str | None, typer.Argument(help=say("grading.help.assignment"))] = None,
    output: Annotated[Path | None, option("FILE", "lms.help.page", "--output", "-o")] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import open_course
        from statelab_grader.workflows.report import write_report

    opened = open_course(course)
    page = write_report(opened, assignment, output and _require_suffix(".html", output))
    print(say("report.done", page=page.resolve().as_uri()))


def _require_suffix(suffix: str, path: Path) -> Path:
    """So that a slip can't overwrite a notebook or the gradebook."""
    if path.suffix.lower() != suffix:
        raise user_error("lms.suffix", path=path, suffix=suffix)
    return path

"""`statelab init` and `statelab grade`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say
from statelab_grader.options import CourseOption, argument, option
from statelab_grader.startup import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("grading.help.init"))(init)
    app.command(help=say("grading.help.grade"))(grade)


def init(
    folder: Annotated[Path, argument("DIR", "grading.help.folder")],
    lang: Annotated[str | None, option("CODE", "grading.help.lang")] = None,
    lessons: Annotated[list[str] | None, option("PATH", "grading.help.lessons")] = None,
    update: Annotated[bool, typer.Option("--update", help=say("grading.help.update"))] = False,
) -> None:
    with importing_quickly():
        from statelab_grader.workflows.init import chosen_lessons, init_course

    paths = chosen_lessons(folder, lessons or [], update=update)
    for name, change in init_course(folder, *paths, language=lang, update=update):
        print(say(f"init.{change}", name=name))
    print(say("init.done", folder=folder))


def grade(
    assignment: Annotated[str | None, typer.Argument(help=say("grading.help.assignment"))] = None,
    course: CourseOption = Path(),
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=256, help=say("grading.help.jobs"))
    ] = None,
    force: Annotated[bool, typer.Option("--force", help=say("grading.help.force"))] = False,
    allow_unconfined: Annotated[
        bool, typer.Option("--allow-unconfined", help=say("grading.help.allow_unconfined"))
    ] = False,
) -> None:
    from statelab_grader import kernel
    from statelab_grader.sandbox.client import Sandbox

    with Sandbox(kernel) as sandbox:  # first, so that it warms up while nbgrader is imported
        with importing_quickly():
            from statelab_grader.course.folder import open_course
            from statelab_grader.workflows.grade_summary import grade_with_progress, show

        opened = open_course(course)
        summary = grade_with_progress(
            opened, sandbox, assignment, jobs=jobs, force=force, allow_unconfined=allow_unconfined
        )
    show(summary, opened)

"""`statelab init` and `statelab grade`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say, user_error
from statelab_grader.options import CourseOption, argument, option
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("grading.help.init"))(init)
    app.command(help=say("grading.help.grade"))(grade)


def init(
    folder: Annotated[Path, argument("DIR", "grading.help.folder")],
    lang: Annotated[str | None, option("CODE", "grading.help.lang")] = None,
    lessons: Annotated[list[str] | None, option("PATH", "grading.help.lessons")] = None,
    update: Annotated[bool, typer.Option("--update", help=say("init.help.update"))] = False,
    discard_edits: Annotated[
        bool, typer.Option("--discard-edits", help=say("init.help.discard_edits"))
    ] = False,
) -> None:
    with importing_quickly():
        from statelab_grader.course.folder import CONFIG_FILE
        from statelab_grader.workflows.init import chosen_lessons, init_course, lessons_without_file

    if discard_edits and not lessons:
        raise user_error("init.discard_which")
    is_new = not (folder / CONFIG_FILE).is_file()
    paths = chosen_lessons(folder, lessons or [], update=update)
    changes = init_course(folder, *paths, language=lang, update=update, discard_edits=discard_edits)
    if update and not lessons:
        changes = itertools.chain(changes, lessons_without_file(folder))
    for name, change in changes:
        print(say(f"init.{change}", name=name))
    if is_new:
        print(say("init.done", folder=folder.resolve()))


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

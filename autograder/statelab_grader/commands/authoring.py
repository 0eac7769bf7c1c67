"""`statelab new` and `statelab verify`: an instructor's own lessons."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say, user_error
from statelab_grader.options import SECONDS_PER_CELL, TimeLimit, argument


def register(app: typer.Typer) -> None:
    app.command(help=say("authoring.help.new"))(new)
    app.command(help=say("authoring.help.verify_own"))(verify)


def new(
    file: Annotated[Path, argument("FILE", "authoring.help.file")],
) -> None:
    from statelab_grader.lessons.scaffold import new_lesson

    print(say("authoring.new.done", path=new_lesson(file.expanduser())))


def verify(
    paths: Annotated[list[Path] | None, argument("[PATH]...", "authoring.help.paths")] = None,
    show: Annotated[bool, typer.Option("--show", help=say("authoring.help.show"))] = False,
    time_limit: TimeLimit = SECONDS_PER_CELL,
) -> None:
    from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson
    from statelab_grader.lessons.verify import proof, showing, trials

    files: list[Path] = []
    for path in paths or [Path.cwd()]:
        if not (found := lesson_files(path.expanduser())):
            raise user_error("authoring.no_lessons", path=path)
        files += [file for file in found if file not in files]
    settings = trials.TrialSettings(time_limit)
    if show:
        for file in files:
            print(showing.feedback_text(read_lesson(file), None, settings))
        return
    folders = [bundled_lessons(), *(file.parent for file in files)]
    neighbours = [lesson for folder in folders for lesson in lesson_files(folder)]
    linkable = {lesson.stem: lesson for lesson in (*neighbours, *files)}
    proof.verify(files, proof.ProofOptions(linkable, settings))

"""`statelab hub start` and `statelab hub remove`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say, user_error
from statelab_grader.options import CourseOption, EncodingOption, option
from statelab_grader.statelab_api import new_app

YesOption = Annotated[bool, typer.Option("--yes", help=say("hub.help.yes"))]


def register(app: typer.Typer) -> None:
    hub = new_app(say("hub.help.about"))
    hub.command(help=say("hub.help.start"))(start)
    hub.command(help=say("hub.help.remove"))(remove)
    app.add_typer(hub, name="hub")


def start(
    course: CourseOption = Path(),
    students: Annotated[Path | None, option("FILE", "hub.help.students")] = None,
    instructor: Annotated[list[str] | None, option("LOGIN", "hub.help.instructor")] = None,
    url: Annotated[str | None, option("ADDRESS", "hub.help.url")] = None,
    folder: Annotated[Path | None, option("DIR", "hub.help.folder", "--dir")] = None,
    python: Annotated[Path | None, option("PATH", "hub.help.python")] = None,
    yes: YesOption = False,
    encoding: EncodingOption = "",
) -> None:
    _require_root()
    from statelab_grader.hub import plans

    request = plans.Request(course, students, instructor or (), url, folder, python, yes, encoding)
    plans.start(request)


def remove(course: CourseOption = Path(), yes: YesOption = False) -> None:
    _require_root()
    from statelab_grader.hub import plans

    plans.remove(course, yes)


def _require_root() -> None:
    if sys.platform != "linux":
        raise user_error("hub.needs.linux")
    if os.geteuid() != 0:
        command = shlex.join([sys.executable, "-m", "statelab", *sys.argv[1:]])
        raise user_error("hub.needs.root", command=command)

"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from statelab_grader.locale import say

CourseOption = Annotated[Path, typer.Option("--course", metavar="DIR", help=say("cli.course"))]
TimeLimit = Annotated[
    float,
    typer.Option(metavar="SECONDS", min=0.1, max=3600, help=say("authoring.help.time_limit")),
]

SECONDS_PER_CELL = 20.0


def option(metavar: str, help_entry: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=say(help_entry))


def argument(metavar: str, help_entry: str) -> Any:
    return typer.Argument(metavar=metavar, help=say(help_entry))


def processor_count() -> int:
    """The default for how many jobs run at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

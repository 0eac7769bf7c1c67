"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from statelab_grader.locale import say, user_error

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


AssignmentArgument = Annotated[str, argument("ASSIGNMENT", "lms.help.assignment")]
EncodingOption = Annotated[str, option("NAME", "lms.help.encoding")]


def require_suffix(suffix: str, path: Path) -> Path:
    """So that a slip can't overwrite a notebook or the gradebook."""
    if path.suffix.lower() != suffix:
        raise user_error("lms.suffix", path=path, suffix=suffix)
    return path

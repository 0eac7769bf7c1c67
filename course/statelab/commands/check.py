"""`statelab check`: run notebooks afresh, and show in the terminal how their checks went."""

from pathlib import Path
from typing import Annotated

import typer

from statelab.locale import say

SECONDS_PER_CELL = 60.0


def check(
    notebooks: Annotated[
        list[Path], typer.Argument(metavar="NOTEBOOK...", help=say("cli.check.notebooks"))
    ],
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, help=say("cli.check.time_limit"))
    ] = SECONDS_PER_CELL,
) -> None:
    from statelab.commands.check_report import check_notebooks

    if not check_notebooks(notebooks, time_limit):
        raise typer.Exit(1)

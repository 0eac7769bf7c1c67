"""The grader's subcommands: each module here adds its own to the `statelab` command.

These modules import the heavy parts inside their commands, so that `statelab --help` is quick.
"""

import importlib
import pkgutil

import typer


def register(app: typer.Typer) -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").register(app)

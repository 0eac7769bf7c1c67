"""The `statelab` command. Other packages add subcommands through the `statelab.commands` entry
point. Commands import their heavy parts when they run, so that `--help` is quick.
"""

import sys
from importlib import metadata
from typing import Annotated

import typer

from statelab.commands.check import check
from statelab.commands.progress import progress
from statelab.commands.show import show
from statelab.commands.start import start
from statelab.commands.translate import translate
from statelab.commands.update import update
from statelab.errors import plain_errors
from statelab.locale import say, user_error

ENTRY_POINTS = "statelab.commands"

_FIRST_GRADER_COMMANDS = ("init", "grade", "hub", "new")
_ANY_ARGUMENTS = {"ignore_unknown_options": True, "allow_extra_args": True, "help_option_names": []}


def main() -> None:
    run_app(application())


def run_app(app: typer.Typer, name: str = "statelab") -> None:
    """Run `app`, and print only the message of a `StatelabError`."""
    with plain_errors():
        app(prog_name=name)


def application() -> typer.Typer:
    app = new_app(say("cli.about"))
    app.callback()(_options)
    for_jupyterlab = {"ignore_unknown_options": True}
    app.command(help=say("cli.start.about"), context_settings=for_jupyterlab)(start)
    app.command(help=say("cli.check.about"))(check)
    app.command(help=say("cli.progress.about"))(progress)
    app.command(help=say("cli.update.about"))(update)
    app.command(help=say("cli.translate.about"))(translate)
    app.command(help=say("cli.show.about"))(show)
    entry_points = metadata.entry_points(group=ENTRY_POINTS)
    if not entry_points:
        for name in _FIRST_GRADER_COMMANDS:
            app.command(name, hidden=True, context_settings=_ANY_ARGUMENTS)(_require_grader)
    for entry_point in entry_points:
        try:
            _require_same_version(entry_point.dist)
            entry_point.load()(app)
        except Exception as error:  # a broken add-on must not lock a learner out
            print(say("cli.broken_commands", name=entry_point.value, cause=error), file=sys.stderr)
    return app


def _require_grader(context: typer.Context) -> None:
    raise user_error("cli.no_grader", name=context.info_name)


def _require_same_version(package: metadata.Distribution | None) -> None:
    """A newer grader asks this itself, but an older one would fail in the middle of a command."""
    ours = metadata.version("statelab")
    if package and package.name == "statelab-grader" and package.version != ours:
        raise user_error("cli.other_version", ours=ours, graders=package.version)


def new_app(about: str) -> typer.Typer:
    return typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"statelab {metadata.version('statelab')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help=say("cli.version")),
    ] = False,
) -> None:
    pass

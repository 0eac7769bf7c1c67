"""What `statelab check` prints."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from statelab.checking.progress import as_table
from statelab.checking.wording import as_text
from statelab.errors import StatelabError
from statelab.locale import say, use_language
from statelab.notebook_file import find_notebooks
from statelab.setup_cell import is_lesson
from statelab.study.rerun import Rerun, rerun


def check_notebooks(notebooks: Sequence[Path], seconds_per_cell: float) -> bool:
    """Run each notebook and print how it went. Return whether all of them pass."""
    console, all_pass = Console(highlight=False), True
    for path in find_notebooks(notebooks, is_lesson):
        try:
            with console.status(Text(say("cli.check.running", name=path))):
                result = rerun(path, seconds_per_cell)
        except StatelabError as error:
            print(error, file=sys.stderr)
            all_pass = False
            continue
        with use_language(result.language):
            _show(console, path, result)
        all_pass &= result.passes
    return all_pass


def _show(console: Console, path: Path, result: Rerun) -> None:
    def write(text: str, style: str = "") -> None:
        console.print(Text(_printable(text), style), soft_wrap=True)

    write(f"{path}\n", "bold")
    for note in result.notes:
        write(f"{note}\n", "yellow")
    for entry in result.checks:
        outcome = result.outcomes.get(entry.id)
        if outcome is None:
            write(say("cli.check.not_run", title=entry.title) + "\n", "yellow")
        elif outcome.status == "wrong":
            write(entry.title, "bold")
            write(as_text(outcome) + "\n")
    console.print(as_table(result.checks, result.outcomes))
    console.print()


def _printable(text: str) -> str:
    """Without control characters, by which a value in the state could command the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else repr(c)[1:-1] for c in text)

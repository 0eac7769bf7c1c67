"""What `statelab check` prints."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from statelab.checking.wording import as_text
from statelab.errors import StatelabError
from statelab.locale import say, use_language
from statelab.notebook_file import find_notebooks
from statelab.setup_cell import is_lesson
from statelab.study.course import course_progress, language_of, one_per_lesson
from statelab.study.rerun import Rerun, rerun
from statelab.tracking.model import ExerciseProgress
from statelab.tracking.tables import course_table, lesson_table, printable


def check_notebooks(notebooks: Sequence[Path], seconds_per_cell: float) -> bool:
    """Run each notebook and print how it went. Return whether all of them pass."""
    console, all_pass = Console(highlight=False), True
    results: dict[Path, Sequence[ExerciseProgress]] = {}
    paths = find_notebooks(notebooks, is_lesson)
    for path in paths:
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
        results[path] = result.exercises
    folders = [path.expanduser() for path in notebooks if path.expanduser().is_dir()]
    if folders or len(paths) > 1:
        with use_language(language_of(paths[0].parent)):
            _show_course(console, paths, results)
    return all_pass


def _show_course(
    console: Console, paths: Sequence[Path], results: Mapping[Path, Sequence[ExerciseProgress]]
) -> None:
    """As `statelab progress` does, it counts one notebook for each lesson of a folder."""
    folders = {path.parent for path in paths}
    rows = {}
    for folder in sorted(folders):
        lessons = [each for each in course_progress(folder) if each.path in paths]
        for lesson in lessons:
            name = lesson.label if len(folders) == 1 else str(lesson.path)
            rows[name] = results.get(lesson.path) if lesson in one_per_lesson(lessons) else None
    if rows:
        console.print(course_table(rows))


def _show(console: Console, path: Path, result: Rerun) -> None:
    def write(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), soft_wrap=True)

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
    console.print(lesson_table(result.exercises))
    console.print()

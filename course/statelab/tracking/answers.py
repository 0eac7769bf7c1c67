"""Where a notebook's model answers come from, if it may have any. This package holds none."""

import json
from collections.abc import Callable
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from statelab.editions import INDEX, read_editions
from statelab.errors import StatelabError
from statelab.locale import user_error
from statelab.notebook_file import NotebookNode, as_dict, statelab_metadata

ANSWERS_FORMAT = 1
CLASS_MARK = "in_class"  # in the metadata of each notebook that a course releases
PAPERS_MARK = "papers"  # in that of a generated exam, with the topic of each exercise
ENTRY_POINTS = "statelab.answers"
MAX_BYTES = 5_000_000


def answers_file_name(lesson: str) -> str:
    return f"{lesson}.answers.json"


def is_from_a_class(notebook: NotebookNode) -> bool:
    """A handout, or an instructor's own: a source notebook or a graded one."""
    noted = as_dict(notebook.metadata.get("statelab"))
    is_source = any("starter" in as_dict(cell.metadata.get("statelab")) for cell in notebook.cells)
    return is_source or CLASS_MARK in noted or "results" in noted


def has_model_answers(path: Path, notebook: NotebookNode, lesson: str) -> bool:
    try:
        answers_source(path, notebook, lesson)
    except StatelabError:
        return False
    return True


def answers_source(path: Path, notebook: NotebookNode, lesson: str) -> Callable[[str], Any]:
    """A function from a language to the answers. It raises if this notebook may have none."""
    if (file := path.with_name(answers_file_name(lesson))).is_file():
        return lambda language: _read(file)
    if is_from_a_class(notebook) or not read_editions(lesson).checks:
        raise user_error("answers.in_class", file=file.name)
    # An older handout has no mark, and an editor may drop it. So a lack of it proves nothing.
    if not statelab_metadata(notebook) or not path.with_name(INDEX).is_file():
        raise user_error("answers.not_own_course")
    if (provider := _provider()) is None:
        raise user_error("answers.no_grader")
    return partial(_provided, provider, lesson)


@cache
def _provider() -> metadata.EntryPoint | None:
    return next(iter(metadata.entry_points(group=ENTRY_POINTS)), None)


def _provided(provider: metadata.EntryPoint, lesson: str, language: str) -> Any:
    return provider.load()(lesson, language)


def _read(file: Path) -> Any:
    try:
        with file.open("rb") as opened:
            return json.loads(opened.read(MAX_BYTES))
    except (OSError, ValueError, RecursionError):
        raise user_error("answers.damaged", file=file.name) from None

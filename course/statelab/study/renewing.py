"""Replace a notebook with the installed edition of its lesson, in its language or in another.

`update` and `translate` are both this. The learner's work stays, and so does the old file.
"""

import itertools
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from statelab.editions import INDEX, read_editions
from statelab.errors import StatelabError
from statelab.files import replacing
from statelab.locale import catalogue, say, user_error
from statelab.notebook_file import NotebookNode, find_notebooks, read_notebook, statelab_metadata
from statelab.setup_cell import identify
from statelab.study.course import read_saved
from statelab.study.folder import bundled_notebooks, copy_missing, course_language
from statelab.study.lesson_cells import Originals, match_cells
from statelab.study.translate_cells import translate_cells
from statelab.study.update_cells import Changes, is_outdated, is_unknown_edition, update_cells
from statelab.tracking.answers import is_from_a_class

_INDEX = Path(INDEX).stem


def is_course_notebook(notebook: NotebookNode) -> bool:
    """Whether it is a lesson or the index, and not a learner's own scratch notebook."""
    return _identity(notebook) is not None


def can_be_updated(notebook: NotebookNode) -> bool:
    try:
        identity = _identity(notebook)
        return identity is not None and _needs_update(notebook, *identity, name="")
    except StatelabError:
        return False


def update_all(paths: Sequence[Path]) -> Iterator[str | StatelabError]:
    """What came of each notebook that was not up to date. A course's folder gets new lessons."""
    for path in find_notebooks(paths, is_course_notebook):
        try:
            if told := update_file(path):
                yield told
        except StatelabError as error:
            yield error
    for folder in (path.expanduser().resolve() for path in paths):
        if language := course_language(folder):
            for path in copy_missing(bundled_notebooks(language), folder):
                yield say("cli.update.new", name=path.name)


def update_file(path: Path) -> str | None:
    """Return what to tell the learner, or None if the notebook was up to date."""
    notebook, lesson, language = _open(path)
    if not _needs_update(notebook, lesson, language, name=path):
        return None
    changes = _update(notebook, lesson, language)
    backup = replace_notebook(path, notebook)
    return "\n".join(
        [say("cli.update.done", name=path, backup=backup.name), *describe_changes(changes)]
    )


def translate_file(path: Path, language: str) -> str:
    """Return what to tell the learner. An earlier edition has no translation, so it is updated."""
    notebook, lesson, present = _open(path)
    if present == language:
        return say("cli.translate.already", name=path)
    if not (_bundled(lesson, present).is_file() and _bundled(lesson, language).is_file()):
        raise user_error("cli.translate.none", name=path, lesson=lesson, language=language)
    originals, notes = _originals(lesson, present), []
    if not match_cells(notebook, originals):
        raise user_error("cli.translate.unrecognised", name=path, lesson=lesson)
    if can_be_updated(notebook):
        notes += [
            say("cli.translate.updated"),
            *describe_changes(_update(notebook, lesson, present)),
        ]
    if kept := translate_cells(notebook, originals, read_notebook(_bundled(lesson, language))):
        notes.append(say("cli.translate.kept", cells=", ".join(kept)))
    backup = replace_notebook(path, notebook)
    return "\n".join([say("cli.translate.done", name=path, backup=backup.name), *notes])


def _open(path: Path) -> tuple[NotebookNode, str, str]:
    notebook = read_notebook(path)
    if (identity := _identity(notebook)) is None:
        raise user_error("cli.check.not_a_lesson", name=path)
    if path.resolve() == _bundled(*identity).resolve():
        raise user_error("cli.start.original", folder=path.parent)
    return notebook, *identity


def _identity(notebook: NotebookNode) -> tuple[str, str] | None:
    is_index = "index" in (cell.get("id") for cell in notebook.cells)
    if (
        is_index
        and "lesson" not in statelab_metadata(notebook)
        and "language" in statelab_metadata(notebook)
    ):
        return _INDEX, statelab_metadata(notebook)["language"]
    return identify(notebook)


def _bundled(lesson: str, language: str) -> Path:
    return bundled_notebooks(language) / f"{lesson}.ipynb"


def _originals(lesson: str, language: str) -> Originals:
    own = _bundled(lesson, language)
    others = (own.parents[1] / code / own.name for code in catalogue.languages())
    translations = [read_saved(path) for path in others if path != own and path.is_file()]
    return Originals(read_saved(own), translations, read_editions(lesson).earlier_cells)


def _needs_update(notebook: NotebookNode, lesson: str, language: str, name: object) -> bool:
    """It raises for a notebook that is not statelab's to update."""
    if is_from_a_class(notebook) or not _bundled(lesson, language).is_file():
        raise user_error("cli.update.in_class", name=name)
    originals = _originals(lesson, language)
    if lesson == _INDEX:
        index = match_cells(notebook, originals)["index"]
        return bool(index.source.strip() != originals.cells["index"].source)
    if is_unknown_edition(notebook, originals):
        raise user_error("cli.update.unknown", name=name)
    if not match_cells(notebook, originals):
        raise user_error("cli.translate.unrecognised", name=name, lesson=lesson)
    return is_outdated(notebook, originals)


def _update(notebook: NotebookNode, lesson: str, language: str) -> Changes:
    originals = _originals(lesson, language)
    if lesson != _INDEX:
        return update_cells(notebook, originals)
    match_cells(notebook, originals)["index"].source = originals.cells["index"].source
    return Changes(others=["index"])


def describe_changes(changes: Changes) -> Iterator[str]:
    for kind, cells in vars(changes).items():
        names = ", ".join(cell.removesuffix("-check").removesuffix("-answer") for cell in cells)
        if cells:
            yield f"  {say(f'cli.update.changes.{kind}', count=len(cells), cells=names)}"


def replace_notebook(named: Path, notebook: NotebookNode) -> Path:
    """The backup's name doesn't end in `.ipynb`, so that it is never graded in its place."""
    path = named.resolve()
    backup = free_name(path, "bak")
    text = json.dumps(notebook, ensure_ascii=False, indent=1, sort_keys=True) + "\n"
    try:
        with replacing(path) as draft:
            draft.write_bytes(text.encode(errors="backslashreplace"))  # JSON's own escape
            shutil.copymode(path, draft)
            shutil.copy2(path, backup)
    except OSError as error:
        raise user_error("cli.translate.unwritable", name=named, cause=error.strerror) from error
    return backup


def free_name(path: Path, suffix: str) -> Path:
    names = (f"{path.name}.{suffix}{number if number > 1 else ''}" for number in itertools.count(1))
    return next(path.with_name(name) for name in names if not os.path.lexists(path.parent / name))

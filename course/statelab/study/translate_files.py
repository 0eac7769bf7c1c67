"""Replace a notebook with its translation, and keep the file that it was."""

import itertools
import json
import os
import re
import shutil
from pathlib import Path

from nbformat import NotebookNode

from statelab.files import replacing
from statelab.locale import DEFAULT_LANGUAGE, say, user_error
from statelab.notebook_file import about, read_notebook
from statelab.setup_cell import find_setup_cell, setup_arguments
from statelab.study.folder import INDEX, bundled_notebooks
from statelab.study.translate_cells import translate_cells


def is_course_notebook(notebook: NotebookNode) -> bool:
    """Whether it is a lesson or the index, and not a learner's own scratch notebook."""
    return _identity(notebook) is not None


def translate_file(path: Path, language: str) -> str:
    """Return what to tell the learner."""
    notebook = read_notebook(path)
    if (identity := _identity(notebook)) is None:
        raise user_error("cli.check.not_a_lesson", name=path)
    lesson, present = identity
    if present == language:
        return say("cli.translate.already", name=path)
    before, after = (bundled_notebooks(code) / f"{lesson}.ipynb" for code in (present, language))
    if not (before.is_file() and after.is_file()):
        raise user_error("cli.translate.none", name=path, lesson=lesson, language=language)
    if path.resolve() == before.resolve():
        raise user_error("cli.start.original", folder=path.parent)
    kept = translate_cells(notebook, read_notebook(before), read_notebook(after))
    if kept is None:
        raise user_error("cli.translate.unrecognised", name=path, lesson=lesson)
    try:
        backup = _replace(path.resolve(), notebook)
    except OSError as error:
        raise user_error("cli.translate.unwritable", name=path, cause=error.strerror) from error
    done = say("cli.translate.done", name=path, backup=backup.name)
    return f"{done}\n{say('cli.translate.kept', cells=', '.join(kept))}" if kept else done


def _identity(notebook: NotebookNode) -> tuple[str, str] | None:
    """Its lesson and language. The setup cell outlives an editor that drops metadata."""
    noted = about(notebook)
    if setup := find_setup_cell(notebook):
        given = setup_arguments(setup.source)
        noted |= {name: given[name] for name in ("lesson", "language") if name in given}
    if [cell.get("id") for cell in notebook.cells[:1]] == ["index"] and "language" in noted:
        noted.setdefault("lesson", Path(INDEX).stem)
    if not re.fullmatch(r"[\w-]+", noted.get("lesson", "")):
        return None
    return noted["lesson"], noted.get("language", DEFAULT_LANGUAGE)


def _replace(path: Path, notebook: NotebookNode) -> Path:
    """The backup's name doesn't end in `.ipynb`, so that it is never graded in its place."""
    names = (f"{path.name}.bak{number if number > 1 else ''}" for number in itertools.count(1))
    backup = next(path.with_name(name) for name in names if not os.path.lexists(path.parent / name))
    text = json.dumps(notebook, ensure_ascii=False, indent=1, sort_keys=True) + "\n"
    with replacing(path) as draft:
        draft.write_bytes(text.encode(errors="backslashreplace"))  # JSON's own escape
        shutil.copymode(path, draft)
        shutil.copy2(path, backup)
    return backup

"""The course's notebooks, and the learner's own copy of them."""

import os
from pathlib import Path

import statelab
from statelab.editions import INDEX
from statelab.errors import StatelabError
from statelab.files import write_file
from statelab.locale import user_error

DEFAULT_FOLDER = "my-course"

_PACKAGE = Path(statelab.__file__).resolve().parent


def bundled_notebooks(language: str) -> Path:
    """The notebooks inside a wheel or, for an editable install, the checkout's current ones."""
    root = _PACKAGE / "notebooks"
    if not root.is_dir():
        root = _PACKAGE.parents[1] / "notebooks"
    languages = sorted(index.parent.name for index in root.glob(f"*/{INDEX}"))
    if not languages:
        raise user_error("cli.start.no_notebooks", folder=root)
    if language not in languages:
        raise user_error("cli.start.no_language", language=language, known=", ".join(languages))
    return root / language


def copy_missing(source: Path, folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and leave the learner's exactly as they are."""
    if folder.parent == source.parent:
        raise user_error("cli.start.original", folder=folder)
    if folder.exists() and not folder.is_dir():
        raise user_error("cli.start.not_a_folder", folder=folder)
    copied = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in sorted(source.glob("*.ipynb")):
            target = folder / notebook.name
            if not os.path.lexists(target) or _is_outdated_index(target, source):
                # A half-written notebook would pass for the learner's work, and never be replaced.
                write_file(target, notebook.read_bytes())
                copied.append(target)
    except OSError as error:
        raise user_error("cli.start.unwritable", folder=folder, cause=error.strerror) from error
    return copied


def _is_outdated_index(path: Path, source: Path) -> bool:
    """An index that lacks some lessons, and holds nothing but its own read-only cell."""
    if path.name != INDEX or course_language(path.parent) != source.name:
        return False
    from statelab.notebook_file import read_notebook

    cells = [cell for cell in read_notebook(path).cells if cell.source.strip()]
    if [cell.get("id") for cell in cells] != ["index"]:
        return False
    lessons = (lesson.name for lesson in source.glob("*.ipynb") if lesson.name != INDEX)
    return any(f"({name})" not in cells[0].source for name in lessons)


def course_language(folder: Path) -> str | None:
    """The language of the course in `folder`, or None if it holds no course."""
    if not os.path.isfile(folder / INDEX):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return None
    from statelab.notebook_file import read_notebook, statelab_metadata

    try:
        return statelab_metadata(read_notebook(folder / INDEX)).get("language")
    except StatelabError:
        return None

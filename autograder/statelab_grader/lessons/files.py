"""Where lesson files are."""

import re
from collections.abc import Sequence
from pathlib import Path

from statelab_grader.locale import user_error


def is_lesson_name(name: str) -> bool:
    return bool(re.fullmatch(r"[^\W_][\w-]*", name)) and name != "index"


def lesson_files(path: Path) -> list[Path]:
    """The lesson at `path`, or those in that folder, in order."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise user_error("authoring.no_such_path", path=path)
    return [
        file
        for file in sorted(path.glob("*.py"))
        if "." not in file.stem and not file.stem.startswith(("_", "nbgrader_config"))
    ]


def named_lessons(folder: Path, names: Sequence[str]) -> list[Path]:
    """The lessons of `folder` with these names, numbers or paths; all of them for no name."""
    files = lesson_files(folder)
    if not files:
        raise user_error("authoring.no_lessons", path=folder)
    chosen = set()
    for name in names:
        stem = Path(name).stem
        matches = {file for file in files if stem in (file.stem, file.stem.partition("_")[0])}
        if not matches:
            known = ", ".join(file.stem for file in files)
            raise user_error("authoring.no_lesson", name=name, known=known)
        chosen |= matches
    return sorted(chosen) or files

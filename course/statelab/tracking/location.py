"""Which file a kernel's notebook is. Jupyter and VS Code say so; with others it is looked for."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from statelab.notebook_file import NotebookNode, UnreadableNotebook, read_notebook
from statelab.setup_cell import identify

MAX_NOTEBOOKS = 200  # in one folder


def named_notebooks(namespace: Mapping[str, Any]) -> list[Path]:
    """A name is out of date once the notebook has been renamed."""
    names = namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME")
    return [Path(name).absolute() for name in names if isinstance(name, str) and name]


def find_lesson(
    lesson: str, folder: Path, namespace: Mapping[str, Any]
) -> tuple[Path, NotebookNode] | None:
    likely = [*named_notebooks(namespace), folder / f"{lesson}.ipynb"]
    for path, notebook in readable_notebooks([*likely, *notebooks_in(folder)]):
        if (identity := identify(notebook)) and identity[0] == lesson:
            return path, notebook
    return None


def notebooks_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.ipynb"))[:MAX_NOTEBOOKS]


def readable_notebooks(paths: list[Path]) -> Iterator[tuple[Path, NotebookNode]]:
    for path in dict.fromkeys(paths):
        try:
            yield path, read_notebook(path)
        except UnreadableNotebook:
            continue

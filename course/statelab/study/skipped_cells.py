"""Whether a `NameError` comes from a lesson's cells that have not run in this kernel."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from statelab.bindings import cell_bindings
from statelab.editions import INDEX
from statelab.setup_cell import identify
from statelab.tracking.basis import checks_in
from statelab.tracking.location import named_notebooks, notebooks_in, readable_notebooks


def skipped_lesson_language(
    source: str, name: str, ran: Collection[str], folder: Path, namespace: Mapping[str, Any]
) -> str | None:
    """None if no skipped cell defines `name`. Else the lesson's language, or "" if unknown."""
    named = [path for path in named_notebooks(namespace) if path.is_file()]
    is_likely_course = not named and (folder / INDEX).is_file()
    for _, notebook in readable_notebooks(notebooks_in(folder) if is_likely_course else named):
        cells = [cell.source.rstrip() for cell in notebook.cells if cell.cell_type == "code"]
        is_saved = source.rstrip() in cells
        if (identity := identify(notebook)) is None or not (named or is_saved):
            continue
        # Where a cell is not saved yet, only the setup cell is sure to be above it.
        above = cells[: cells.index(source.rstrip()) if is_saved else 1]
        skipped = set(above) - {cell.rstrip() for cell in ran}
        if not is_saved and skipped:
            skipped = set(cells)  # no cell of the lesson has run
        if any(each.name == name for cell in skipped for each in cell_bindings(cell)):
            return identity[1]
    return "" if name == "check" and checks_in(source) else None

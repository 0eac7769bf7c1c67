"""What editors and students do to a notebook's cells."""

import ast
import copy

from support.courses import cell_of


def duplicate(notebook, cell_id, **changes):
    cell = cell_of(notebook, cell_id)
    twin = {**copy.deepcopy(cell), "id": "copy", **changes}
    notebook["cells"].insert(notebook["cells"].index(cell) + 1, twin)


def delete(notebook, cell_id):
    notebook["cells"].remove(cell_of(notebook, cell_id))


def move(notebook, cell_id, place):
    cell = cell_of(notebook, cell_id)
    notebook["cells"].remove(cell)
    notebook["cells"].insert(place, cell)


def strip(notebook, ids=False):
    notebook["metadata"] = {}
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        if ids:
            cell.pop("id", None)


def age(notebook):
    for cell in notebook["cells"]:
        cell["metadata"].get("nbgrader", {})["schema_version"] = 1


def edit(notebook, cell_id, **changes):
    cell_of(notebook, cell_id).update(changes)


def text_in(notebook, cell_id):
    return "".join(cell_of(notebook, cell_id)["source"])


def append(notebook, source, kind="code"):
    notebook["cells"].append({"cell_type": kind, "metadata": {}, "source": source})
    return notebook


def merge(notebook, cell_id, with_above):
    """As in JupyterLab, the selected cell keeps its type, its id and its metadata."""
    cells, cell = notebook["cells"], cell_of(notebook, cell_id)
    start = cells.index(cell) - with_above
    if 0 <= start < len(cells) - 1:
        cell["source"] = "\n\n".join("".join(each["source"]) for each in cells[start : start + 2])
        cells[start : start + 2] = [cell]


def split(notebook, cell_id, statement, copies_metadata):
    """Cut it above one of its statements, counted round from the second."""
    lines = text_in(notebook, cell_id).split("\n")
    try:
        parts = ast.parse("\n".join(lines)).body[1:]
    except SyntaxError:
        return
    if parts:
        cut = parts[statement % len(parts)]
        line = min(node.lineno for node in [cut, *getattr(cut, "decorator_list", ())]) - 1
        metadata = {} if copies_metadata else {"metadata": {}}
        duplicate(notebook, cell_id, id="half", source="\n".join(lines[line:]), **metadata)
        edit(notebook, cell_id, source="\n".join(lines[:line]))

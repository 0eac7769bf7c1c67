"""Bring a notebook's cells up to the installed edition of its lesson.

nbgrader's checksums say which edition a cell came from, and whether it was edited since.
"""

import ast
import copy
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import nbformat

from statelab.bindings import parse_cell
from statelab.editions import checksum_of, nbgrader_metadata, released_checksum
from statelab.fingerprints import code_digest
from statelab.notebook_file import NotebookNode
from statelab.study.lesson_cells import Originals, match_cells, role_of
from statelab.tracking.basis import checks_in

_OUR_METADATA = ("nbgrader", "statelab", "editable", "deletable")
_SETUP_LINE = re.compile(r"begin\(|from statelab import ABSENT, ")
_VALID_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass
class Changes:
    """Each list has the ids of cells."""

    checks: list[str] = field(default_factory=list)  # whose code is new
    others: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)  # the learner's edit stays beside the new cell
    starters: list[str] = field(default_factory=list)  # new, under an answer that stays


def is_unknown_edition(notebook: NotebookNode, originals: Originals) -> bool:
    """True if an instructor has changed it, or a newer statelab wrote it."""
    noted = (
        (name, released_checksum(cell)) for name, cell in match_cells(notebook, originals).items()
    )
    return any(checksum and not originals.knows(name, checksum) for name, checksum in noted)


def is_outdated(notebook: NotebookNode, originals: Originals) -> bool:
    matched = match_cells(notebook, originals)
    return bool(originals.cells.keys() - matched.keys()) or any(
        originals.is_earlier(name, cell) for name, cell in matched.items()
    )


def update_cells(notebook: NotebookNode, originals: Originals) -> Changes:
    """Change `notebook`. Each cell of the learner's own stays under the one that it followed."""
    matched, changes = match_cells(notebook, originals), Changes()
    own = _own_cells(notebook, matched, originals, changes)
    cells = own.get("", [])
    for name, new in originals.cells.items():
        if name in matched:
            cells += _updated(matched[name], new, originals, changes)
        else:
            changes.added.append(name)
            cells.append(copy.deepcopy(new))
        cells += own.get(name, [])
    notebook.cells, notebook.nbformat_minor = cells, max(5, notebook.nbformat_minor)
    notebook.metadata["statelab"] = originals.notebook.metadata.statelab
    notebook.metadata.setdefault("kernelspec", originals.notebook.metadata.kernelspec)
    return changes


def _own_cells(
    notebook: NotebookNode,
    matched: Mapping[str, NotebookNode],
    originals: Originals,
    changes: Changes,
) -> dict[str, list[NotebookNode]]:
    """By the lesson's cell above them. An edited cell that the lesson has dropped is one too."""
    names = {id(cell): name for name, cell in matched.items()}
    taken, above = set(originals.cells), ""
    own: dict[str, list[NotebookNode]] = {}
    for cell in notebook.cells:
        name = names.get(id(cell))
        if name in originals.cells:
            above = name
        elif name and not originals.is_edited(name, cell):
            changes.removed.append(name)
        else:
            if name:
                cell = _as_own(cell, cell.source)
            if not _VALID_ID.fullmatch(str(cell.get("id") or "")) or str(cell.id) in taken:
                cell["id"] = uuid.uuid4().hex[:8]
            taken.add(str(cell.id))
            own.setdefault(above, []).append(cell)
    return own


def _updated(
    cell: NotebookNode, new: NotebookNode, originals: Originals, changes: Changes
) -> Iterator[NotebookNode]:
    name, role = new.id, role_of(new)
    is_edited = originals.is_edited(name, cell)
    # Without its checksum, an edited cell may be of any edition.
    is_earlier = originals.is_earlier(name, cell) or (
        is_edited and not released_checksum(cell) and name in originals.earlier
    )
    if is_edited and (role == "answer" or not is_earlier):
        if is_earlier:
            changes.starters.append(name)
        yield _with_metadata(cell, new)
        return
    if is_edited and (kept := _additions(cell.source, role)):
        changes.doubled.append(name)
        yield _as_own(cell, kept)
    has_same_code = code_digest(cell.source) == code_digest(new.source)
    if checksum_of(cell.source, new) != released_checksum(new):
        (changes.checks if role == "check" and not has_same_code else changes.others).append(name)
    if cell.cell_type == new.cell_type == "code" and has_same_code and role != "progress":
        cell.source = new.source
        yield _with_metadata(cell, new)
    else:  # and without its outputs, since an old tick must not stand under a new check
        yield copy.deepcopy(new)


def _additions(source: str, role: str | None) -> str:
    """The part of an edited cell to keep: all but the old code of a check or of the setup."""
    if role not in ("check", "setup") or (tree := parse_cell(source)) is None:
        return source
    lines: list[str | None] = [*source.split("\n")]
    for statement in tree.body:
        decorators: Sequence[ast.expr] = getattr(statement, "decorator_list", ())
        first = min([statement.lineno, *(each.lineno for each in decorators)]) - 1
        text = "\n".join(source.split("\n")[first : statement.end_lineno])
        if checks_in(text) or _SETUP_LINE.match(text):
            lines[first : statement.end_lineno] = [None] * (text.count("\n") + 1)
    rest = "\n".join(line for line in lines if line is not None).strip("\n")
    is_setup_comment = role == "setup" and rest.startswith("#") and "\n" not in rest
    return "" if is_setup_comment else rest


def _with_metadata(cell: NotebookNode, new: NotebookNode) -> NotebookNode:
    cell.id = new.id
    ours = {key: new.metadata[key] for key in _OUR_METADATA if key in new.metadata}
    cell.metadata.update(copy.deepcopy(ours))
    return cell


def _as_own(cell: NotebookNode, source: str) -> NotebookNode:
    own: NotebookNode = nbformat.from_dict({**cell, "source": source, "id": uuid.uuid4().hex[:8]})
    if nbgrader_metadata(own):
        own.metadata = {}
    if source != cell.source and own.cell_type == "code":
        own.update(outputs=[], execution_count=None)
    return own

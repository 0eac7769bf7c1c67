"""Tell which cell of its lesson each cell of a notebook is, for `update` and `translate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from statelab.editions import checksum_of, nbgrader_metadata, released_checksum
from statelab.notebook_file import NotebookNode
from statelab.setup_cell import find_setup_cell
from statelab.tracking.basis import checks_in


@dataclass(frozen=True)
class Originals:
    """A lesson's cells as the course has ever released them."""

    notebook: NotebookNode  # the installed edition, in the learner's language
    translations: Sequence[NotebookNode] = ()
    earlier: Mapping[str, Sequence[str]] = field(default_factory=dict)  # checksums, by cell id

    @cached_property
    def cells(self) -> dict[str, NotebookNode]:
        return {cell.id: cell for cell in self.notebook.cells}

    @cached_property
    def _current(self) -> set[tuple[str, str]]:
        editions = (self.notebook, *self.translations)
        return {(cell.id, released_checksum(cell)) for each in editions for cell in each.cells}

    def knows(self, name: str, checksum: str) -> bool:
        return (name, checksum) in self._current or checksum in self.earlier.get(name, ())

    def is_edited(self, name: str, cell: NotebookNode) -> bool:
        return not self.knows(name, self._checksum(name, cell))

    def is_earlier(self, name: str, cell: NotebookNode) -> bool:
        earlier = self.earlier.get(name, ())
        return released_checksum(cell) in earlier or self._checksum(name, cell) in earlier

    def _checksum(self, name: str, cell: NotebookNode) -> str:
        return checksum_of(cell.source, self.cells.get(name, cell))


def match_cells(notebook: NotebookNode, originals: Originals) -> dict[str, NotebookNode]:
    """By id in the lesson. A copy of a cell is the learner's own, and so is not among them."""
    known = originals.cells.keys() | originals.earlier.keys()
    matched: dict[str, NotebookNode] = {}
    used: set[int] = set()

    def claim(pairs: Iterator[tuple[object, NotebookNode]]) -> None:
        for name, cell in pairs:
            is_free = isinstance(name, str) and name in known and name not in matched
            if is_free and id(cell) not in used:
                matched[str(name)] = cell
                used.add(id(cell))

    def unclaimed() -> Iterator[NotebookNode]:
        return (cell for cell in notebook.cells if id(cell) not in used)

    claim((cell.get("id"), cell) for cell in unclaimed())
    claim((nbgrader_metadata(cell).get("grade_id"), cell) for cell in unclaimed())
    # The rest is for an editor that drops ids and metadata.
    if missing := [name for name in originals.cells if name not in matched]:
        pairs = ((name, cell) for cell in unclaimed() for name in missing if name not in matched)
        claim(pair for pair in pairs if not originals.is_edited(*pair))
        claim((f"{name}-check", cell) for cell in unclaimed() for name in checks_in(cell.source))
        claim(("setup", cell) for cell in [find_setup_cell(notebook)] if cell)
        claim(_answers_by_place(notebook, originals, matched))
    return matched


def role_of(original: NotebookNode) -> str | None:
    noted: Mapping[str, str] = original.metadata.get("statelab", {})
    return noted.get("role") or ("answer" if nbgrader_metadata(original).get("solution") else None)


def _answers_by_place(
    notebook: NotebookNode, originals: Originals, matched: Mapping[str, NotebookNode]
) -> Iterator[tuple[str, NotebookNode]]:
    """The first cell of its kind under the prompt. A starter put in below would replace it."""
    names = {id(cell): name for name, cell in matched.items()}
    answers = {a.id: b for a, b in pairwise(originals.notebook.cells) if role_of(b) == "answer"}
    answer = None
    for cell in notebook.cells:
        if id(cell) in names:
            answer = answers.get(names[id(cell)])
        elif answer and answer.cell_type == cell.cell_type:
            yield answer.id, cell

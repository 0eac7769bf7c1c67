"""Which of the lesson's cells each submitted cell is: by id, then by content, then by place."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from statelab_grader.grading import python_cells
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.pictures import Picture, attached_pictures
from statelab_grader.statelab_api import MIME_TYPE, setup_arguments

_WORD = re.compile(r"\w+")
_MIN_SIMILARITY = 0.6
_MAX_COMPARED_LENGTH = 20_000


@dataclass
class SubmittedCell:
    """A cell as it was handed in."""

    source: str
    is_code: bool
    nbgrader: Mapping[str, Any]
    cell_id: object = None
    match: KeyCell | None = None  # None: the student's own cell
    found_by: str = ""
    pictures: tuple[Picture, ...] = ()
    ticks: frozenset[str] = frozenset()  # the checks that its saved output shows as right

    @property
    def is_as_released(self) -> bool:
        """By its checksum, which holds even if the instructor has changed the lesson since."""
        cell = {"cell_type": "code" if self.is_code else "markdown", "source": self.source}
        try:
            node = nbformat.from_dict({**cell, "metadata": {"nbgrader": self.nbgrader}})
            return bool(self.nbgrader["checksum"] == compute_checksum(node))
        except Exception:  # its metadata may be anything
            return False


def match_cells(cells: Sequence[Mapping[str, Any]], key: AnswerKey) -> list[SubmittedCell]:
    submitted = [_read_cell(cell) for cell in cells]
    _match_by_id(submitted, key)
    if any(cell.match is None for cell in submitted):
        _match_by_content(submitted, key)
        _match_by_place(submitted, key)
    return submitted


def similarity(first: str, second: str) -> float:
    ours, theirs = (set(_WORD.findall(text[:_MAX_COMPARED_LENGTH])) for text in (first, second))
    return len(ours & theirs) / max(1, len(ours | theirs))


def _read_cell(cell: Mapping[str, Any]) -> SubmittedCell:
    nbgrader = cell["metadata"].get("nbgrader")
    return SubmittedCell(
        source=cell["source"].encode(errors="replace").decode(),  # lone surrogates can't be saved
        is_code=cell["cell_type"] == "code",
        nbgrader=nbgrader if isinstance(nbgrader, dict) else {},
        cell_id=cell.get("id") or cell["metadata"].get("id"),
        pictures=attached_pictures(cell.get("attachments")),
        ticks=frozenset(_ticks(cell["outputs"]) if cell["cell_type"] == "code" else ()),
    )


def _ticks(outputs: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for output in outputs:
        data = output.get("data")
        match data.get(MIME_TYPE) if isinstance(data, dict) else None:
            case {"check": str(check), "status": "right"}:
                yield check


def _match_by_id(submitted: list[SubmittedCell], key: AnswerKey) -> None:
    known = {cell.id: cell for cell in key.cells}
    for cell in submitted:
        for found_by, name in (("grade_id", cell.nbgrader.get("grade_id")), ("id", cell.cell_id)):
            if isinstance(name, str) and name in known:
                cell.match, cell.found_by = known[name], found_by
                break


def _match_by_content(submitted: list[SubmittedCell], key: AnswerKey) -> None:
    counts = Counter(cell.released.strip() for cell in key.cells)
    absent = _absent_cells(submitted, key)
    texts = {cell.released.strip(): cell for cell in absent if counts[cell.released.strip()] == 1}
    checks = {cell.sealed.check: cell for cell in key.cells if cell.sealed and cell.sealed.check}
    setup = next((cell for cell in absent if cell.role == "setup"), None)
    for cell in submitted:
        if cell.match or not cell.source.strip():
            continue
        cell.match = texts.get(cell.source.strip())
        if not cell.match and cell.is_code:
            cell.match = checks.get(python_cells.check_id(cell.source) or "")
        if not cell.match and cell.is_code and setup_arguments(cell.source):
            cell.match = setup
        cell.found_by = "content" if cell.match else ""


def _match_by_place(submitted: list[SubmittedCell], key: AnswerKey) -> None:
    """Look for each absent cell between its neighbours: first those that still look alike."""
    order = {cell.id: number for number, cell in enumerate(key.cells)}
    for is_last_resort in (False, True):
        for wanted in _absent_cells(submitted, key):
            if is_last_resort and wanted.role != "answer":
                continue
            texts = {wanted.released, wanted.source}
            scored = [
                (max(similarity(cell.source, text) for text in texts), cell)
                for cell in _gap(submitted, order, order[wanted.id])
                if cell.is_code == wanted.is_code and cell.source.strip()
            ]
            if scored:
                score, cell = max(scored, key=lambda pair: pair[0])
                if score >= _MIN_SIMILARITY or is_last_resort:
                    cell.match, cell.found_by = wanted, "place" if is_last_resort else "content"


def _gap(
    submitted: list[SubmittedCell], order: Mapping[str, int], wanted: int
) -> list[SubmittedCell]:
    """The unmatched cells after the nearest earlier cell of the lesson, up to the next one."""
    places = [(order[c.match.id], place) for place, c in enumerate(submitted) if c.match]
    _, start = max((pair for pair in places if pair[0] < wanted), default=(0, -1))
    end = next((place for number, place in places if place > start and number > wanted), None)
    return [cell for cell in submitted[start + 1 : end] if not cell.match]


def _absent_cells(submitted: list[SubmittedCell], key: AnswerKey) -> list[KeyCell]:
    present = {cell.match.id for cell in submitted if cell.match}
    return [cell for cell in key.cells if cell.id not in present]

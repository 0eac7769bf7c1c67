"""What the package knows of the course's lessons without their notebooks: a JSON file for each.

The lesson builder writes the files. They list each lesson's checks, which keeps the setup cell
short, and remember the cells of earlier editions, which `statelab update` must recognise.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
INDEX = "index.ipynb"  # a folder that has it is a learner's own course
CHECKSUM_LENGTH = 12


@dataclass(frozen=True)
class Editions:
    checks: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by language
    earlier_cells: dict[str, list[str]] = field(default_factory=dict)  # checksums, by cell id
    earlier_starters: dict[str, list[str]] = field(default_factory=dict)  # fingerprints, by check


def read_editions(lesson: str, folder: Path | None = None) -> Editions:
    """Empty for a lesson that is not the course's."""
    path = (folder or FOLDER) / f"{lesson}.json"
    if not re.fullmatch(r"[\w-]{1,100}", lesson) or not path.is_file():
        return Editions()
    return Editions(**json.loads(path.read_bytes()))


def listed_checks(lesson: str, language: str, points: Mapping[str, float]) -> list[dict[str, Any]]:
    """As `begin` takes them, with a course's own `points`."""
    editions = read_editions(lesson)
    checks = editions.checks.get(language) or next(iter(editions.checks.values()), [])
    for check in checks:
        starters = [check["starter"], *editions.earlier_starters.get(check["id"], [])]
        check.update(points=points.get(check["id"], check["points"]), starter=" ".join(starters))
    return checks


def released_checksum(cell: Mapping[str, Any]) -> str:
    """The one that nbgrader gave the cell when it was released, or "" if that is lost."""
    return str(nbgrader_metadata(cell).get("checksum", ""))[:CHECKSUM_LENGTH]


def checksum_of(source: str, released: Mapping[str, Any]) -> str:
    """The checksum that `released` would have with this source, without the need for nbgrader."""
    noted = nbgrader_metadata(released)
    is_graded, is_answer = bool(noted.get("grade")), bool(noted.get("solution"))
    is_locked = not is_answer and (is_graded or bool(noted.get("locked")))
    tidy = "\n".join(line.rstrip() for line in source.split("\n")).strip("\n")
    parts = [tidy, released["cell_type"], is_graded, is_answer, is_locked, noted.get("grade_id")]
    if is_graded and isinstance(points := noted.get("points"), int | float):
        parts.append(float(points))
    content = "".join(map(str, parts)).encode(errors="replace")
    return hashlib.md5(content, usedforsecurity=False).hexdigest()[:CHECKSUM_LENGTH]


def nbgrader_metadata(cell: Mapping[str, Any]) -> dict[str, Any]:
    noted = cell["metadata"].get("nbgrader")
    return noted if isinstance(noted, dict) else {}

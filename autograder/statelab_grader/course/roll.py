"""Who is dropped from the course or excused from an assignment, in `.statelab/students.json`.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from statelab_grader.statelab_api import write_file

FORMAT = 1

_FILE = "students.json"


@dataclass
class Roll:
    dropped: list[str] = field(default_factory=list)
    excused: dict[str, list[str]] = field(default_factory=dict)  # the students, by assignment


def read_roll(folder: Path) -> Roll:
    if not (folder / _FILE).exists():
        return Roll()
    data = json.loads((folder / _FILE).read_bytes())
    return Roll(data["dropped"], data["excused"])


def write_roll(folder: Path, roll: Roll) -> None:
    write_file(folder / _FILE, json.dumps({"format": FORMAT, **asdict(roll)}, indent=1).encode())

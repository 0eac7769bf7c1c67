"""Who is dropped or excused from an assignment, in `.statelab/students.json`.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
Every nbgrader command imports this, so it stays light.
"""

import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from statelab_grader.locale import user_error
from statelab_grader.statelab_api import write_file

FORMAT = 1

_FILE = "students.json"


@dataclass
class Move:
    """A change of id that has begun, so that it can be finished after a kill."""

    old: str
    new: str
    merge: str = ""  # the name of its record, if `new` was a student already
    is_undo: bool = False
    has_room: bool = False  # the work that was in the way is out of it


@dataclass
class Roll:
    dropped: list[str] = field(default_factory=list)
    excused: dict[str, list[str]] = field(default_factory=dict)  # the students, by assignment
    move: Move | None = None
    merges: list[str] = field(default_factory=list)  # the records of those that can be undone


def read_roll(folder: Path) -> Roll:
    """Half a move is refused, since grading then would part a student's work from its grades."""
    roll = read_unfinished_roll(folder)
    if move := roll.move:
        words = ["merge" if move.merge else "rename", move.old, move.new]
        if move.is_undo:
            words.append("--undo")
        raise user_error("students.unfinished", command=shlex.join(words))
    return roll


def read_unfinished_roll(folder: Path) -> Roll:
    path = folder / _FILE
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise user_error("students.file.newer", path=path)
        return _roll_of(data)
    except (FileNotFoundError, NotADirectoryError):
        return Roll()
    except OSError as error:
        raise user_error("students.file.unreadable", path=path, cause=error.strerror) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise user_error("students.file.damaged", path=path) from None


def set_listed(students: list[str], student: str, *, is_listed: bool) -> bool:
    """Return whether that changed the list."""
    if is_listed == (student in students):
        return False
    if is_listed:
        students.append(student)
    else:
        students.remove(student)
    return True


def write_roll(folder: Path, roll: Roll) -> None:
    write_file(folder / _FILE, json.dumps({"format": FORMAT, **asdict(roll)}, indent=1).encode())


def _roll_of(data: dict[str, Any]) -> Roll:
    move = Move(**data["move"]) if data.get("move") else None
    roll = Roll(data["dropped"], data["excused"], move, data.get("merges", []))
    lists = [roll.dropped, roll.merges, *roll.excused.values()]
    if move:
        lists.append([move.old, move.new, move.merge])
    for names in lists:
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise TypeError(names)
    return roll

"""The file in which a lesson's verdicts are kept: a line of JSON for each, only ever added to.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from statelab.tracking.basis import Basis

FORMAT = 1
PROGRESS_FOLDER = ".statelab-progress"
MAX_BYTES = 4_000_000  # some 15,000 verdicts. Of a longer file, the newest part is read.


@dataclass(frozen=True)
class Verdict:
    check: str
    status: Literal["untried", "wrong", "right"]
    basis: Basis
    time: float
    is_sure: bool = True  # False if what the kernel held, and not the answer, may be the cause
    findings: tuple[str, ...] = ()  # the codes that its explanation gave


@dataclass(frozen=True)
class AnswerRequest:
    """The learner asked for an exercise's model answer before they had passed it."""

    exercise: str
    time: float


Event = Verdict | AnswerRequest


def log_path(folder: Path, lesson: str) -> Path:
    return folder / PROGRESS_FOLDER / f"{lesson}.jsonl"


def append_event(path: Path, event: Event) -> None:
    append_entry(path, event_data(event))


def append_entry(path: Path, entry: dict[str, Any]) -> None:
    """In one write, so that two kernels can share the file.

    The line break comes first, so that a line that was cut short can't spoil this one.
    """
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.write(f"\n{json.dumps(entry)}".encode())


def read_events(path: Path) -> list[Event]:
    return list(events_in(read_entries(path).values()))


def read_entries(path: Path) -> dict[int, Any]:
    """The JSON on each line that isn't blank, by line number. None for a line that is not JSON."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_BYTES))
            lines = file.read(MAX_BYTES).decode("utf-8-sig", errors="replace").split("\n")
    except OSError:  # most lessons have none yet
        return {}
    return {number: _parse_json(line) for number, line in enumerate(lines, 1) if line.strip()}


def event_data(event: Event) -> dict[str, Any]:
    return {"format": FORMAT, **asdict(event)}


def events_in(entries: Iterable[Any]) -> Iterator[Event]:
    """A damaged entry costs only itself: its check then needs to be run again."""
    for entry in entries:
        match entry:
            case {"format": 1, "exercise": str(exercise), "time": int(time) | float(time)}:
                yield AnswerRequest(exercise, time)
            case {
                "format": 1,
                "check": str(check),
                "status": "untried" | "wrong" | "right" as status,
                "basis": {"answer": str(answer), "check": str(code), "needs": [*needs]},
                "time": int(time) | float(time),
                "is_sure": bool(is_sure),
            }:
                basis = Basis(answer, code, tuple(map(str, needs)))
                codes = entry["findings"] if isinstance(entry.get("findings"), list | tuple) else ()
                yield Verdict(check, status, basis, time, is_sure, tuple(map(str, codes)))


def _parse_json(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None

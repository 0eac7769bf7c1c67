"""The practice problems that a learner was given, and how each went.

The list is a stored format, a line of JSON for each. New fields need defaults.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from statelab.tracking.log import PROGRESS_FOLDER, Verdict, log_path, read_entries, read_events

FORMAT = 1
FOLDER = "practice"
MAX_MISSES = 1  # a problem that is solved with no more failed checks than this went well


@dataclass(frozen=True)
class Given:
    name: str  # of its notebook
    topic: str
    shape: str
    kind: str
    finding: str  # of the mistake that was planted in it


@dataclass(frozen=True)
class Result:
    given: Given
    time: float
    went_well: bool


def list_path(course: Path) -> Path:
    return course / FOLDER / PROGRESS_FOLDER / "problems.jsonl"


def is_practice_folder(folder: Path) -> bool:
    return folder.name == FOLDER and list_path(folder.parent).is_file()


def note_given(course: Path, given: Given) -> None:
    list_path(course).parent.mkdir(parents=True, exist_ok=True)
    with list_path(course).open("ab") as file:
        file.write(f"\n{json.dumps({'format': FORMAT, **asdict(given)})}".encode())


def read_given(course: Path) -> list[Given]:
    found = []
    for entry in read_entries(list_path(course)):
        match entry:
            case {
                "format": 1,
                "name": str(name),
                "topic": str(topic),
                "shape": str(shape),
                "kind": str(kind),
                "finding": str(finding),
            }:
                found.append(Given(name, topic, shape, kind, finding))
    return found


def verdicts_in(folder: Path, lesson: str) -> list[Verdict]:
    """Those that say something about the learner's answer."""
    events = read_events(log_path(folder, lesson))
    return [e for e in events if isinstance(e, Verdict) and e.is_sure and e.status != "untried"]


def read_results(course: Path) -> list[Result]:
    """In the order in which they were decided. A problem that was left alone has none."""
    return sorted(_results(course), key=lambda result: result.time)


def _results(course: Path) -> Iterator[Result]:
    for given in read_given(course):
        # A failed prediction shows the answer.
        tries = 1 if given.kind == "predict" else 1 + MAX_MISSES
        verdicts = verdicts_in(course / FOLDER, given.name)[:tries]
        if right := next((each for each in verdicts if each.status == "right"), None):
            yield Result(given, right.time, went_well=True)
        elif len(verdicts) == tries:
            yield Result(given, verdicts[-1].time, went_well=False)

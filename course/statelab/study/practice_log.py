"""The practice problems that a learner was given, and how each went.

The list is a stored format, a line of JSON for each. New fields need defaults.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from statelab.tracking.log import (
    PROGRESS_FOLDER,
    Verdict,
    append_entry,
    log_path,
    read_entries,
    read_events,
)

FORMAT = 1
FOLDER = "practice"
MAX_MISSES = 1  # a problem that is solved with no more failed checks than this went well


@dataclass(frozen=True)
class LoggedProblem:
    name: str  # of its notebook
    topic: str
    shape: str
    kind: str
    finding: str  # of the mistake that was planted in it


@dataclass(frozen=True)
class Result:
    given: LoggedProblem
    time: float
    went_well: bool


def list_path(course: Path) -> Path:
    return course / FOLDER / PROGRESS_FOLDER / "problems.jsonl"


def is_practice_folder(folder: Path) -> bool:
    return folder.name == FOLDER and list_path(folder.parent).is_file()


def log_problem(course: Path, problem: LoggedProblem) -> None:
    (course / FOLDER).mkdir(parents=True, exist_ok=True)
    append_entry(list_path(course), {"format": FORMAT, **asdict(problem)})


def read_problems(course: Path) -> list[LoggedProblem]:
    """A damaged line is left out, so that it can't stop practice. See `damaged_lines`."""
    problems = map(_as_problem, read_entries(list_path(course)).values())
    return [problem for problem in problems if problem]


def damaged_lines(course: Path) -> list[int]:
    entries = read_entries(list_path(course))
    return [number for number, entry in entries.items() if _as_problem(entry) is None]


def _as_problem(entry: object) -> LoggedProblem | None:
    match entry:
        case {
            "format": 1,
            "name": str(name),
            "topic": str(topic),
            "shape": str(shape),
            "kind": str(kind),
            "finding": str(finding),
        }:
            return LoggedProblem(name, topic, shape, kind, finding)
    return None


def verdicts_in(folder: Path, lesson: str) -> list[Verdict]:
    """Those that say something about the learner's answer."""
    events = read_events(log_path(folder, lesson))
    return [e for e in events if isinstance(e, Verdict) and e.is_sure and e.status != "untried"]


def read_results(course: Path) -> list[Result]:
    """In the order in which they were decided. A problem that was left alone has none."""
    return sorted(_results(course), key=lambda result: result.time)


def _results(course: Path) -> Iterator[Result]:
    for problem in read_problems(course):
        # A failed prediction shows the answer.
        tries = 1 if problem.kind == "predict" else 1 + MAX_MISSES
        verdicts = verdicts_in(course / FOLDER, problem.name)[:tries]
        if right := next((each for each in verdicts if each.status == "right"), None):
            yield Result(problem, right.time, went_well=True)
        elif len(verdicts) == tries:
            yield Result(problem, verdicts[-1].time, went_well=False)

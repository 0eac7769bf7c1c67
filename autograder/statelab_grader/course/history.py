"""What has happened to each student's scores, in `.statelab/history/STUDENT/ASSIGNMENT.json`.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
Whatever writes here is called inside `lock_course`.
"""

import json
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from statelab_grader.course.folder import Course, Submission
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError, from_data, to_data, write_file

FORMAT = 1

_WHOLE_COURSE = ".course"  # no assignment's name starts with a dot


@dataclass(frozen=True)
class SeenScore:
    """A notebook's score and its parts, by which the next change is explained."""

    automatic: dict[str, float | None] = field(default_factory=dict)  # by grade id
    manual: dict[str, float | None] = field(default_factory=dict)
    extra_credit: dict[str, float] = field(default_factory=dict)
    points: dict[str, float] = field(default_factory=dict)  # that could be earned, if known
    work: str = ""  # the digest of the submitted files, if known
    seconds_late: float = 0.0
    penalty: float = 0.0
    handed_in: str = ""  # ISO 8601, in UTC
    due: str = ""
    extension: float = 0.0  # in seconds
    policy: str = ""  # the settings of the late policy

    @property
    def earned(self) -> float:
        scores = self.automatic | self.manual
        return sum(filter(None, scores.values())) + sum(self.extra_credit.values())

    @property
    def total(self) -> float:
        return round(self.earned - self.penalty, 6)  # the order of a sum is no change

    @property
    def is_complete(self) -> bool:
        return None not in (self.automatic | self.manual).values()


@dataclass(frozen=True)
class Entry:
    time: str  # ISO 8601, in UTC
    assignment: str  # empty if it is about the whole course
    text: str
    notebook: str = ""  # empty in a note, which has no score
    before: float | None = None
    score: SeenScore | None = None
    is_noticed: bool = False  # it happened at some time before `time`


@dataclass(frozen=True)
class _File:
    format: int
    entries: list[Entry]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def add_note(course: Course, student: str, assignment: str | None, text: str) -> None:
    """Keep a dated line. Without an assignment, it is about the whole course."""
    add_entry(course, student, Entry(now(), assignment or "", text))


def add_note_once(course: Course, student: str, assignment: str, text: str) -> None:
    """For a state that each command finds again: not if it was noted since the last score."""
    entries = reversed(_read(history_file(course, student, assignment)))
    if text not in (note.text for note in takewhile(lambda entry: not entry.score, entries)):
        add_note(course, student, assignment, text)


def add_entry(course: Course, student: str, entry: Entry) -> None:
    path = history_file(course, student, entry.assignment)
    _write(path, [*_read(path), entry])


def last_score(course: Course, submission: Submission) -> SeenScore | None:
    entries = _read(history_file(course, submission.student, submission.assignment))
    return next((e.score for e in reversed(entries) if e.notebook == submission.notebook), None)


def students_with_history(course: Course) -> list[str]:
    return sorted({file.parent.name for file in _folder(course, "").glob("*/*.json")})


def read_history(course: Course, student: str) -> list[Entry]:
    """Oldest first."""
    files = _folder(course, student).glob("*.json")
    return sorted((entry for file in files for entry in _read(file)), key=lambda entry: entry.time)


def move_history(course: Course, old: str, new: str) -> None:
    """Merge it into any that `new` has. After a kill, a second call finishes the job."""
    source, target = _folder(course, old), _folder(course, new)
    if not source.exists():
        return
    if not target.exists() or target.samefile(source):  # some disks ignore case
        source.rename(target)
        return
    for file in source.glob("*.json"):
        kept = _read(target / file.name)
        merged = kept + [entry for entry in _read(file) if entry not in kept]
        _write(target / file.name, sorted(merged, key=lambda entry: entry.time))
    shutil.rmtree(source)


def _folder(course: Course, student: str) -> Path:
    return course.private / "history" / student


def history_file(course: Course, student: str, assignment: str) -> Path:
    return _folder(course, student) / f"{assignment or _WHOLE_COURSE}.json"


def _read(path: Path) -> list[Entry]:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] == FORMAT:
            entries = from_data(_File, data).entries
            for entry in entries:
                datetime.fromisoformat(entry.time)  # raises if it is damaged
            return entries
    except FileNotFoundError:
        return []
    except OSError as error:
        raise user_error("lms.unreadable", path=path, cause=error.strerror) from None
    except (ValueError, LookupError, TypeError, StatelabError):
        raise user_error("history.damaged", path=path) from None
    raise user_error("history.newer", path=path)


def _write(path: Path, entries: list[Entry]) -> None:
    data = {"format": FORMAT, "entries": list(map(to_data, entries))}
    write_file(path, json.dumps(data).encode())

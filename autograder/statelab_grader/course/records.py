"""What statelab remembers of a term besides grades, in `.statelab/term.json`.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from statelab_grader.course.folder import Course
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError, from_data, write_if_changed

FORMAT = 1

Section = TypeVar("Section")


@dataclass(frozen=True)
class Origin:
    """The upload that a submission came from, to which its feedback goes back."""

    lms: str
    person: str  # the LMS's number for the student
    file_id: int = 0  # if the LMS numbers its uploads; a later one has a higher number
    file: str = ""


@dataclass
class Records:
    has_roster: bool = False
    origins: dict[str, dict[str, Origin]] = field(default_factory=dict)  # by assignment, student
    # What the configuration has put in the gradebook, to be taken out when it is gone from there.
    due: list[str] = field(default_factory=list)
    extended: list[tuple[str, str]] = field(default_factory=list)
    # The deadlines given on the class page, by assignment and student, in ISO form and UTC.
    granted: dict[str, dict[str, str]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # the present id, by an earlier one
    # The assignment, by the file id of an upload that gave way in a merge.
    set_aside: dict[str, str] = field(default_factory=dict)


def rename_in_records(course: Course, old: str, new: str) -> None:
    """Where both have an upload, that of `new` stays."""
    records = read_records(course, Records)
    for origins in records.origins.values():
        if old in origins:
            origins.setdefault(new, origins.pop(old))
    for deadlines in records.granted.values():
        if old in deadlines:
            deadlines[new] = max(deadlines.pop(old), deadlines.get(new, ""))
    extended = {(name, new if student == old else student) for name, student in records.extended}
    records.extended = sorted(extended)
    renamed = {was: new if now == old else now for was, now in records.renamed.items()}
    records.renamed = {was: now for was, now in (renamed | {old: new}).items() if was != new}
    write_records(course, records)


def read_records(course: Course, kind: type[Section]) -> Section:
    """The fields of a dataclass. Each LMS keeps its own in the file, beside those of `Records`."""
    data = _read(course)
    try:
        return from_data(kind, data)
    except StatelabError:
        raise user_error("lms.records.damaged", path=_path(course)) from None


def write_records(course: Course, section: Any) -> None:
    data = _read(course) | dataclasses.asdict(section)
    write_if_changed(_path(course), json.dumps(data, indent=1).encode())


def _read(course: Course) -> dict[str, Any]:
    try:
        data: dict[str, Any] = json.loads(_path(course).read_bytes())
        if data["format"] != FORMAT:
            raise user_error("lms.records.newer", path=_path(course))
    except FileNotFoundError:
        return {"format": FORMAT}
    except (OSError, ValueError, LookupError, TypeError):
        raise user_error("lms.records.damaged", path=_path(course)) from None
    return data


def _path(course: Course) -> Path:
    return course.private / "term.json"

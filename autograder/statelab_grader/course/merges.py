"""What is needed to undo a merge of two students, in `.statelab/merged/NAME/merge.json`.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook.student_rows import StudentCopy
from statelab_grader.course.records import read_records
from statelab_grader.course.student_folders import assignments_with_work
from statelab_grader.grading.key import digest_of
from statelab_grader.grading.results import NotGraded
from statelab_grader.grading.work import read_files
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError, from_data, write_file

FORMAT = 1

_ABSENT = object()


@dataclass(frozen=True)
class MergedStudent:
    """One of the two, as they were."""

    id: str
    gradebook: StudentCopy
    work: dict[str, str]  # a digest of the files, by assignment
    excused: list[str]
    is_dropped: bool

    @property
    def assignments(self) -> set[str]:
        return self.work.keys() | self.gradebook.submissions.keys()


@dataclass
class Merge:
    old: MergedStudent
    new: MergedStudent
    keeps_old: bool  # where both have work for an assignment
    records_before: dict[str, Any]  # all of term.json
    records_after: dict[str, Any] | None = None

    @property
    def contested(self) -> list[str]:
        return sorted(self.old.assignments & self.new.assignments)

    @property
    def winner(self) -> MergedStudent:
        return self.old if self.keeps_old else self.new

    @property
    def loser(self) -> MergedStudent:
        return self.new if self.keeps_old else self.old

    @property
    def brought(self) -> set[str]:
        """The assignments in which the work that counts came from the old id."""
        return self.old.assignments - (set() if self.keeps_old else self.new.assignments)


def merge_folder(course: Course, name: str) -> Path:
    """It also holds the work that gave way."""
    return course.private / "merged" / name


def new_merge_name(course: Course, old: str) -> str:
    number = 1
    while merge_folder(course, f"{old}-{number}").exists():
        number += 1
    return f"{old}-{number}"


def read_merge(course: Course, name: str) -> Merge:
    path = merge_folder(course, name) / "merge.json"
    try:
        data = json.loads(path.read_bytes())
        if data["format"] == FORMAT:
            return from_data(Merge, data)
    except (OSError, ValueError, LookupError, TypeError, StatelabError):
        raise user_error("students.file.no_merge", path=path) from None
    raise user_error("students.file.newer", path=path)


def write_merge(course: Course, name: str, merge: Merge) -> None:
    text = json.dumps({"format": FORMAT, **asdict(merge)}, indent=1)
    write_file(merge_folder(course, name) / "merge.json", text.encode())


def work_digests(course: Course, student: str) -> dict[str, str]:
    digests = {}
    for assignment in sorted(assignments_with_work(course, student)):
        try:
            files = read_files(course.path("submitted", assignment, student), course.limits)
        except NotGraded:
            files = {}
        digests[assignment] = digest_of(files)
    return digests


def all_records(course: Course) -> dict[str, Any]:
    return read_records(course, dict)


def revert_records(course: Course, merge: Merge) -> None:
    """Each LMS keeps its ids in its own shape, so this goes by what the merge changed."""
    records = reverted(merge.records_before, merge.records_after, all_records(course))
    write_file(course.private / "term.json", json.dumps(records, indent=1).encode())


def reverted(before: Any, after: Any, now: Any) -> Any:
    """`now` without the change from `before` to `after`. What has changed again since stays."""
    if now == after:
        return before
    if isinstance(after, dict) and isinstance(now, dict):
        tables = (before if isinstance(before, dict) else {}, after, now)
        values = {k: reverted(*(t.get(k, _ABSENT) for t in tables)) for k in tables[0] | now}
        return {key: value for key, value in values.items() if value is not _ABSENT}
    if all(isinstance(each, list) for each in (before, after, now)) and len(before) == len(after):
        return [*map(reverted, before, after, now), *now[len(after) :]]
    return now

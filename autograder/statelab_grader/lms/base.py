"""What the grader needs of a learning platform."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin
from statelab_grader.course.scores import Assignment, Score, format_points
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms.archives import Member
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.tables import CsvValue, Table
from statelab_grader.locale import say

Rows = list[list[CsvValue]]


@dataclass(frozen=True)
class GradeSheet:
    students: Sequence[Student]
    assignments: Sequence[Assignment]
    scores: Mapping[tuple[str, str], Score]  # by assignment and student
    is_whole_term: bool = False

    def finals(self, assignment: Assignment, out_of: float | None = None) -> dict[str, float]:
        """Final scores by student, for those who have one. Scaled to `out_of`, if it is given."""
        scale = out_of / assignment.points if out_of and assignment.points else 1
        scores = {each.id: self.scores[assignment.name, each.id].final for each in self.students}
        return {student: score * scale for student, score in scores.items() if score is not None}


@dataclass
class GradeUpload:
    """What goes to the LMS for one assignment. The keys are students."""

    layout: str
    grades: dict[str, float]
    rows: Rows = field(default_factory=list)  # of a file with this assignment alone
    held: dict[str, str] = field(default_factory=dict)  # why, as named in `export.why`
    earlier: Mapping[str, str] = field(default_factory=dict)  # the LMS's grades, when last read
    remarks: list[str] = field(default_factory=list)

    def hold(self, reason: str, students: Iterable[str]) -> None:
        """Leave out the scores that these students have."""
        for student in self.grades.keys() & students:
            del self.grades[student]
            self.held[student] = reason

    def note_scale(self, assignment: Assignment, out_of: float | None) -> None:
        ours = format_points(assignment.points)
        if out_of is None:
            self.remarks.append(say(f"export.unscaled.{self.layout}", ours=ours))
        elif out_of and assignment.points and out_of != assignment.points:
            self.remarks.append(say("export.scaled", ours=ours, theirs=format_points(out_of)))


@dataclass
class GradeFile:
    layout: str  # names the catalogue's entries that say how to upload it
    rows: Rows  # none, if the LMS takes no file of several assignments
    uploads: dict[str, GradeUpload] = field(default_factory=dict)  # by assignment; for an LMS

    @property
    def is_split(self) -> bool:
        """Whether `rows` lack a grade, so that each assignment needs a file of its own."""
        students = {frozenset(each.grades) for each in self.uploads.values() if each.grades}
        return len(students) > 1 or not self.rows


def grade_file_without_blanks(
    layout: str,
    uploads: dict[str, GradeUpload],
    table: Callable[[Sequence[str], Set[str]], Rows],
) -> GradeFile:
    """For an import in which a blank clears a grade. `table` takes assignments and students."""
    graded = {name: set(upload.grades) for name, upload in uploads.items() if upload.grades}
    for name, students in graded.items():
        uploads[name].rows = table([name], students)
    with_every_grade = set.intersection(*graded.values()) if graded else set()
    return GradeFile(layout, table(list(graded), with_every_grade), uploads)


@dataclass(frozen=True)
class Claim:
    """A file of a download, and the student whom it seems to belong to."""

    member: Member
    parts: tuple[str, ...] = ()  # its path in the student's folder
    student: str = ""
    doubt: str = ""  # why it has no student
    origin: Origin | None = None
    is_late: bool = False  # by the LMS's own due date
    by_name: bool = False


class Lms(ABC):
    name: ClassVar[str]

    def __init__(self, course: Course) -> None:
        self.course = course

    @abstractmethod
    def class_list(self, table: Table, id_heading: str) -> ClassList | None:
        """None unless the table is one of this LMS's."""

    @abstractmethod
    def claim(
        self, member: Member, depth: int, assignment: str, students: StudentIndex
    ) -> Claim | None:
        """Whose file it is, if this LMS named the part of its path at `depth`."""

    @abstractmethod
    def grade_file(self, sheet: GradeSheet) -> GradeFile: ...

    @abstractmethod
    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes] | None:
        """A page's name and content in the feedback zip. None if the LMS couldn't deliver it."""

    def submitted_at(self, origin: Origin) -> tuple[str, str] | None:
        """The student and the time that a class list gave for an upload, as the LMS wrote it."""
        return None

    def remarks(self, assignment: str, students: Iterable[str]) -> list[str]:
        """What a class list said of these students' work that needs the instructor's decision."""
        return []

    def rename_student(self, old: str, new: str) -> None:  # noqa: B027 - most keep no ids
        """Keep the LMS's ids with a student whose own id changes. `new` may have some already."""

    def _with_student(
        self, claim: Claim, known: str | None, namesakes: set[str], students: StudentIndex
    ) -> Claim:
        """Give the claim the `known` student, or else the only one among `namesakes`."""
        assert claim.origin
        if known:
            return replace(claim, student=known)
        if len(namesakes) == 1:
            return replace(claim, student=namesakes.pop(), by_name=True)
        entry = f"importing.doubt.{self.name}_{'namesakes' if namesakes else 'unknown'}"
        doubt = say(entry, number=claim.origin.person, students=students.labels(namesakes))
        return replace(claim, doubt=doubt)


def name_without_numbers(student: Student) -> str:
    """For a file's name, in which an LMS finds its own numbers by splitting at underscores."""
    return re.sub(r"[\W\d_]+", " ", student.name).strip() or "student"


def remark(entry: str, students: Iterable[str]) -> list[str]:
    """A line that names them all, unless there are none."""
    names = sorted(students)
    return [say(entry, count=len(names), students=", ".join(names))] if names else []


def downloaded_at(table: Table) -> str:
    """ISO 8601, in UTC. No LMS writes it in the file, so it is when the file was saved."""
    saved = datetime.fromtimestamp(table.path.stat().st_mtime, UTC)
    return min(saved, datetime.now(UTC)).replace(tzinfo=None).isoformat(timespec="microseconds")

"""What the grader needs of a learning platform."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin
from statelab_grader.course.scores import Assignment, Score
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms.archives import Member
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.tables import CsvValue, Table
from statelab_grader.locale import say


@dataclass(frozen=True)
class GradeSheet:
    students: Sequence[Student]
    assignments: Sequence[Assignment]
    scores: Mapping[tuple[str, str], Score]  # by assignment and student
    is_whole_term: bool = False

    def final(self, assignment: Assignment, student: str, out_of: float | None) -> float | None:
        """Scaled to what the assignment is worth in the LMS, if that is known."""
        score = self.scores[assignment.name, student].final
        if score is None or not out_of or not assignment.points:
            return score
        return score * out_of / assignment.points


@dataclass
class GradeFile:
    layout: str  # names the catalogue's entries that say how to upload it
    rows: list[list[CsvValue]]
    worth: dict[str, float] = field(default_factory=dict)  # in the LMS, by assignment
    columns: dict[str, str] = field(default_factory=dict)  # the LMS's headings, by assignment
    unnumbered: list[str] = field(default_factory=list)  # students whose LMS id we lack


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

    def rename_student(self, old: str, new: str) -> None:  # noqa: B027 - most keep no ids
        """Keep the LMS's ids with a student whose own id changes. `new` may have some already."""

    def _with_student(
        self, claim: Claim, known: str | None, namesakes: set[str], students: StudentIndex
    ) -> Claim:
        """By the student that its number is `known` to be, or else by a name that only one has."""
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

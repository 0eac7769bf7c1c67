"""Reads Moodle's grading worksheet, and keeps its numbers, times, deadlines and statuses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from statelab_grader.course.folder import Course
from statelab_grader.course.lms_facts import ListedRow, LmsLists
from statelab_grader.course.records import read_records, write_records
from statelab_grader.lms.base import downloaded_at, remark
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.lms.tables import Row, Table
from statelab_grader.locale import say

Status = Literal["", "draft", "reopened", "unsubmitted"]

_PARTICIPANT = re.compile(r"\D*(\d+)")
_HEADINGS = {
    "status": ("status", "상태", "제출상태"),
    "due": ("duedate", "마감일", "마감일시", "종료일", "종료일시"),
    "scale": ("scale", "척도"),
    "changeable": ("gradecanbechanged",),
}
_STATUSES: dict[Status, str] = {
    "draft": "draft|초안|임시",
    "reopened": "reopened|재개",
    "unsubmitted": "no submission|제출이 없",
}
_NO = ("no", "아니오", "아니요")
_BLANKS = ("", "-")
_MAX_STATUS_LENGTH = 500


@dataclass(frozen=True)
class Participant:
    """A row of a Moodle grading worksheet. The texts are as Moodle wrote them."""

    student: str
    label: str  # "Participant 17"
    submitted: str = ""
    graded: str = ""
    grade: str = ""
    due: str = ""  # Moodle has the column only if someone's date is overridden
    extension: str = ""
    status: Status = ""
    is_locked: bool = False
    downloaded_at: str = ""  # ISO 8601, in UTC

    @property
    def listed(self) -> ListedRow:
        has_work = bool(self.submitted) and not self.status
        return ListedRow(self.student, self.due, self.extension, self.grade, has_work)


@dataclass(frozen=True)
class Worksheet:
    """Moodle numbers participants anew for each assignment, and reads only its own headings."""

    identifier_heading: str
    grade_heading: str
    graded_heading: str
    points: float | None
    participants: dict[str, Participant]  # by number
    has_scale: bool = False


@dataclass
class MoodleRecords(LmsLists):
    worksheets: list[Worksheet] = field(default_factory=list)  # the one that was read last is last


def read_worksheets(course: Course) -> list[Worksheet]:
    return read_records(course, MoodleRecords).worksheets


def write_worksheets(course: Course, worksheets: list[Worksheet]) -> None:
    lists = [{n: row.listed for n, row in each.participants.items()} for each in worksheets]
    write_records(course, MoodleRecords(lists, worksheets))


def status_remarks(rows: Sequence[Participant]) -> list[str]:
    return [
        line
        for status in ("draft", "reopened")
        for line in remark(f"lms.status.{status}", (r.student for r in rows if r.status == status))
    ]


class GradingWorksheet(ClassList):
    kind = "worksheet"

    def __init__(self, table: Table, id_heading: str, course: Course) -> None:
        super().__init__(table, id_heading)
        self._course, self._downloaded_at = course, downloaded_at(table)
        worksheets = read_worksheets(course)
        self._students = {n: row.student for w in worksheets for n, row in w.participants.items()}
        self._own_columns = {
            name: next((at for at, word in enumerate(self._words) if word in spellings), None)
            for name, spellings in _HEADINGS.items()
        }
        self.lms_id_column = self.column("identifier")

    def known_student(self, lms_id: str) -> str | None:
        if not lms_id:
            return None
        if not (match := _PARTICIPANT.fullmatch(lms_id)):
            raise BadRow("participant", id=lms_id)
        return self._students.get(match[1])

    def remember(self, people: Mapping[str, ListedPerson]) -> None:
        rows, others = self._participants(people), []
        for each in read_worksheets(self._course):
            if each.participants.keys() & rows:  # the same assignment, perhaps with other groups
                rows = each.participants | rows
            else:
                others.append(each)
        identifier, grade, graded = map(self.heading, ("identifier", "grade", "graded"))
        worksheet = Worksheet(identifier, grade, graded, self._maximum, rows, self._has_scale)
        write_worksheets(self._course, [*others, worksheet])

    def remarks(self, people: Mapping[str, ListedPerson]) -> list[str]:
        rows = list(self._participants(people).values())
        lines = remark("lms.extended", (row.student for row in rows if row.extension))
        if self._has_scale or self._maximum == 0:
            lines.append(say("lms.no_numbers"))
        return lines + status_remarks(rows)

    @property
    def _maximum(self) -> float | None:
        column = self.column("maximum")
        return next((self._points(row, column) for row in self.rows if row.at(column)), None)

    @property
    def _has_scale(self) -> bool:
        return self._own_columns["scale"] is not None and not self._maximum

    def _participants(self, people: Mapping[str, ListedPerson]) -> dict[str, Participant]:
        rows, grade = {row.number: row for row in self.rows}, self.column("grade")
        return {
            match[1]: self._participant(student, person, rows[person.row], grade)
            for student, person in people.items()
            if (match := _PARTICIPANT.fullmatch(person.lms_id))
        }

    def _participant(
        self, student: str, person: ListedPerson, row: Row, grade_column: int | None
    ) -> Participant:
        columns = self._own_columns | {"grade": grade_column}
        cells = {name: "" if row.at(at) in _BLANKS else row.at(at) for name, at in columns.items()}
        parts = re.split(r" [-–](?= |$)", cells["status"][:_MAX_STATUS_LENGTH])
        statuses = (name for name, words in _STATUSES.items() if re.search(words, parts[0], re.I))
        status: Status = next(statuses, "")
        return Participant(
            student,
            person.lms_id,
            person.submitted,
            person.graded,
            cells["grade"],
            cells["due"],
            _extension(parts),
            status,
            is_locked=cells["changeable"].lower() in _NO,
            downloaded_at=self._downloaded_at,
        )


def _extension(status: Sequence[str]) -> str:
    """Its date is the only one in a status, in any language. Lateness is in days and hours."""
    for part in status:
        if korean := re.search(r"\d{4}년.*\d:\d\d", part):
            return korean[0]
        if re.search(r"\b20\d\d\b|\d:\d\d", part):
            return re.sub(r"^[^\d:]*:", "", part).strip()
    return ""

"""Reads Canvas's gradebook export, and keeps its ids, columns, points and excused work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from statelab_grader.course.folder import Course
from statelab_grader.course.lms_facts import EXCUSED, NOT_ASSIGNED, LmsColumn, LmsGradebook
from statelab_grader.course.records import read_records, write_records
from statelab_grader.lms.base import downloaded_at, remark
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.lms.tables import Row, Table
from statelab_grader.locale import say

_ASSIGNMENT = re.compile(r".*\((\d+)\)")
_MARKS = {"ex": EXCUSED, "excused": EXCUSED, "n/a": NOT_ASSIGNED}
# Canvas adds a grading period's name to its sums, and that may be a number.
_SUM = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")


@dataclass
class CanvasRecords(LmsGradebook):
    canvas_ids: dict[str, str] = field(default_factory=dict)  # by student
    canvas_absent: list[str] = field(default_factory=list)  # from the export that was read last
    canvas_columns: list[LmsColumn] = field(default_factory=list)  # as the first release kept them
    canvas_merged: dict[str, str] = field(default_factory=dict)  # a student, by both their ids


def read_canvas_records(course: Course) -> CanvasRecords:
    records = read_records(course, CanvasRecords)
    columns = records.lms_columns or records.canvas_columns
    return replace(records, lms_columns=columns, canvas_columns=[])


class GradebookExport(ClassList):
    kind = "canvas"
    id_meanings = ("login", "number")
    id_prefix = "canvas-"

    def __init__(self, table: Table, id_heading: str, course: Course) -> None:
        super().__init__(table, id_heading)
        self._course = course
        records = read_canvas_records(course)
        self._ids, merged = records.canvas_ids, records.canvas_merged
        self._students = merged | {number: student for student, number in self._ids.items()}
        self.lms_id_column = column = self._words.index("id")
        # A merge here leaves both accounts in Canvas, and only one of them takes the grades.
        listed = {row.at(column) for row in self.rows}
        self._second_accounts = {
            number: student
            for number, student in merged.items()
            if number in listed and self._ids.get(student) in listed - {number}
        }
        self.rows = [row for row in self.rows if row.at(column) not in self._second_accounts]

    def known_student(self, lms_id: str) -> str | None:
        if lms_id and not lms_id.isdecimal():
            raise BadRow("canvas_id", id=lms_id)
        return self._students.get(lms_id)

    def has_lms_id(self, student: str) -> bool:
        return student in self._ids

    def remember(self, people: Mapping[str, ListedPerson]) -> None:
        """An export may be of one section or grading period, so what it lacks stays as it was."""
        known = read_canvas_records(self._course)
        ids = {student: person.lms_id for student, person in people.items() if person.lms_id}
        taken = set(ids.values())
        kept = {student: n for student, n in known.canvas_ids.items() if n not in taken}
        columns = {_number(column): column for column in known.lms_columns}
        for column in self._assignments(people):
            earlier = columns.get(_number(column), column)
            cells = {s: cell for s, cell in earlier.cells.items() if s not in people} | column.cells
            points = earlier.points if column.points is None else column.points
            columns[_number(column)] = replace(column, points=points, cells=cells)
        absent = sorted(kept.keys() - people.keys())
        known.lms_columns, known.canvas_ids = list(columns.values()), kept | ids
        write_records(self._course, replace(known, canvas_absent=absent))

    def remarks(self, people: Mapping[str, ListedPerson]) -> list[str]:
        accounts = [
            say("lms.second_account", student=student, number=number, used=self._ids[student])
            for number, student in self._second_accounts.items()
        ]
        return accounts + [
            say("lms.in_column", heading=column.heading, remark=line)
            for column in self._assignments(people)
            for line in remark("lms.excused", column.students_with(EXCUSED))
        ]

    def _assignments(self, people: Mapping[str, ListedPerson]) -> list[LmsColumn]:
        rows, time = {row.number: row for row in self.rows}, downloaded_at(self.table)
        points_row = next(filter(_is_points_row, self.table.rows), None)
        columns = []
        for index, heading in enumerate(self.table.headings):
            is_read_only = points_row and points_row.at(index).startswith("(")
            if is_read_only or _SUM.search(heading) or not _ASSIGNMENT.fullmatch(heading):
                continue
            # In Canvas, an assignment with no points counts as one with 0.
            points = (self._points(points_row, index) or 0.0) if points_row else None
            texts = {student: rows[person.row].at(index) for student, person in people.items()}
            cells = {s: _MARKS.get(text.lower(), text) for s, text in texts.items() if text}
            columns.append(LmsColumn(heading, points, cells, time))
        return columns

    def _first_and_last(self, name: str, last: str) -> tuple[str, str]:
        if name.count(",") == 1:
            last, name = (part.strip() for part in name.split(","))
        return name, last

    def _is_person(self, row: Row) -> bool:
        cells = dict(zip(self._words, row.cells, strict=False))
        is_test_student = re.fullmatch("[0-9a-f]{40}", cells.get("sisloginid", ""))
        # The row of posting policies has cells only under assignments.
        is_named = any(cells.get(word) for word in ("student", "lastname", "id", "sisloginid"))
        return is_named and not (is_test_student or _is_points_row(row)) and super()._is_person(row)


def _number(column: LmsColumn) -> str:
    """Canvas's id of the assignment, which stays when its title changes."""
    return column.heading.rpartition("(")[2]


def _is_points_row(row: Row) -> bool:
    return "points possible" in (cell.lower() for cell in row.cells)

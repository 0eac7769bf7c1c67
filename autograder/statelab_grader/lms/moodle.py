"""Moodle: its grading worksheet, its download of submissions, and its gradebook import."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin, Records, read_records, write_records
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import Claim, GradeFile, GradeSheet, Lms, name_without_numbers
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.lms.headings import meaning
from statelab_grader.lms.tables import Table
from statelab_grader.locale import user_error

_UPLOAD = re.compile(r"(?P<name>.*?)_(?P<person>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_PARTICIPANT = re.compile(r"\D*(\d+)")


@dataclass(frozen=True)
class Participant:
    """A row of a Moodle grading worksheet. The texts are as Moodle wrote them."""

    student: str
    label: str  # "Participant 17"
    submitted: str = ""
    graded: str = ""


@dataclass(frozen=True)
class Worksheet:
    """Moodle numbers participants anew for each assignment, and reads only its own headings."""

    identifier_heading: str
    grade_heading: str
    graded_heading: str
    points: float | None
    participants: dict[str, Participant]  # by number


@dataclass
class MoodleRecords:
    worksheets: list[Worksheet] = field(default_factory=list)


class Moodle(Lms):
    name = "moodle"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.worksheets = read_records(course, MoodleRecords).worksheets
        # No number is in two assignments: each is a row id of Moodle's `assign_user_mapping`.
        self.participants = {n: row for w in self.worksheets for n, row in w.participants.items()}

    def class_list(self, table: Table, id_heading: str) -> ClassList | None:
        is_ours = {"identifier", "grade", "graded"} <= set(map(meaning, table.headings))
        return GradingWorksheet(table, id_heading, self) if is_ours else None

    def claim(
        self, member: Member, depth: int, assignment: str, students: StudentIndex
    ) -> Claim | None:
        if not (match := _UPLOAD.fullmatch(member.parts[depth])):
            return None
        parts = tuple(filter(None, (match["file"], *member.parts[depth + 1 :])))
        claim = Claim(member, parts or (match[0],), origin=Origin(self.name, match["person"]))
        row = self.participants.get(match["person"])
        namesakes = students.with_name(match["name"])
        return self._with_student(claim, row.student if row else None, namesakes, students)

    def submitted_at(self, origin: Origin) -> tuple[str, str] | None:
        row = self.participants.get(origin.person)
        return (row.student, row.submitted) if row and row.submitted else None

    def grade_file(self, sheet: GradeSheet) -> GradeFile:
        names = [assignment.name for assignment in sheet.assignments]
        if worksheets := [each for name in names for each in self._worksheets_of(name)]:
            if len(names) > 1:
                raise user_error("export.which", names=", ".join(names))
            return _filled_worksheet(sheet, worksheets)
        file = GradeFile(self.name, [["Username", "Email address", "Full name", *names]])
        for student in sheet.students:
            scores = [sheet.final(assignment, student.id, None) for assignment in sheet.assignments]
            file.rows.append([student.id, student.email, student.name, *scores])
        return file

    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes] | None:
        if not origin:
            return None
        start = f"{name_without_numbers(student)}_{origin.person}_assignsubmission_file"
        return f"{start}_{page.stem}-feedback.html", page.read_bytes()

    def rename_student(self, old: str, new: str) -> None:
        for worksheet in self.worksheets:
            for number, row in worksheet.participants.items():
                if row.student == old:
                    worksheet.participants[number] = replace(row, student=new)
        write_records(self.course, MoodleRecords(self.worksheets))

    def _worksheets_of(self, assignment: str) -> list[Worksheet]:
        origins = read_records(self.course, Records).origins.get(assignment, {}).values()
        numbers = {origin.person for origin in origins if origin.lms == self.name}
        return [each for each in self.worksheets if each.participants.keys() & numbers]


class GradingWorksheet(ClassList):
    kind = "worksheet"

    def __init__(self, table: Table, id_heading: str, moodle: Moodle) -> None:
        super().__init__(table, id_heading)
        self._moodle = moodle
        self.lms_id_column = self.column("identifier")

    def known_student(self, lms_id: str) -> None:
        if lms_id and not _PARTICIPANT.fullmatch(lms_id):
            raise BadRow("participant", id=lms_id)

    def remember(self, people: Mapping[str, ListedPerson]) -> None:
        rows = {
            match[1]: Participant(student, person.lms_id, person.submitted, person.graded)
            for student, person in people.items()
            if (match := _PARTICIPANT.fullmatch(person.lms_id))
        }
        earlier = [each for each in self._moodle.worksheets if each.participants.keys() & rows]
        for each in earlier:  # of the same assignment, perhaps with other groups in it
            rows = each.participants | rows
        column = self.column("maximum")
        maximum = next((self._points(row, column) for row in self.rows if row.at(column)), None)
        identifier, grade, graded = map(self.heading, ("identifier", "grade", "graded"))
        others = [each for each in self._moodle.worksheets if each not in earlier]
        worksheet = Worksheet(identifier, grade, graded, maximum, rows)
        write_records(self._moodle.course, MoodleRecords([*others, worksheet]))


def _filled_worksheet(sheet: GradeSheet, worksheets: Sequence[Worksheet]) -> GradeFile:
    """Without the column of comments, since an empty one would erase those given in Moodle."""
    (assignment,), newest = sheet.assignments, worksheets[-1]
    names = {student.id: student.name for student in sheet.students}
    participants = [row for each in worksheets for row in each.participants.values()]
    start = [newest.identifier_heading, "Full name", newest.grade_heading]
    file = GradeFile("worksheet", [[*start, "Late penalty", newest.graded_heading]])
    file.worth[assignment.name] = newest.points or assignment.points
    for row in participants:
        if row.student in names:
            score = sheet.final(assignment, row.student, newest.points)
            penalty = sheet.scores[assignment.name, row.student].penalty
            if newest.points and score is not None:
                score = min(score, newest.points)  # Moodle skips a higher one, extra credit or not
                penalty *= newest.points / (assignment.points or newest.points)
            file.rows.append([row.label, names[row.student], score, penalty or None, row.graded])
    unlisted = sorted(names.keys() - {row.student for row in participants})
    file.unnumbered = [s for s in unlisted if sheet.final(assignment, s, None) is not None]
    return file

"""Moodle: its download of submissions, and its two ways to take grades."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin, Records, read_records
from statelab_grader.course.scores import Assignment
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import (
    Claim,
    GradeFile,
    GradeSheet,
    GradeUpload,
    Lms,
    Rows,
    grade_file_without_blanks,
    name_without_numbers,
    remark,
)
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.headings import meaning
from statelab_grader.lms.moodle_worksheet import (
    GradingWorksheet,
    Participant,
    Worksheet,
    read_worksheets,
    status_remarks,
    write_worksheets,
)
from statelab_grader.lms.tables import Table
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError

_UPLOAD = re.compile(r"(?P<name>.*?)_(?P<person>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_ZERO = re.compile(r"0[0.,]*")
_LONG_AGO = datetime(2000, 1, 1)

Places = dict[str, tuple[Worksheet, Participant]]  # by student


class Moodle(Lms):
    name = "moodle"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.worksheets = read_worksheets(course)
        # No number is in two assignments: each is a row id of Moodle's `assign_user_mapping`.
        self.participants = {n: row for w in self.worksheets for n, row in w.participants.items()}

    def class_list(self, table: Table, id_heading: str) -> ClassList | None:
        is_ours = {"identifier", "grade", "graded"} <= set(map(meaning, table.headings))
        return GradingWorksheet(table, id_heading, self.course) if is_ours else None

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
        """A reopened attempt has the time of its reopening, which is not that of the work."""
        row = self.participants.get(origin.person)
        is_timed = row and row.submitted and row.status != "reopened"
        return (row.student, row.submitted) if row and is_timed else None

    def remarks(self, assignment: str, students: Iterable[str]) -> list[str]:
        places = self._places(assignment)
        rows = [places[student][1] for student in students if student in places]
        unsubmitted = [row.student for row in rows if row.status == "unsubmitted"]
        # An override that turns the due date off looks like one that changes only other dates.
        has_due_dates = any(row.due for _, row in places.values())
        undated = [row.student for row in rows if has_due_dates and not (row.due or row.extension)]
        lines = status_remarks(rows) + remark("lms.status.unsubmitted", unsubmitted)
        return lines + remark("lms.status.undated", undated)

    def grade_file(self, sheet: GradeSheet) -> GradeFile:
        places = {each.name: self._places(each.name) for each in sheet.assignments}
        uploads = {
            each.name: self._worksheet_upload(sheet, each, places[each.name])
            if places[each.name]
            else _gradebook_upload(sheet, each)
            for each in sheet.assignments
        }

        def table(names: Sequence[str], students: Set[str]) -> Rows:
            rows: Rows = [["Username", "Email address", "Full name", *names]]
            # Going by address, Moodle gives the grade of a row that has none to the row before it.
            # With such a row first, it stops instead.
            for student in sorted(sheet.students, key=lambda each: bool(each.email)):
                if student.id in students:
                    grades = (uploads[name].grades[student.id] for name in names)
                    rows.append([student.id, student.email, student.name, *grades])
            return rows

        others = {name: upload for name, upload in uploads.items() if not places[name]}
        file = grade_file_without_blanks(self.name, others, table)
        if not any(places.values()):
            return file
        first, *more = uploads.values()
        return GradeFile("worksheet", [] if more else first.rows, uploads)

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
        write_worksheets(self.course, self.worksheets)

    def _places(self, assignment: str) -> Places:
        """In the worksheets that have any of its uploads. A student's own upload decides."""
        origins = read_records(self.course, Records).origins.get(assignment, {}).values()
        numbers = {origin.person for origin in origins if origin.lms == self.name}
        places: Places = {}
        for worksheet in reversed(self.worksheets):
            if worksheet.participants.keys() & numbers:
                for number, row in worksheet.participants.items():
                    if number in numbers or row.student not in places:
                        places[row.student] = (worksheet, row)
        return places

    def _worksheet_upload(
        self, sheet: GradeSheet, assignment: Assignment, places: Places
    ) -> GradeUpload:
        """Without the column of comments, since an empty one would erase those given in Moodle."""
        used = {id(worksheet) for worksheet, _ in places.values()}
        worksheets = [each for each in self.worksheets if id(each) in used]
        if any(each.has_scale or each.points == 0 for each in worksheets):
            raise user_error("export.no_numbers", name=assignment.name)
        upload = GradeUpload("worksheet", sheet.finals(assignment))
        upload.earlier = {student: row.grade for student, (_, row) in places.items() if row.grade}
        upload.hold("unlisted", upload.grades.keys() - places)
        upload.hold("locked", (s for s, (_, row) in places.items() if row.is_locked))
        newest = worksheets[-1]
        start = [newest.identifier_heading, "Full name", newest.grade_heading]
        upload.rows.append([*start, "Late penalty", newest.graded_heading])
        names, capped = {student.id: student.name for student in sheet.students}, []
        for student, score in upload.grades.items():
            worksheet, row = places[student]
            maximum = worksheet.points
            scale = maximum / assignment.points if maximum and assignment.points else 1
            grade = score * scale
            if maximum and round(grade, 2) > maximum:  # Moodle would skip it
                grade = maximum
                capped.append(student)
            upload.grades[student] = grade
            penalty = sheet.scores[assignment.name, student].penalty * scale
            graded = _last_graded(row, self.course.term.zone)
            upload.rows.append([row.label, names[student], grade, penalty or None, graded])
        for maximum in dict.fromkeys(places[student][0].points for student in upload.grades):
            upload.note_scale(assignment, maximum)
        # Newer versions take any way of writing 0 for an empty cell.
        zeros = (s for s, grade in upload.grades.items() if round(grade, 2) == 0)
        unsaved = (s for s in zeros if not _ZERO.fullmatch(upload.earlier.get(s, "")))
        upload.remarks += remark("export.capped", capped) + remark("lms.zeros", unsaved)
        return upload


def _gradebook_upload(sheet: GradeSheet, assignment: Assignment) -> GradeUpload:
    upload = GradeUpload("moodle", sheet.finals(assignment))
    if upload.grades:
        upload.note_scale(assignment, None)
    return upload


def _last_graded(row: Participant, zone: tzinfo | None) -> str:
    """Moodle skips a grade that has changed since this time, or any if PHP can't read it.

    So it is never the present time, which would overwrite what was typed after the download.
    """
    if graded := _moodle_time(row.graded, zone):
        return graded
    if row.downloaded_at:
        return _php_time(datetime.fromisoformat(row.downloaded_at), zone or UTC)
    # The empty grade that Moodle makes for feedback has the time of the submission.
    return _moodle_time(row.submitted, zone) or _php_time(_LONG_AGO, None)


def _moodle_time(text: str, zone: tzinfo | None) -> str:
    try:
        return _php_time(parse_datetime(text, zone or UTC), zone)
    except StatelabError:
        return ""


def _php_time(utc: datetime, zone: tzinfo | None) -> str:
    """Without an offset, Moodle reads it in its server's zone."""
    time = utc.replace(tzinfo=UTC).astimezone(zone) if zone else utc
    return f"{time:%Y-%m-%d %H:%M %z}".strip()

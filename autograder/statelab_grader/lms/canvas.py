"""Canvas: its gradebook import, its download of submissions, and their re-upload."""

import base64
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import nbformat

from statelab_grader.course.dates import format_datetime
from statelab_grader.course.folder import Course
from statelab_grader.course.lms_facts import EXCUSED, NOT_ASSIGNED, LmsColumn, fitting_columns
from statelab_grader.course.records import Origin, write_records
from statelab_grader.course.scores import Assignment
from statelab_grader.course.students import Student, StudentIndex, normalized
from statelab_grader.lessons.notebooks import notebook_of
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
from statelab_grader.lms.canvas_gradebook import GradebookExport, read_canvas_records
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.tables import CsvValue, Table
from statelab_grader.locale import say
from statelab_grader.statelab_api import use_language

_UPLOAD = re.compile(
    r"(?P<name>[^ ]*?)_(?P<late>LATE_)?(?P<person>[1-9]\d*)_"
    r"(?:(?P<file_id>[1-9]\d{0,19})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_ANONYMOUS = re.compile(r"(LATE_)?anon_\w{5}_\d+_")
_VIEWER = Path(__file__).with_name("feedback_cell.py.txt")


class Canvas(Lms):
    name = "canvas"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.records = read_canvas_records(course)
        self.students = {number: student for student, number in self.records.canvas_ids.items()}

    def class_list(self, table: Table, id_heading: str) -> ClassList | None:
        words = set(map(normalized, table.headings))
        is_ours = "id" in words and ("sisloginid" in words or {"student", "section"} <= words)
        return GradebookExport(table, id_heading, self.course) if is_ours else None

    def claim(
        self, member: Member, depth: int, assignment: str, students: StudentIndex
    ) -> Claim | None:
        if _ANONYMOUS.match(member.parts[depth]):
            return Claim(member, doubt=say("importing.doubt.anonymous"))
        match = _UPLOAD.fullmatch(member.parts[depth])
        # `ada_2027001_10_checkpoints.ipynb` only looks like one of Canvas's.
        if not match or f"{match['file_id']}_{match['file']}".startswith(assignment):
            return None
        file = match["file"] or match["page"]
        origin = Origin(self.name, match["person"], int(match["file_id"] or 0), file)
        parts = (file, *member.parts[depth + 1 :])
        claim = Claim(member, parts, origin=origin, is_late=bool(match["late"]))
        owner = self.records.canvas_merged.get(origin.person)
        if owner and origin.person not in self.students:
            # Mixed with the other account's files, it could displace the work that was chosen.
            return replace(claim, doubt=say("importing.doubt.second_account", student=owner))
        namesakes = students.with_name(match["name"]).difference(self.records.canvas_ids)
        return self._with_student(claim, self.students.get(origin.person), namesakes, students)

    def grade_file(self, sheet: GradeSheet) -> GradeFile:
        """Canvas takes any further column for a new assignment, so lateness can't have one."""
        assignments = {each.name: each for each in sheet.assignments}
        columns = {name: self._column(each) for name, each in assignments.items()}
        uses = Counter(column.heading for column in columns.values())
        uploads = {}
        for name, column in columns.items():
            # Given only a title, Canvas takes the first assignment that has it, without asking.
            namesakes = sum(each.title == column.heading for each in self.records.lms_columns)
            uploads[name] = self._upload(sheet, assignments[name], column)
            if namesakes > 1 or uses[column.heading] > 1:
                uploads[name].hold("unclear_column", uploads[name].grades)
                uploads[name].remarks.clear()

        def table(names: Sequence[str], students: Set[str]) -> Rows:
            # Canvas uses the points only if it has to create the assignment.
            worth = [columns[name].points or assignments[name].points for name in names]
            rows: Rows = [
                ["Student", "ID", "SIS Login ID", "Section", *(columns[n].heading for n in names)],
                ["Points Possible", None, None, None, *worth],
            ]
            for student in sheet.students:
                if student.id in students:
                    grades = (uploads[name].grades[student.id] for name in names)
                    rows.append([*self._identity(student), *grades])
            return rows

        return grade_file_without_blanks(self.name, uploads, table)

    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes] | None:
        if not origin or not origin.file_id:
            return None
        name = name_without_numbers(student).replace(" ", "").lower()
        stem = f"{name}_{origin.person}_{origin.file_id}_{page.stem}-feedback"
        return _in_upload_format(stem, page.read_bytes(), origin.file.lower())

    def rename_student(self, old: str, new: str) -> None:
        records = self.records
        if old not in records.canvas_ids:
            return
        number = records.canvas_ids.pop(old)
        # A student who has two Canvas accounts keeps that of `new`, and what Canvas says of it.
        is_moved = records.canvas_ids.setdefault(new, number) == number
        merged = {n: new if each == old else each for n, each in records.canvas_merged.items()}
        both = {} if is_moved else dict.fromkeys((number, records.canvas_ids[new]), new)
        records.canvas_merged = merged | both
        for column in records.lms_columns:
            if (cell := column.cells.pop(old, "")) and is_moved:
                column.cells[new] = cell
        if old in records.canvas_absent and is_moved:
            records.canvas_absent.append(new)
        write_records(self.course, records)

    def _column(self, assignment: Assignment) -> LmsColumn:
        """The gradebook's own, if exactly one fits."""
        fitting = fitting_columns(self.records.lms_columns, assignment.name, assignment.title)
        return fitting[0] if len(fitting) == 1 else LmsColumn(assignment.name)

    def _upload(self, sheet: GradeSheet, assignment: Assignment, column: LmsColumn) -> GradeUpload:
        upload = GradeUpload(self.name, sheet.finals(assignment, column.points))
        upload.earlier = column.cells
        upload.hold("excused_in_lms", column.students_with(EXCUSED))
        upload.hold("not_assigned", column.students_with(NOT_ASSIGNED))
        if column.points == 0 and assignment.points:
            upload.hold("no_points", upload.grades)
        if not upload.grades:
            return upload
        if column.heading == assignment.name:
            upload.remarks.append(say("export.unknown_column", name=assignment.name))
        else:
            upload.remarks.append(self._column_remark(column))
            upload.note_scale(assignment, column.points)
        upload.remarks += remark(
            "export.unnumbered", upload.grades.keys() - self.records.canvas_ids
        )
        return upload

    def _column_remark(self, column: LmsColumn) -> str:
        if not column.read_at:
            return say("export.unread_column", heading=column.heading)
        time = format_datetime(datetime.fromisoformat(column.read_at), self.course.term.zone)
        return say("export.column", heading=column.heading, time=time)

    def _identity(self, student: Student) -> list[CsvValue]:
        number = self.records.canvas_ids.get(student.id)
        name = ", ".join(filter(None, (student.last_name, student.first_name)))
        # If Canvas finds neither the id nor the login, it takes the first student of that name.
        if not number or student.id in self.records.canvas_absent:
            name = f"{name} ({student.id})".strip()
        return [name.replace("Points Possible", ""), number, student.id, None]


def _in_upload_format(stem: str, page: bytes, upload: str) -> tuple[str, bytes]:
    """Canvas gives feedback the name of the student's upload, so it must be that kind of file."""
    if upload.endswith(".ipynb"):
        return f"{stem}.ipynb", _as_notebook(page)
    if upload.endswith(".zip"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("feedback.html", page)
        return f"{stem}.zip", packed.getvalue()
    return f"{stem}.html", page


def _as_notebook(page: bytes) -> bytes:
    """It opens with the page's text, which needs no trust. Running its cell shows all of it."""
    text = page.decode()
    language = re.search(r'<html lang="([\w-]+)"', text)
    with use_language(language[1] if language else "en"):
        introduction = nbformat.v4.new_markdown_cell(say("handback.notebook"), id="introduction")
    source = _VIEWER.read_text(encoding="utf-8").replace("PAGE", base64.b64encode(page).decode())
    viewer = nbformat.v4.new_code_cell(source.strip(), id="feedback")
    viewer.metadata["jupyter"] = {"source_hidden": True}
    body = re.sub(r"(?s)<script.*?</script>", "", text[text.find("<main") : text.rfind("</main>")])
    viewer.outputs = [{"output_type": "display_data", "metadata": {}, "data": {"text/html": body}}]
    return json.dumps(notebook_of([introduction, viewer], {}), ensure_ascii=False).encode()

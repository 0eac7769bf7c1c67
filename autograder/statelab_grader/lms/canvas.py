"""Canvas: its gradebook export and import, its download of submissions, and their re-upload."""

import base64
import io
import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin, read_records, write_records
from statelab_grader.course.scores import Assignment
from statelab_grader.course.students import Student, StudentIndex, normalized
from statelab_grader.lessons.notebooks import notebook_of
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import Claim, GradeFile, GradeSheet, Lms, name_without_numbers
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.lms.tables import Row, Table
from statelab_grader.locale import say
from statelab_grader.statelab_api import use_language

_UPLOAD = re.compile(
    r"(?P<name>[^ ]*?)_(?P<late>LATE_)?(?P<person>[1-9]\d*)_"
    r"(?:(?P<file_id>[1-9]\d{0,19})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_ANONYMOUS = re.compile(r"(LATE_)?anon_\w{5}_\d+_")
_VIEWER = Path(__file__).with_name("feedback_cell.py.txt")


@dataclass(frozen=True)
class CanvasColumn:
    heading: str  # "Title (id)"
    points: float | None = None


@dataclass
class CanvasRecords:
    canvas_ids: dict[str, str] = field(default_factory=dict)  # by student
    canvas_columns: list[CanvasColumn] = field(default_factory=list)


class Canvas(Lms):
    name = "canvas"

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self.records = read_records(course, CanvasRecords)
        self.students = {number: student for student, number in self.records.canvas_ids.items()}

    def class_list(self, table: Table, id_heading: str) -> ClassList | None:
        words = set(map(normalized, table.headings))
        is_ours = "id" in words and ("sisloginid" in words or {"student", "section"} <= words)
        return GradebookExport(table, id_heading, self) if is_ours else None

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
        namesakes = students.with_name(match["name"]).difference(self.records.canvas_ids)
        return self._with_student(claim, self.students.get(origin.person), namesakes, students)

    def grade_file(self, sheet: GradeSheet) -> GradeFile:
        """Canvas takes any further column for a new assignment, so lateness can't have one."""
        columns = {each.name: self._column(each) for each in sheet.assignments}
        headings = {name: column.heading for name, column in columns.items()}
        worth = {each.name: columns[each.name].points or each.points for each in sheet.assignments}
        file = GradeFile(self.name, [], worth, headings)
        file.rows.append(["Student", "ID", "SIS Login ID", "Section", *headings.values()])
        file.rows.append(["Points Possible", None, None, None, *worth.values()])
        for student in sheet.students:
            number = self.records.canvas_ids.get(student.id)
            name = ", ".join(filter(None, (student.last_name, student.first_name)))
            if not number:  # if the login isn't Canvas's either, it would take the first namesake
                name = f"{name} ({student.id})".strip()
                file.unnumbered.append(student.id)
            scores = [sheet.final(each, student.id, worth[each.name]) for each in sheet.assignments]
            name = name.replace("Points Possible", "")
            file.rows.append([name, number, student.id, None, *scores])
        return file

    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes] | None:
        if not origin or not origin.file_id:
            return None
        name = name_without_numbers(student).replace(" ", "").lower()
        stem = f"{name}_{origin.person}_{origin.file_id}_{page.stem}-feedback"
        return _in_upload_format(stem, page.read_bytes(), origin.file.lower())

    def rename_student(self, old: str, new: str) -> None:
        ids = self.records.canvas_ids
        if old in ids:
            ids.setdefault(new, ids.pop(old))
            write_records(self.course, self.records)

    def _column(self, assignment: Assignment) -> CanvasColumn:
        """The gradebook's own column if exactly one has the assignment's name or title."""
        titles = {c: normalized(c.heading.rpartition(" (")[0]) for c in self.records.canvas_columns}
        name, title = normalized(assignment.name), normalized(assignment.title)
        same = [column for column, text in titles.items() if text in (name, title)]
        containing = [c for c, text in titles.items() if name[0].isdigit() and name in text]
        single = (fitting[0] for fitting in (same, containing) if len(fitting) == 1)
        return next(single, CanvasColumn(assignment.name))


class GradebookExport(ClassList):
    kind = "canvas"
    id_meanings = ("login", "number")

    def __init__(self, table: Table, id_heading: str, canvas: Canvas) -> None:
        super().__init__(table, id_heading)
        self._canvas = canvas
        self.lms_id_column = self._words.index("id")

    def known_student(self, lms_id: str) -> str | None:
        if lms_id and not lms_id.isdecimal():
            raise BadRow("canvas_id", id=lms_id)
        return self._canvas.students.get(lms_id)

    def remember(self, people: Mapping[str, ListedPerson]) -> None:
        known = self._canvas.records
        ids = {student: person.lms_id for student, person in people.items() if person.lms_id}
        taken = set(ids.values())
        kept = {student: n for student, n in known.canvas_ids.items() if n not in taken}
        points = next(filter(_is_points_row, self.table.rows), Row(0, ()))
        columns = [
            CanvasColumn(heading, self._points(points, index))
            for index, heading in enumerate(self.table.headings)
            if re.search(r"\(\d+\)$", heading) and not points.at(index).startswith("(")
        ]
        records = CanvasRecords(kept | ids, columns or known.canvas_columns)
        write_records(self._canvas.course, records)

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


def _is_points_row(row: Row) -> bool:
    return "points possible" in (cell.lower() for cell in row.cells)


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

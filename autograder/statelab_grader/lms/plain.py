"""No LMS: any class list, files named by people, and a plain table of grades."""

from datetime import UTC, datetime
from pathlib import Path

from statelab_grader.course.records import Origin
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.course.totals import term_totals
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import Claim, GradeFile, GradeSheet, Lms
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.file_names import claim_by_path
from statelab_grader.lms.tables import Table

_DETAILS = ("out of", "status", "hours late", "penalty")


class Plain(Lms):
    name = "csv"

    def class_list(self, table: Table, id_heading: str) -> ClassList:
        return ClassList(table, id_heading)

    def claim(
        self, member: Member, depth: int, assignment: str, students: StudentIndex
    ) -> Claim | None:
        return claim_by_path(member, depth, assignment, students)

    def grade_file(self, sheet: GradeSheet) -> GradeFile:
        names = [assignment.name for assignment in sheet.assignments]
        details = [f"{name} {detail}" for name in names for detail in _DETAILS]
        file = GradeFile(self.name, [["id", "name", "email", *names, *details]])
        for student in sheet.students:
            scores = [sheet.scores[name, student.id] for name in names]
            file.rows.append([student.id, student.name, student.email, *(s.final for s in scores)])
            for assignment, score in zip(sheet.assignments, scores, strict=True):
                status = "late" if score.is_late and score.state == "graded" else score.state
                hours = max(0.01, score.seconds_late / 3600) if score.seconds_late else None
                file.rows[-1] += [assignment.points, status, hours, score.penalty or None]
        if sheet.is_whole_term:
            self._add_totals(file, sheet)
        return file

    def _add_totals(self, file: GradeFile, sheet: GradeSheet) -> None:
        now = datetime.now(UTC).replace(tzinfo=None)
        totals = term_totals(self.course, sheet.students, sheet.assignments, sheet.scores, now)
        file.rows[0] += ["total status", "total %"]
        for row, total in zip(file.rows[1:], totals.by_student.values(), strict=True):
            row += ["so far" if total.pending else "final", total.percent]

    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes]:
        return f"{student.id}/{page.stem}-feedback.html", page.read_bytes()

"""No LMS: any class list, files named by people, and a plain table of grades."""

import re
from collections.abc import Callable
from pathlib import Path

from statelab_grader.course.records import Origin
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import Claim, GradeFile, GradeSheet, Lms
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.tables import Table
from statelab_grader.locale import say

_DETAILS = ("out of", "status", "hours late", "penalty")
_MAX_WORDS = 6  # words in an id, an address or a name


class Plain(Lms):
    name = "csv"

    def class_list(self, table: Table, id_heading: str) -> ClassList:
        return ClassList(table, id_heading)

    def claim(
        self, member: Member, depth: int, assignment: str, students: StudentIndex
    ) -> Claim | None:
        """By a folder that is named after an id, or in the end by the words of the whole path."""
        if not (below := member.parts[depth + 1 :]):
            return _claim_by_words(member, assignment, students)
        named = students.with_id(member.parts[depth])
        return Claim(member, below, named.pop()) if len(named) == 1 else None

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
        return file

    def feedback_file(
        self, student: Student, origin: Origin | None, page: Path
    ) -> tuple[str, bytes]:
        return f"{student.id}/{page.stem}-feedback.html", page.read_bytes()


def _claim_by_words(member: Member, assignment: str, students: StudentIndex) -> Claim:
    """By the ids, addresses and names in its path. If two students fit, it is nobody's."""
    texts = [part.replace(assignment, " ") for part in member.parts]
    texts[-1] = re.sub(r"(\s*\(\d+\))?\.\w+$", "", texts[-1])
    by_id: set[str] = set()
    by_name: list[set[str]] = []
    for text in texts:
        by_id = by_id.union(
            *_students_in(text, lambda run: students.with_id(run) or students.with_email(run))
        )
        by_name += _students_in(text, students.with_name)
    fitting = by_id or set().union(*by_name)
    # A name may be shared with a namesake, but must not be only someone else's.
    fitting = fitting.union(*(named for named in by_name if not named & fitting))
    if len(fitting) == 1:
        return Claim(member, member.parts[-1:], fitting.pop(), by_name=not by_id)
    entry = "importing.doubt.several" if fitting else "importing.doubt.nobody"
    return Claim(member, doubt=say(entry, students=students.labels(fitting)))


def _students_in(text: str, look_up: Callable[[str], set[str]]) -> list[set[str]]:
    """For each id or name in `text`, the students who have it. `kim-2` is not also `kim`."""
    words = [match.span() for match in re.finditer(r"[^\W_]+", text[:300])]
    found = {
        (start, end): students
        for index, (start, _) in enumerate(words)
        for _, end in words[index : index + _MAX_WORDS]
        if (students := look_up(text[start:end]))
    }
    return [
        students
        for span, students in found.items()
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in found)
    ]

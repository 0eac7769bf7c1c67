"""Puts a class list into the gradebook: all of it, or nothing."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms import every_lms
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.lms.tables import Table, read_table
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError

# An id names a folder, goes into nbgrader's glob patterns, and may not start a formula.
_ID = re.compile(r"\w[\w.@'-]{0,127}(?<!\.)")
_ROUNDED = re.compile(r"\d[.,]\d*E\+?\d+|\dE\+\d+", re.IGNORECASE)
_MAX_PROBLEMS = 20


@dataclass
class RosterResult:
    kind: str  # of class list
    id_heading: str
    added: list[Student] = field(default_factory=list)
    updated: list[Student] = field(default_factory=list)
    unchanged: list[Student] = field(default_factory=list)
    absent: list[Student] = field(default_factory=list)  # in the course, but not in the list
    kept_ids: dict[str, str] = field(default_factory=dict)  # the list's id, by the course's


def import_roster(course: Course, path: Path, id_heading: str = "") -> RosterResult:
    table = read_table(path, id_heading)
    with lock_course(course), open_gradebook(course) as gradebook:
        class_list = class_list_in(course, table, id_heading)
        known = StudentIndex(gradebook.students())
        people = identify_students(class_list, known)
        column = class_list.id_column
        result = RosterResult(class_list.kind, "" if column is None else table.headings[column])
        for student, listed in people.items():
            old = known.students.get(student)
            new = _merged(old or Student(student), listed)
            if not old:
                result.added.append(new)
            elif new != old:
                result.updated.append(new)
            else:
                result.unchanged.append(new)
            if listed.id and listed.id != student:
                result.kept_ids[student] = listed.id
        result.absent = [each for each in known.students.values() if each.id not in people]
        class_list.remember(people)
        write_records(course, replace(read_records(course, Records), has_roster=True))
        gradebook.save_students(result.added, result.updated)
    return result


def class_list_in(course: Course, table: Table, id_heading: str = "") -> ClassList:
    lists = (lms.class_list(table, id_heading) for lms in every_lms(course).values())
    return next(filter(None, lists))


def listed_times(
    course: Course, path: Path, students: StudentIndex, encoding: str = ""
) -> dict[str, datetime]:
    """By student, in UTC. A download doesn't say: its files are dated when it was made."""
    class_list, times = class_list_in(course, read_table(path)), {}
    if class_list.column("submitted") is None:
        raise class_list.table.error("no_times")
    for student, listed in identify_students(class_list, students).items():
        try:
            if student not in students.students:
                raise user_error("roster.row.stranger", id=student)
            if listed.submitted:
                times[student] = parse_datetime(listed.submitted, course.term.zone)
        except StatelabError as error:
            problem = say("roster.row.problem", row=listed.row, cause=error)
            raise class_list.table.error("bad_rows", rows=f"  {problem}") from None
    return times


def identify_students(class_list: ClassList, known: StudentIndex) -> dict[str, ListedPerson]:
    """Each row by its student's id. It raises with every row that is in doubt."""
    people = class_list.people()
    if not people:
        raise class_list.table.error("no_students")
    has_emails = any(each.email for each in people)
    if class_list.id_column is None and not has_emails and not known.students:
        raise class_list.table.error("no_ids", known=", ".join(class_list.table.headings[:30]))
    finder = _StudentFinder(people, known)
    found: dict[str, ListedPerson] = {}
    first: dict[tuple[str, str], ListedPerson] = {}
    problems = []
    for listed in people:
        try:
            student = finder.find_id(listed, class_list.known_student(listed.lms_id))
            for key in (("id", student.casefold()), ("lms", listed.lms_id)):
                earlier = first.setdefault(key, listed) if key[1] else listed
                if replace(earlier, row=listed.row) != listed:
                    raise BadRow("twice", id=key[1], other=earlier.row)
            found.setdefault(student, listed)
        except BadRow as problem:
            problems.append(say("roster.row.problem", row=listed.row, cause=problem))
    if problems:
        lines = problems[:_MAX_PROBLEMS]
        if len(problems) > _MAX_PROBLEMS:
            lines.append(say("lms.more", count=len(problems) - _MAX_PROBLEMS))
        raise class_list.table.error("bad_rows", rows="\n".join(f"  {line}" for line in lines))
    return found


class _StudentFinder:
    """A student keeps the id that they have, since their work is filed under it."""

    def __init__(self, people: list[ListedPerson], known: StudentIndex) -> None:
        self.known = known
        self.has_ids = any(each.id for each in people)
        self.listed_by_id = {student for each in people for student in known.with_id(each.id)}
        self.emails = Counter(email for _, email in {(p.id, p.email.casefold()) for p in people})

    def find_id(self, listed: ListedPerson, by_lms_id: str | None) -> str:
        if listed.id and len(same := self.known.with_id(listed.id)) == 1:
            return same.pop()
        if by_lms_id and by_lms_id in self.known.students:
            return by_lms_id
        same = self.known.with_email(listed.email) - self.listed_by_id
        if len(same) == 1 and self.emails[listed.email.casefold()] == 1:
            return same.pop()
        if listed.id:
            return self._new_id(listed.id)
        if listed.email and not self.has_ids:
            return self._id_from_email(listed)
        name = listed.first_name + listed.last_name
        if len(same := self.known.with_name(name) - self.listed_by_id) > 1:
            raise BadRow("namesakes", students=self.known.labels(same))
        if not same:
            raise BadRow("no_id")
        return same.pop()

    def _id_from_email(self, listed: ListedPerson) -> str:
        login = listed.email.partition("@")[0].lower()
        for student in self.known.with_id(login):
            email = self.known.students[student].email.casefold()
            if email in ("", listed.email.casefold()):
                return student
            raise BadRow("other_email", id=student, email=email)
        # Their login may be other than their address, and then this would enrol them twice.
        namesakes = self.known.with_name(listed.first_name + listed.last_name)
        if unsure := {each for each in namesakes if not self.known.students[each].email}:
            raise BadRow("maybe_known", students=self.known.labels(unsure))
        return self._new_id(login)

    def _new_id(self, name: str) -> str:
        if _ROUNDED.fullmatch(name):
            raise BadRow("rounded", id=name)
        if not _ID.fullmatch(name):
            raise BadRow("bad_id", id=name[:130])
        if name.isdigit() and (others := self.known.with_digits(name) - self.listed_by_id):
            raise BadRow("zeros", id=name, students=self.known.labels(others))
        return name


def _merged(student: Student, listed: ListedPerson) -> Student:
    new = Student(student.id, listed.first_name, listed.last_name, listed.email or student.email)
    is_same_name = new.name and new.spellings & student.spellings and not listed.last_name
    return replace(student, email=new.email) if is_same_name or not new.name else new

"""Reads `hub start --students`: a class list as `roster` reads it, or one login a line."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.hub.logins import LOGIN, MAX_PEOPLE
from statelab_grader.lms.class_list import ClassList
from statelab_grader.lms.headings import meaning
from statelab_grader.lms.list_files import ListFile, read_list_file
from statelab_grader.lms.tables import Row, Table, clean_cell, find_table
from statelab_grader.locale import say, user_error
from statelab_grader.workflows.roster import class_list_in
from statelab_grader.workflows.roster_matching import identify_students
from statelab_grader.workflows.summaries import listing


@dataclass(frozen=True)
class StudentList:
    students: list[Student]  # under the course's id, if it knows them
    remarks: list[str]


def read_student_list(
    path: Path, folder: Path, known: Iterable[Student] = (), encoding: str = ""
) -> StudentList:
    # Only for the LMS's ids. The course's config is code that staff edit, so root doesn't run it.
    course = Course(CourseDirectory(root=str(folder.absolute())), Config())
    class_list = class_list_in(course, _read_table(read_list_file(path, encoding)))
    renamed = read_records(course, Records).renamed
    people = identify_students(class_list, StudentIndex(known), renamed)
    students = [Student(name, p.first_name, p.last_name, p.email) for name, p in people.items()]
    kept = [
        say("roster.done.kept_id", old=student, new=person.id)
        for student, person in people.items()
        if person.id and person.id.casefold() != student.casefold()
    ]
    remarks = [say("hub.logins.read", path=path, count=len(students), example=students[0].label)]
    remarks += [*listing("roster.done.kept_accounts", kept), *class_list.encoding_notice()]
    return StudentList(students, remarks)


def _read_table(file: ListFile) -> Table:
    """In a list of logins, empty lines and whatever follows a `#` are passed over."""
    lines = [
        clean_cell(line.partition("#")[0]).strip('"') for line in (file.text or "").splitlines()
    ]
    rows = [Row(number, (line,)) for number, line in enumerate(lines, 1) if line]
    if len(rows) > 2 * MAX_PEOPLE:
        raise user_error("hub.logins.too_many", most=MAX_PEOPLE)
    first = rows[0].at(0) if rows else ""
    has_heading = meaning(first) in (*ClassList.id_meanings, "email")
    below = rows[1:] if has_heading else rows
    strange = next((row for row in below if not LOGIN.fullmatch(row.at(0))), None)
    if below and not strange:
        heading = first if meaning(first) == "email" else "login"
        return Table(file.path, (heading,), tuple(below), 1, file.code_page)
    table = find_table(file)
    # A login such as `user` is no heading, with other logins above it as a title.
    if table and (has_heading or len(table.headings) > 1 or not LOGIN.fullmatch(first)):
        return table
    if strange:
        shown = repr(strange.at(0)[:80])
        raise user_error("hub.logins.line", path=file.path, number=strange.number, line=shown)
    raise user_error("hub.logins.empty", path=file.path)

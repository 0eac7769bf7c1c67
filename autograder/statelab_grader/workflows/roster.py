"""Puts a class list into the gradebook: all of it, or nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.student_folders import assignments_with_work
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms import every_lms
from statelab_grader.lms.class_list import ClassList, ListedPerson
from statelab_grader.lms.tables import Table, read_table
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.import_times import TimeChanges, apply_listed_times
from statelab_grader.workflows.login_changes import login_changes, possible_doubles
from statelab_grader.workflows.roster_matching import identify_students
from statelab_grader.workflows.students import rename_student, settings_notices


@dataclass
class RosterResult:
    kind: str  # of class list
    id_heading: str
    on_hub: bool = False
    may_have_staff: bool = False
    added: list[Student] = field(default_factory=list)
    updated: list[Student] = field(default_factory=list)
    unchanged: list[Student] = field(default_factory=list)
    absent: list[Student] = field(default_factory=list)  # in the course, but not in the list
    without_id: list[Student] = field(default_factory=list)  # added, with none in the list
    renamed: dict[str, str] = field(default_factory=dict)  # the new id, by the old
    kept_ids: dict[str, str] = field(default_factory=dict)  # the list's id, by the course's
    former_ids: dict[str, str] = field(default_factory=dict)  # likewise
    doubles: dict[str, str] = field(default_factory=dict)  # the listed id, by one that may be too
    times: dict[str, TimeChanges] = field(default_factory=dict)  # by assignment
    remarks: list[str] = field(default_factory=list)


def import_roster(
    course: Course, path: Path, id_heading: str = "", encoding: str = "", *, on_hub: bool = False
) -> RosterResult:
    """On a hub nobody is renamed, since each id is also an account with its files."""
    table = read_table(path, id_heading, encoding)
    with lock_course(course), open_gradebook(course) as gradebook:
        class_list = class_list_in(course, table, id_heading)
        known = StudentIndex(gradebook.students())
        earlier_ids = read_records(course, Records).renamed
        people = identify_students(class_list, known, earlier_ids)
        changes = login_changes(class_list, people, known, earlier_ids)
        excluded = course.excluded_among(known.students)
        doubles = possible_doubles(class_list, people, known)

        result = _compared(class_list, people, known)
        result.on_hub, result.doubles = on_hub, doubles
        result.kept_ids, result.former_ids = changes.doubtful, changes.outdated
        result.absent = [each for each in result.absent if each.id not in excluded]
        class_list.remember(people)
        write_records(course, replace(read_records(course, Records), has_roster=True))
        gradebook.save_students(result.added, result.updated)
        for old, new in changes.certain.items():
            _follow_login(course, gradebook, old, new, result)
        result.times = apply_listed_times(course)
        people = {result.renamed.get(student, student): row for student, row in people.items()}
        result.remarks += class_list.remarks(people) + class_list.encoding_notice()
    return result


def class_list_in(course: Course, table: Table, id_heading: str = "") -> ClassList:
    lists = (lms.class_list(table, id_heading) for lms in every_lms(course).values())
    return next(filter(None, lists))


def listed_times(
    course: Course, path: Path, students: StudentIndex, encoding: str = ""
) -> dict[str, datetime]:
    """By student, in UTC. A download doesn't say: its files are dated when it was made."""
    class_list, times = class_list_in(course, read_table(path, encoding=encoding)), {}
    if class_list.column("submitted") is None:
        raise class_list.table.error("no_times")
    earlier_ids = read_records(course, Records).renamed
    for student, listed in identify_students(class_list, students, earlier_ids).items():
        try:
            if student not in students.students:
                raise user_error("roster.row.stranger", id=student)
            if listed.submitted:
                times[student] = parse_datetime(listed.submitted, course.term.zone)
        except StatelabError as error:
            problem = say("roster.row.problem", row=listed.row, cause=error)
            raise class_list.table.error("bad_rows", rows=f"  {problem}") from None
    return times


def _compared(
    class_list: ClassList, people: Mapping[str, ListedPerson], known: StudentIndex
) -> RosterResult:
    column = class_list.id_column
    heading = "" if column is None else class_list.table.headings[column]
    result = RosterResult(class_list.kind, heading, may_have_staff=class_list.may_have_staff)
    for student, listed in people.items():
        old = known.students.get(student)
        new = _merged(old or Student(student), listed)
        if not old:
            result.added.append(new)
            if not listed.id and (heading or not listed.email):
                result.without_id.append(new)
        elif new != old:
            result.updated.append(new)
        else:
            result.unchanged.append(new)
    result.absent = [each for each in known.students.values() if each.id not in people]
    return result


def _merged(student: Student, listed: ListedPerson) -> Student:
    new = Student(student.id, listed.first_name, listed.last_name, listed.email or student.email)
    is_same_name = new.name and new.spellings & student.spellings and not listed.last_name
    return replace(student, email=new.email) if is_same_name or not new.name else new


def _follow_login(
    course: Course, gradebook: Gradebook, old: str, new: str, result: RosterResult
) -> None:
    if result.on_hub or assignments_with_work(course, new):
        result.kept_ids[old] = new
        return
    rename_student(course, gradebook, old, new)
    result.renamed[old] = new
    result.updated += [each for each in result.unchanged if each.id == old]
    result.unchanged = [each for each in result.unchanged if each.id != old]
    result.remarks += settings_notices(course, old, new)

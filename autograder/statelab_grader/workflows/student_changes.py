"""What `statelab student` does: it checks a request, carries it out, and says what came of it."""

import contextlib
import difflib
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.lms_facts import excused_in_lms
from statelab_grader.course.merges import read_merge
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.roll import (
    Roll,
    read_roll,
    read_unfinished_roll,
    set_listed,
    write_roll,
)
from statelab_grader.course.scores import read_assignment
from statelab_grader.course.student_folders import assignments_with_work
from statelab_grader.course.students import Student, StudentIndex, is_valid_id
from statelab_grader.locale import say, user_error
from statelab_grader.workflows.students import (
    finish_move,
    note_once,
    rename_student,
    settings_notices,
)
from statelab_grader.workflows.summaries import Lines, listing
from statelab_grader.workflows.undo_merge import finish_undo, undo_merge, work_since


def rename(course: Course, old: str, new: str, hub_logins: Collection[str] = ()) -> list[str]:
    with lock_course(course), open_gradebook(course) as gradebook:
        if lines := _resume(course, gradebook, old, new, hub_logins):
            return lines
        students = _everyone(course, gradebook)
        old = _find(course, students, old)
        if not is_valid_id(new):
            raise user_error("students.bad_id", student=repr(new[:130]))
        if others := [s for s in students.students if s != old and s.casefold() == new.casefold()]:
            raise user_error("students.taken", new=others[0], ids=shlex.join([old, others[0]]))
        _require_hub_spelling(new, hub_logins)
        rename_student(course, gradebook, old, new)
        return list(_moved(course, old, new, None, hub_logins))


def merge(
    course: Course, old: str, new: str, keep: str = "", hub_logins: Collection[str] = ()
) -> list[str]:
    with lock_course(course), open_gradebook(course) as gradebook:
        if lines := _resume(course, gradebook, old, new, hub_logins):
            return lines
        students = _everyone(course, gradebook)
        old = _find(course, students, old)
        if not students.with_id(new):
            raise user_error("students.not_there", new=new, ids=shlex.join([old, new]))
        new = _find(course, students, new)
        chosen = StudentIndex([Student(old), Student(new)]).with_id(keep)
        if keep and len(chosen) != 1:
            raise user_error("students.bad_keep", old=old, new=new)
        _require_hub_spelling(new, hub_logins)
        aside = rename_student(course, gradebook, old, new, min(chosen, default=""))
        return list(_moved(course, old, new, aside, hub_logins))


def unmerge(course: Course, old: str, new: str) -> list[str]:
    with lock_course(course), open_gradebook(course) as gradebook:
        roll = read_unfinished_roll(course.private)
        if (move := roll.move) and move.is_undo and _are_same((move.old, move.new), (old, new)):
            finish_undo(course, gradebook, roll)
            return list(_parted(course, move.merge))
        name = _find_merge(course, _everyone(course, gradebook), old, new)
        undo_merge(course, gradebook, name)
        return list(_parted(course, name))


def excuse(course: Course, student: str, assignment: str, *, undo: bool = False) -> list[str]:
    (assignment,) = course.find_assignments(assignment)
    change = "unexcused" if undo else "excused"
    with _changing_roll(course, student) as (roll, student):
        if set_listed(roll.excused.setdefault(assignment, []), student, is_listed=not undo):
            note_once(course, student, assignment, say(f"students.note.{change}"))
    if undo and student in excused_in_lms(
        course, assignment, read_assignment(course, assignment).title
    ):
        change = "excused_in_lms"
    return [say(f"students.done.{change}", student=student, assignment=assignment)]


def drop(
    course: Course, student: str, hub_logins: Collection[str] = (), *, undo: bool = False
) -> list[str]:
    change = "undropped" if undo else "dropped"
    with _changing_roll(course, student) as (roll, student):
        if set_listed(roll.dropped, student, is_listed=not undo):
            note_once(course, student, None, say(f"students.note.{change}"))
    lines = [say(f"students.done.{change}", student=student)]
    if undo and course.excluded_among([student]):
        lines.append(say("students.done.excluded", student=student))
    if not undo and student in hub_logins:
        lines.append(say("students.done.hub_dropped"))
    return lines


@contextlib.contextmanager
def _changing_roll(course: Course, typed: str) -> Iterator[tuple[Roll, str]]:
    with lock_course(course), open_gradebook(course) as gradebook:
        roll = read_roll(course.private)
        yield roll, _find(course, _everyone(course, gradebook), typed)
        write_roll(course.private, roll)


def _resume(
    course: Course, gradebook: Gradebook, old: str, new: str, hub_logins: Collection[str]
) -> list[str]:
    """What to say if this same change was begun or made before, and otherwise nothing."""
    roll = read_unfinished_roll(course.private)
    if (move := roll.move) and not move.is_undo and _are_same((move.old, move.new), (old, new)):
        aside = finish_move(course, gradebook, roll)
        return list(_moved(course, move.old, move.new, aside, hub_logins))
    students = _everyone(course, gradebook).students
    if read_records(course, Records).renamed.get(old) == new and old not in students:
        return [say("students.done.already_moved", old=old, new=new)]
    return []


def _are_same(ids: tuple[str, str], typed: tuple[str, str]) -> bool:
    return [each.casefold() for each in ids] == [each.casefold() for each in typed]


def _everyone(course: Course, gradebook: Gradebook) -> StudentIndex:
    """With those who are left out, and those who have only a folder of work so far."""
    ids = {each.student for each in course.submissions()} | set(read_roll(course.private).dropped)
    ids |= {each for each in course.excluded_by_config if assignments_with_work(course, each)}
    return StudentIndex([*map(Student, ids), *gradebook.students()])


def _find(course: Course, students: StudentIndex, typed: str) -> str:
    if len(found := students.with_id(typed)) == 1:
        return found.pop()
    for was, new in read_records(course, Records).renamed.items():
        if not found and was.casefold() == typed.casefold():
            raise user_error("students.former", student=was, new=new)
    near = found or students.with_email(typed) or students.with_name(typed)
    if near := near or set(difflib.get_close_matches(typed, students.students)):
        raise user_error("students.unknown_near", student=typed, near=students.labels(near))
    raise user_error("students.unknown", student=typed)


def _find_merge(course: Course, students: StudentIndex, old: str, new: str) -> str:
    """The name of its record. Later merges into the same id are built on it, so they go first."""
    later = ""
    for name in reversed(read_roll(course.private).merges):
        merge = read_merge(course, name)
        ids = (merge.old.id, merge.new.id)
        if _are_same(ids, (old, new)):
            if later:
                raise user_error("students.undo.later", ids=later)
            if ids[0] in students.students or ids[1] not in students.students:
                raise user_error("students.undo.changed", old=ids[0], new=ids[1])
            return name
        if new.casefold() in (each.casefold() for each in ids):
            later = later or shlex.join(ids)
    raise user_error("students.undo.none", old=old, new=new)


def _require_hub_spelling(new: str, hub_logins: Collection[str]) -> None:
    for login in hub_logins:
        if login != new and login.casefold() == new.casefold():
            raise user_error("students.hub_case", login=login, new=new)


def _moved(
    course: Course, old: str, new: str, aside: Path | None, hub_logins: Collection[str]
) -> Lines:
    yield say("students.done.moved", old=old, new=new)
    if aside:
        yield say("students.done.aside", folder=aside, ids=shlex.join([old, new]))
    excused = [name for name, ids in read_roll(course.private).excused.items() if new in ids]
    if excused:
        yield say("students.done.still_excused", student=new, names=", ".join(sorted(excused)))
    if old in hub_logins:
        yield say("students.done.hub", old=old, new=new)
    yield from settings_notices(course, old, new)


def _parted(course: Course, name: str) -> Lines:
    merge = read_merge(course, name)
    yield say("students.done.parted", old=merge.old.id, new=merge.new.id)
    since = [f"{assignment}: {student}" for assignment, student in work_since(course, merge)]
    yield from listing("students.done.since", since, show_all=True)

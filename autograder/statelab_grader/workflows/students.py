"""Gives a student another id, which may be one that they have already."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from statelab_grader.course.folder import CONFIG_FILE, Course
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.history import add_note, move_history, read_history
from statelab_grader.course.merges import (
    Merge,
    MergedStudent,
    all_records,
    merge_folder,
    new_merge_name,
    read_merge,
    work_digests,
    write_merge,
)
from statelab_grader.course.records import Records, read_records, rename_in_records, write_records
from statelab_grader.course.roll import Move, Roll, read_roll, set_listed, write_roll
from statelab_grader.course.student_folders import (
    assignments_with_work,
    move_folders,
    set_work_aside,
)
from statelab_grader.lms import every_lms
from statelab_grader.locale import say, user_error


def rename_student(
    course: Course, gradebook: Gradebook, old: str, new: str, keep: str = ""
) -> Path | None:
    """Move everything of theirs; return the folder of any work that gave way. Needs `lock_course`.

    Where both ids have work for one assignment, it refuses, unless `keep` is the id whose counts.
    """
    roll = read_roll(course.private)
    if old == new:
        raise user_error("students.same", student=old)
    # What is damaged is refused now, before anything has moved.
    every_lms(course)
    read_records(course, Records)
    for student in (old, new):
        read_history(course, student)

    roll.move = Move(old, new)
    if new in {each.id for each in gradebook.students()} or assignments_with_work(course, new):
        roll.move.merge = _record_merge(course, gradebook, roll, keep)
        roll.merges.append(roll.move.merge)
    elif course.excluded_among([old]):
        # Not in a merge, where leaving out a second id was no verdict on the person.
        set_listed(roll.dropped, new, is_listed=True)
    set_listed(roll.dropped, old, is_listed=False)
    for excused in roll.excused.values():
        if set_listed(excused, old, is_listed=False):
            set_listed(excused, new, is_listed=True)
    write_roll(course.private, roll)
    return finish_move(course, gradebook, roll)


def finish_move(course: Course, gradebook: Gradebook, roll: Roll) -> Path | None:
    """Each step does nothing the second time, so this also completes what a kill interrupted."""
    assert roll.move
    move = roll.move
    merge = read_merge(course, move.merge) if move.merge else None
    aside = merge_folder(course, move.merge)
    if merge and not move.has_room:
        for assignment in merge.contested:
            _give_way(course, gradebook, merge, assignment, aside)
        move.has_room = True  # from here on, work under either id is work that counts
        write_roll(course.private, roll)

    move_folders(course, move.old, move.new)
    gradebook.move_student(move.old, move.new)
    rename_in_records(course, move.old, move.new)
    for lms in every_lms(course).values():
        lms.rename_student(move.old, move.new)
    move_history(course, move.old, move.new)
    if merge:
        merge.records_after = all_records(course)
        write_merge(course, move.merge, merge)
        for assignment in merge.contested:
            note_once(course, move.new, assignment, _set_aside_note(course, merge, aside))
    text = say(f"students.note.{'merged' if merge else 'renamed'}", old=move.old, new=move.new)
    note_once(course, move.new, None, text)
    roll.move = None
    write_roll(course.private, roll)
    return aside if merge and merge.contested else None


def settings_notices(course: Course, old: str, new: str) -> Iterator[str]:
    """The configuration is the instructor's own Python, so it is theirs to change."""
    word = re.compile(rf"""["',]\s*{re.escape(old)}\s*["',]""", re.IGNORECASE)
    lines = (course.root / CONFIG_FILE).read_text("utf-8", errors="replace").splitlines()
    code = (line.partition("#")[0] for line in lines)
    if numbers := [str(number) for number, line in enumerate(code, 1) if word.search(line)]:
        yield say("students.done.config", old=old, new=new, lines=", ".join(numbers))
    if new in read_roll(course.private).dropped:
        yield say("students.done.still_dropped", student=new, id=shlex.quote(new))
    elif course.excluded_among([new]):
        yield say("students.done.excluded", student=new)


def note_once(course: Course, student: str, assignment: str | None, text: str) -> None:
    """A command that is run again after a kill doesn't repeat its note."""
    entries = [e for e in read_history(course, student) if e.assignment == (assignment or "")]
    if not entries or entries[-1].text != text:
        add_note(course, student, assignment, text)


def _record_merge(course: Course, gradebook: Gradebook, roll: Roll, keep: str) -> str:
    assert roll.move
    old, new = (
        MergedStudent(
            student,
            gradebook.copy_of_student(student),
            work_digests(course, student),
            excused=[name for name, students in roll.excused.items() if student in students],
            is_dropped=student in roll.dropped,
        )
        for student in (roll.move.old, roll.move.new)
    )
    merge = Merge(old, new, keep == old.id, all_records(course))
    if merge.contested and not keep:
        names, ids = ", ".join(merge.contested), shlex.join([old.id, new.id])
        raise user_error("students.contested", old=old.id, new=new.id, names=names, ids=ids)
    name = new_merge_name(course, old.id)
    write_merge(course, name, merge)
    return name


def _give_way(
    course: Course, gradebook: Gradebook, merge: Merge, assignment: str, aside: Path
) -> None:
    winner, loser = merge.winner, merge.loser
    set_work_aside(course, assignment, loser.id, aside)
    gradebook.remove_submission(assignment, loser.id)
    # An extension was given to the person, whichever work counts.
    copies = (each.gradebook.submissions.get(assignment) for each in (winner, loser))
    longest = max((copy.extension_seconds for copy in copies if copy), default=0.0)
    gradebook.set_extension(assignment, winner.id, longest)
    records = read_records(course, Records)
    origins = records.origins.get(assignment, {})
    if (origin := origins.get(loser.id)) and origin.file_id:
        records.set_aside[str(origin.file_id)] = assignment
    if {winner.id, loser.id} <= origins.keys():
        del origins[loser.id]  # feedback goes to the work that counts
    write_records(course, records)


def _set_aside_note(course: Course, merge: Merge, aside: Path) -> str:
    folder = aside.relative_to(course.root).as_posix()
    return say(
        "students.note.set_aside", winner=merge.winner.id, loser=merge.loser.id, folder=folder
    )

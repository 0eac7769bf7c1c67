"""Parts two students who were merged, giving each what they had."""

from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.gradebook.student_rows import merged_details
from statelab_grader.course.history import read_history
from statelab_grader.course.merges import (
    Merge,
    all_records,
    merge_folder,
    read_merge,
    revert_records,
    reverted,
    work_digests,
)
from statelab_grader.course.roll import Move, Roll, read_roll, set_listed, write_roll
from statelab_grader.course.student_folders import bring_work_back, move_work
from statelab_grader.locale import say
from statelab_grader.workflows.students import note_once


def undo_merge(course: Course, gradebook: Gradebook, name: str) -> None:
    """`name` is that of the merge's record. Needs `lock_course`."""
    roll, merge = read_roll(course.private), read_merge(course, name)
    old, new = merge.old, merge.new
    # What is damaged is refused now, before anything has moved.
    all_records(course)
    read_history(course, new.id)

    set_listed(roll.dropped, old.id, is_listed=old.is_dropped)
    for assignment in old.excused:
        excused = roll.excused.setdefault(assignment, [])
        set_listed(excused, old.id, is_listed=True)
        if assignment not in new.excused:
            set_listed(excused, new.id, is_listed=False)
    roll.merges.remove(name)
    roll.move = Move(old.id, new.id, name, is_undo=True)
    write_roll(course.private, roll)
    finish_undo(course, gradebook, roll)


def finish_undo(course: Course, gradebook: Gradebook, roll: Roll) -> None:
    """Each step does nothing the second time, so this also completes what a kill interrupted."""
    assert roll.move
    move, merge = roll.move, read_merge(course, roll.move.merge)
    if not move.has_room:
        _restore_details(gradebook, merge)
        for assignment in sorted(merge.brought):
            move_work(course, assignment, move.new, move.old)
            gradebook.move_submission(assignment, move.new, move.old)
        move.has_room = True  # from here on, work under the new id is its own
        write_roll(course.private, roll)

    for assignment in merge.contested:
        bring_work_back(course, assignment, merge.loser.id, merge_folder(course, move.merge))
        if copy := merge.loser.gradebook.submissions.get(assignment):
            gradebook.restore_submission(assignment, merge.loser.id, copy)
        if copy := merge.winner.gradebook.submissions.get(assignment):
            gradebook.set_extension(assignment, merge.winner.id, copy.extension_seconds)
    revert_records(course, merge)
    for student in (move.old, move.new):
        note_once(course, student, None, say("students.note.parted", old=move.old, new=move.new))
    roll.move = None
    write_roll(course.private, roll)


def work_since(course: Course, merge: Merge) -> list[tuple[str, str]]:
    """After an undo: the assignment and student of work that came in while the two were one."""
    return [
        (assignment, student.id)
        for student in (merge.old, merge.new)
        for assignment, digest in work_digests(course, student.id).items()
        if digest != student.work.get(assignment)
    ]


def _restore_details(gradebook: Gradebook, merge: Merge) -> None:
    old, new = merge.old.gradebook.details, merge.new.gradebook.details
    now = gradebook.copy_of_student(merge.new.id).details
    gradebook.set_details(merge.new.id, reverted(new, merged_details(old, new), now))
    gradebook.set_details(merge.old.id, old)

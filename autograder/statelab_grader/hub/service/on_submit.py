"""Grades work as it is handed in, and returns its feedback, where the instructor has set tries."""

from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.records import read_records, write_records
from statelab_grader.hub.inbox import Delivery, list_deliveries
from statelab_grader.hub.service import actions
from statelab_grader.hub.service.term import TermView, Tries
from statelab_grader.locale import say


def waiting(term: TermView) -> dict[str, dict[str, Delivery]]:
    """By assignment and student, the latest delivery, if it is new and a try is left."""

    def is_wanted(login: str, assignment: str) -> bool:
        student = term.student_of(login)
        is_known = student in term.students and assignment in term.assignments
        return is_known and term.tries_left(assignment, student) > 0

    if not any(term.tries.try_limits.values()):
        return {}
    deliveries = list_deliveries(term.room.inbox, term.owners, is_wanted)
    latest = {(each.assignment, term.student_of(each.student)): each for each in deliveries}
    found: dict[str, dict[str, Delivery]] = {}
    for (name, student), delivery in latest.items():
        done = [*term.tries.used_tries.get(name, ()), *term.tries.free_tries.get(name, ())]
        if delivery.path.name not in done:
            found.setdefault(name, {})[student] = delivery
    return found


def grade_and_return(
    course: Course, progress: actions.Progress, assignment: str, deliveries: dict[str, Delivery]
) -> list[str]:
    for student in deliveries:
        actions.collect(course, assignment, student)
    results = actions.grade(course, assignment, progress, deliveries)
    graded = {done.submission.student for done in results if done.state != "problem"}
    with lock_course(course):
        # The try is counted last, so that a crash never takes one without giving its feedback.
        for student, delivery in deliveries.items():
            actions.use_exchange(course, "ReleaseFeedback", assignment, student)
            tries = read_records(course, Tries)
            kind = tries.used_tries if student in graded else tries.free_tries
            kind.setdefault(assignment, []).append(delivery.path.name)
            write_records(course, tries)
    return [say("class_page.done.on_submit", students=", ".join(deliveries))]

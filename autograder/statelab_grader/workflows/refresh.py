"""Brings late penalties and feedback pages up to date, before scores are exported or reported."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.scores import Assignment, Scorebook, StoredWork
from statelab_grader.reports.feedback import write_feedback


@contextlib.contextmanager
def open_scorebook(course: Course, assignment: str | None) -> Iterator[Scorebook]:
    with lock_course(course), open_gradebook(course) as gradebook:
        apply_deadlines(course, gradebook)
        yield Scorebook(course, gradebook, assignment)


def refresh_work(book: Scorebook, assignment: Assignment, student: str) -> list[StoredWork]:
    """It returns what it has read, since reading a large class twice would double the time."""
    refreshed = []
    for work in book.work(assignment, student):
        if (results := work.results) and (marks := work.marks):
            if marks.seconds_late or marks.penalty:
                marks = book.gradebook.record(work.submission, results, None, is_new_work=False)
            write_feedback(work.submission, results, marks)
            work = replace(work, marks=marks)
        refreshed.append(work)
    return refreshed

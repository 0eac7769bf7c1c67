"""Brings late penalties and feedback pages up to date, before scores are exported or reported."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace

from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.folder import Course, Submission, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.course.score_changes import notice_changes, record_changes
from statelab_grader.course.scores import Assignment, Scorebook, StoredWork
from statelab_grader.grading.results import Results
from statelab_grader.locale import say
from statelab_grader.reports.feedback import write_feedback
from statelab_grader.workflows import summaries


class RefreshedScorebook(Scorebook):
    def __init__(self, course: Course, gradebook: Gradebook, assignment: str | None) -> None:
        super().__init__(course, gradebook, assignment)
        self.changes: list[str] = []


@contextlib.contextmanager
def open_scorebook(course: Course, assignment: str | None) -> Iterator[RefreshedScorebook]:
    """It prints the scores that `refresh_work` changed, even if the command then fails."""
    with (
        lock_course(course, lambda: print(say("grading.waiting"), file=sys.stderr)),
        open_gradebook(course) as gradebook,
    ):
        apply_deadlines(course, gradebook)
        book = RefreshedScorebook(course, gradebook, assignment)
        try:
            yield book
        finally:
            if book.changes:
                changes = [f"  {line}" for line in sorted(book.changes, key=summaries.subject)]
                summaries.show([say("summary.changes"), *changes, ""])


def refresh_work(book: Scorebook, assignment: Assignment, student: str) -> list[StoredWork]:
    """It returns what it has read, since reading a large class twice would double the time."""
    refreshed = []
    for work in book.work(assignment, student):
        if work.marks:
            marks, changes = refresh_score(
                book.course, book.gradebook, work.submission, work.marks, work.results
            )
            if isinstance(book, RefreshedScorebook):
                book.changes += changes
            if work.results:
                write_feedback(work.submission, work.results, marks)
            work = replace(work, marks=marks)
        refreshed.append(work)
    return refreshed


def refresh_score(
    course: Course,
    gradebook: Gradebook,
    submission: Submission,
    marks: Marks,
    results: Results | None,
) -> tuple[Marks, list[str]]:
    """Work out its late penalty again. Also return a line for each change to its score."""
    entries = notice_changes(course, gradebook, submission, marks)
    if results and (marks.seconds_late or marks.penalty):
        marks = gradebook.update_penalty(submission, marks)
        entries += record_changes(course, gradebook, submission, marks)
    return marks, summaries.score_changes(submission, entries)


def refresh_scores(course: Course, assignment: str) -> list[str]:
    """Bring late penalties and feedback pages up to date, and list the scores that changed."""
    with open_scorebook(course, assignment) as book:
        for each in book.students:
            refresh_work(book, book.assignments[0], each.id)
    return sorted(book.changes, key=summaries.subject)

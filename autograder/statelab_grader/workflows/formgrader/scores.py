"""Keeps Formgrader's scores the same as those of statelab's commands."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.score_changes import format_duration, notice_changes, record_changes
from statelab_grader.course.scores import format_points
from statelab_grader.course.status import is_late_by_unknown_time
from statelab_grader.locale import say

Place = tuple[str, str, str]  # an assignment, a student and a notebook; empty for all of them


@contextlib.contextmanager
def grading_by_hand(course: Course, grade_id: str) -> Iterator[None]:
    """Around saving one grade: keep the change in the history, and make the penalty follow."""
    with lock_course(course), open_gradebook(course) as gradebook:
        place = gradebook.place_of_grade(grade_id)
        submission = course.submission(*place) if place else None
        before = gradebook.marks(submission) if submission else None
        if submission:
            notice_changes(course, gradebook, submission, before)
        yield
        if submission and before and (marks := gradebook.marks(submission)):
            # A penalty that is out of date for another reason is left to a command that lists it.
            penalty = gradebook.penalty(submission.student, before.earned, before.seconds_late)
            if (penalty or 0.0) == before.penalty:
                marks = gradebook.update_penalty(submission, marks)
                record_changes(course, gradebook, submission, marks)
            else:
                notice_changes(course, gradebook, submission, marks, is_known_time=True)


def show_lateness(course: Course, rows: Sequence[tuple[Place, dict[str, Any]]]) -> None:
    """Take the late penalty off each row's score, and give the row a label that says so."""
    with open_gradebook(course) as gradebook:
        late = defaultdict(list)
        for place in gradebook.late_notebooks():
            late[place[1]].append(place)
        for (assignment, student, notebook), row in rows:
            if not row.get("id"):  # not graded
                continue
            seconds = penalty = 0.0
            for place in late[student]:
                is_in_row = assignment in ("", place[0]) and notebook in ("", place[2])
                if is_in_row and (marks := gradebook.marks(course.submission(*place))):
                    seconds = max(seconds, marks.seconds_late)
                    penalty += gradebook.penalty(student, marks.earned, marks.seconds_late) or 0.0
            row["score"] -= penalty
            time, points = format_duration(seconds), format_points(penalty)
            if assignment and seconds:
                entry = "late_with_penalty" if penalty else "late"
                row["lateness"] = say(f"formgrader.{entry}", time=time, points=points)
            elif assignment and is_late_by_unknown_time(
                course.path("submitted", assignment, student)
            ):
                row["lateness"] = say("formgrader.late_by_unknown_time")
            elif penalty:
                row["lateness"] = say("formgrader.penalties", points=points)


def points_handed_out(course: Course, released: Collection[str]) -> float:
    """Of the assignments that are released or handed in. Formgrader adds up the whole course."""
    with open_gradebook(course) as gradebook:
        return sum(
            sum(gradebook.cell_points(name, notebook).values())
            for name in course.assignments()
            if name in released or course.students_with("submitted", name)
            for notebook in course.notebooks(name)
            if gradebook.has_notebook(name, notebook)
        )

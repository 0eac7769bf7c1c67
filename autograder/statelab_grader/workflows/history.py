"""`statelab history`: why one student's scores are what they are."""

import difflib
from collections.abc import Iterator
from datetime import UTC, datetime

from statelab_grader.course.dates import format_datetime
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.history import (
    Entry,
    add_note_once,
    last_score,
    read_history,
    students_with_history,
)
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.score_changes import format_score, notice_changes
from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.locale import say, user_error
from statelab_grader.workflows.summaries import Lines, label


def student_history(course: Course, typed: str) -> list[str]:
    """`typed` may also be a former id, a name or an email address."""
    with lock_course(course), open_gradebook(course) as gradebook:
        student = _find_student(course, gradebook, typed)
        _catch_up(course, gradebook, student.id)
        entries = read_history(course, student.id)
    if not entries:
        return [say("history.empty", student=student.label)]
    lines = [line for entry in entries for line in _entry_lines(course, entry)]
    return [say("history.heading", student=student.label), *lines]


def _find_student(course: Course, gradebook: Gradebook, typed: str) -> Student:
    others = {*students_with_history(course), *(each.student for each in course.submissions())}
    index = StudentIndex([*map(Student, others), *gradebook.students()])
    renamed = {old.casefold(): new for old, new in read_records(course, Records).renamed.items()}
    found = index.with_id(typed) or index.with_id(renamed.get(typed.casefold(), ""))
    found = found or index.with_email(typed) or index.with_name(typed)
    if len(found) == 1:
        return index.students[found.pop()]
    if found:
        raise user_error("history.namesakes", student=typed, students=index.labels(found))
    if near := set(difflib.get_close_matches(typed, index.students)):
        raise user_error("students.unknown_near", student=typed, near=index.labels(near))
    raise user_error("students.unknown", student=typed)


def _catch_up(course: Course, gradebook: Gradebook, student: str) -> None:
    """Record what other tools have done since the last statelab command. No score changes."""
    for assignment, notebook in _notebooks(course, gradebook):
        submission = course.submission(assignment, student, notebook)
        if marks := gradebook.marks(submission):
            notice_changes(course, gradebook, submission, marks)
        elif last_score(course, submission):
            add_note_once(course, student, assignment, say("history.cause.removed"))


def _notebooks(course: Course, gradebook: Gradebook) -> Iterator[tuple[str, str]]:
    for assignment in course.assignments():
        for notebook in course.notebooks(assignment):
            if gradebook.has_notebook(assignment, notebook):
                yield assignment, notebook


def _entry_lines(course: Course, entry: Entry) -> Lines:
    utc = datetime.fromisoformat(entry.time).astimezone(UTC).replace(tzinfo=None)
    about = label(entry.assignment, entry.notebook) or say("history.whole_course")
    score = ""
    if entry.score:
        form = "score" if entry.before in (None, entry.score.total) else "change"
        old, new = format_score(entry.before), format_score(entry.score.total)
        score = say(f"history.{form}", old=old, new=new)
        if not entry.score.is_complete:
            score += say("history.so_far")
    if entry.is_noticed:
        score += say("history.noticed")
    yield ""
    yield say("history.line", time=format_datetime(utc, course.term.zone), about=about, score=score)
    yield f"  {entry.text}"

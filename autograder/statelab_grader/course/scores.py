"""Where each student's work on an assignment stands now, for the exports and the report."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from statelab_grader.course.exams import key_for
from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.course.lms_facts import excused_in_lms, grades_in_lms, with_work_in_lms
from statelab_grader.course.roll import read_roll
from statelab_grader.course.status import is_late_by_unknown_time, read_answer_key, read_status
from statelab_grader.course.students import Student
from statelab_grader.grading.key import AnswerKey, heading_of
from statelab_grader.grading.results import Note, Results

# waiting: for a person to grade a part. ungraded: new, or it or its checks have changed.
State = Literal["missing", "problem", "ungraded", "waiting", "graded", "excused"]
_WORST_FIRST: tuple[State, ...] = ("missing", "problem", "ungraded", "waiting", "graded")


@dataclass(frozen=True)
class Assignment:
    name: str
    title: str
    due: datetime | None  # in UTC
    keys: tuple[AnswerKey, ...]  # one for each notebook

    @property
    def points(self) -> float:
        return sum(cell.points or 0.0 for key in self.keys for cell in key.cells)


@dataclass(frozen=True)
class Score:
    state: State
    total: float = 0.0  # so far, and after any penalty
    out_of: float = 0.0  # the points that have been graded
    penalty: float = 0.0
    seconds_late: float = 0.0
    is_late_by_unknown_time: bool = False
    attention: tuple[Note, ...] = ()
    deadline: datetime | None = None  # the student's own, in UTC
    lms_grade: str = ""  # of missing work that has more than 0 there, as the LMS wrote it
    is_unimported: bool = False  # missing here, but submitted to the LMS and with no grade there

    @property
    def is_missing_everywhere(self) -> bool:
        return self.state == "missing" and not (self.lms_grade or self.is_unimported)

    def is_overdue(self, now: datetime) -> bool:
        return self.is_missing_everywhere and self.deadline is not None and self.deadline < now

    def is_due_later(self, now: datetime) -> bool:
        return self.deadline is not None and now <= self.deadline

    @property
    def is_late(self) -> bool:
        return self.seconds_late > 0 or self.is_late_by_unknown_time

    @property
    def final(self) -> float | None:
        return self.total if self.state == "graded" else None

    @property
    def share(self) -> float | None:
        """Of the points that have been graded."""
        is_scored = self.state in ("waiting", "graded") and self.out_of
        return self.total / self.out_of if is_scored else None


@dataclass(frozen=True)
class StoredWork:
    """What the course holds of one notebook that a student handed in."""

    submission: Submission
    key: AnswerKey
    problem: Note | None  # why it could not be graded
    results: Results | None  # these two are None unless the present work is graded
    marks: Marks | None


class Scorebook:
    """The class, and the assignments that are due or have been handed in. It only reads."""

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        assignment: str | None,
        also: Collection[str] = (),
    ) -> None:
        self.course, self.gradebook = course, gradebook
        self.is_whole_term = assignment is None
        self._handed_in: defaultdict[str, set[str]] = defaultdict(set)
        self._submissions: dict[tuple[str, str, str], Submission] = {}
        for each in course.submissions(assignment):
            self._handed_in[each.assignment].add(each.student)
            self._submissions[each.assignment, each.student, each.notebook] = each
        students = {name: Student(name) for name in set().union(*self._handed_in.values())}
        students |= {student.id: student for student in gradebook.students()}
        self.students = [
            students[n] for n in sorted(students.keys() - course.excluded_among(students))
        ]
        self._unread_marks: dict[tuple[str, str], dict[str, Marks]] = {}
        self._extensions = gradebook.recorded_extensions()
        due = gradebook.due_dates()
        self.assignments = [
            read_assignment(course, name, due.get(name))
            for name in course.find_assignments(assignment)
            if assignment or name in due or name in also or self._handed_in[name]
        ]
        self._excused = {each.name: excused_from(course, each) for each in self.assignments}
        self._lms_grades = {
            a.name: grades_in_lms(course, a.name, a.title) for a in self.assignments
        }
        self._in_lms = {a.name: with_work_in_lms(course, a.name) for a in self.assignments}

    def has_work(self, assignment: Assignment) -> bool:
        return bool(self._handed_in[assignment.name])

    def has_handed_in(self, assignment: Assignment, student: str) -> bool:
        return student in self._handed_in[assignment.name]

    def work(self, assignment: Assignment, student: str) -> list[StoredWork]:
        """One for each notebook, or none if nothing was handed in."""
        keys = assignment.keys if self.has_handed_in(assignment, student) else ()
        return [self._read_work(assignment.name, student, key) for key in keys]

    def score(self, assignment: Assignment, student: str, work: Sequence[StoredWork]) -> Score:
        if student in self._excused[assignment.name]:
            return Score("excused")
        score, lms_grade = score_of(work), self._lms_grades[assignment.name].get(student, "")
        if not work and not re.fullmatch(r"[0.,%\s-]*", lms_grade):
            score = replace(score, lms_grade=lms_grade)
        if not work and not lms_grade and student in self._in_lms[assignment.name]:
            score = replace(score, is_unimported=True)
        if not assignment.due:
            return score
        place = (assignment.name, student)
        extension = self.gradebook.extensions.get(place, self._extensions.get(place, timedelta()))
        return replace(score, deadline=assignment.due + extension)

    def _read_work(self, assignment: str, student: str, key: AnswerKey) -> StoredWork:
        submission = self._submissions[assignment, student, key.name]
        key = key_for(self.course, submission, key)
        status = read_status(self.course, submission, key)
        # Stock nbgrader leaves no results. Its grades may be from before the course took statelab.
        is_stock = status.state == "ungraded" and not key.lesson
        is_graded = status.state == "graded" or (is_stock and submission.autograded.exists())
        marks = self._marks(submission) if is_graded else None
        results = status.results if marks else None
        return StoredWork(submission, key, status.problem, results, marks)

    def _marks(self, submission: Submission) -> Marks | None:
        """The class's are read together. Whoever asks twice may have changed them meanwhile."""
        place = (submission.assignment, submission.notebook)
        if place not in self._unread_marks:
            self._unread_marks[place] = self.gradebook.class_marks(*place)
        unread = self._unread_marks[place]
        return unread.pop(submission.student, None) or self.gradebook.marks(submission)


def read_assignment(course: Course, name: str, due: datetime | None = None) -> Assignment:
    keys = tuple(read_answer_key(course, name, notebook) for notebook in course.notebooks(name))
    headings = (heading_of(cell.source) for cell in keys[0].cells if cell.role == "prose")
    return Assignment(name, next(headings, "") or name, due, keys)


def excused_from(course: Course, assignment: Assignment) -> set[str]:
    """Here, or in the LMS."""
    here = read_roll(course.private).excused.get(assignment.name, ())
    return {*here, *excused_in_lms(course, assignment.name, assignment.title)}


def score_of(work: Sequence[StoredWork]) -> Score:
    """Of one student's notebooks for one assignment."""
    return combined(list(map(_notebook_score, work)))


def combined(scores: Sequence[Score]) -> Score:
    if not scores:
        return Score("missing")
    return replace(
        scores[0],
        state=min((score.state for score in scores), key=_WORST_FIRST.index),
        total=sum(score.total for score in scores),
        out_of=sum(score.out_of for score in scores),
        penalty=sum(score.penalty for score in scores),
        attention=tuple(note for score in scores for note in score.attention),
    )


def _notebook_score(work: StoredWork) -> Score:
    if work.problem:
        return Score("problem", attention=(work.problem,))
    if (marks := work.marks) is None:
        return Score("ungraded")
    flags = work.results.flags if work.results else ()
    graded = (cell for cell in work.key.cells if marks.scores.get(cell.id) is not None)
    return Score(
        "graded" if marks.is_complete else "waiting",
        total=marks.total,
        out_of=sum(cell.points or 0.0 for cell in graded),
        penalty=marks.penalty,
        seconds_late=marks.seconds_late,
        is_late_by_unknown_time=is_late_by_unknown_time(work.submission.folder),
        attention=(*flags, *marks.attention),
    )


def format_points(value: float) -> str:
    return f"{value:.2f}".rstrip("0").removesuffix(".")

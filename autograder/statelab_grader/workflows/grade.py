"""Grades many submissions side by side, and only those that are new or changed."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Literal

from statelab_grader.course import exams, status
from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.course.history import Entry, add_note_once, last_score
from statelab_grader.course.score_changes import notice_changes, record_changes
from statelab_grader.grading.autograded import as_bytes
from statelab_grader.grading.key import AnswerKey, digest_of
from statelab_grader.grading.pipeline import Graded, grade_files
from statelab_grader.grading.results import Note, NotGraded, Results, note, read_results
from statelab_grader.grading.work import RECEIPTS, read_files, submitted_at
from statelab_grader.locale import say
from statelab_grader.reports import feedback
from statelab_grader.sandbox.client import Sandbox, SandboxError
from statelab_grader.statelab_api import StatelabError, write_file


@dataclass(frozen=True)
class GradingResult:
    submission: Submission
    state: Literal["graded", "unchanged", "problem"]
    marks: Marks | None = None  # with a problem: of an earlier submission, if there was one
    points: float = 0.0  # that could be earned
    repairs: tuple[Note, ...] = ()
    attention: tuple[Note, ...] = ()
    before: float | None = None  # the gradebook's total until now
    changes: tuple[Entry, ...] = ()  # what this added to the student's history


@dataclass(frozen=True)
class GradingAttempt:
    """All of grading one submission that changes nothing in the course."""

    submission: Submission
    files: Mapping[str, bytes]
    earlier: Results | None
    graded: Graded | None = None
    problem: NotGraded | None = None


def open_sandbox(sandbox: Sandbox, course: Course, *, allow_unconfined: bool = False) -> str:
    """Refuse to go on unconfined, unless that is allowed; then return what is missing."""
    try:
        sandbox.open(course.policy)
    except OSError as error:  # it must not pass for a fault of the submission at hand
        raise SandboxError(say("grading.sandbox.failed", cause=error)) from error
    if not sandbox.missing:
        return ""
    gaps = "\n".join(f"  - {say(f'grading.missing.{name}')}" for name in sandbox.missing)
    warning = say("grading.sandbox.partial", cause=sandbox.cause, gaps=gaps)
    if not (allow_unconfined or course.allows_unconfined):
        raise StatelabError(f"{warning}\n{say('grading.sandbox.refusal')}")
    return warning


def grade_all(
    course: Course,
    submissions: Sequence[Submission],
    sandbox: Sandbox,
    *,
    jobs: int = 1,
    force: bool = False,
    before_running: Callable[[], None] = lambda: None,
) -> Iterator[GradingResult]:
    """Yield each when it is stored. Call this inside `lock_course`.

    The sandbox is open, or `before_running` opens it. That is called once, if anything is new.
    """
    prepare = _once(before_running)
    with open_gradebook(course) as gradebook:
        apply_deadlines(course, gradebook)
        notebooks = dict.fromkeys((each.assignment, each.notebook) for each in submissions)
        keys = {notebook: status.read_answer_key(course, *notebook) for notebook in notebooks}
        before = {  # first, since following the source may drop a check and its scores
            (*notebook, student): marks
            for notebook in notebooks
            if gradebook.has_notebook(*notebook)
            for student, marks in gradebook.class_marks(*notebook).items()
            if set(marks.scores.values()) != {None}
        }
        for (assignment, _), key in keys.items():
            gradebook.update_notebook(assignment, key)

        def work_on(submission: Submission) -> GradingAttempt:
            key = keys[submission.assignment, submission.notebook]
            return _attempt_grading(course, submission, key, sandbox, prepare, force=force)

        for finished in _in_parallel(work_on, submissions, jobs):
            done = finished.submission
            marks = before.get((done.assignment, done.notebook, done.student))
            yield _store(course, gradebook, finished, marks)


def _attempt_grading(
    course: Course,
    submission: Submission,
    key: AnswerKey,
    sandbox: Sandbox,
    prepare: Callable[[], None],
    *,
    force: bool,
) -> GradingAttempt:
    files: Mapping[str, bytes] = {}
    earlier = None
    try:
        key = exams.key_for(course, submission, key)
        earlier = read_results(submission.autograded)
        files = read_files(submission.folder, course.limits, key.language)
        if earlier and not force and (earlier.work, earlier.key) == (digest_of(files), key.digest):
            return GradingAttempt(submission, files, earlier)
        flags = exams.check_paper(course, submission, key, files)
        prepare()
        graded = grade_files(files, key, sandbox, course.limits, flags)
        return GradingAttempt(submission, files, earlier, graded)
    except NotGraded as problem:
        return GradingAttempt(submission, files, earlier, problem=problem)
    except StatelabError:
        raise
    except Exception as error:  # our own fault, most likely; it must not stop the others
        cause = note("feedback.problem.unexpected", cause=f"{type(error).__name__}: {error}"[:300])
        return GradingAttempt(submission, files, earlier, problem=NotGraded(cause, key.language))


def _store(
    course: Course, gradebook: Gradebook, finished: GradingAttempt, before: Marks | None
) -> GradingResult:
    submission, files, earlier = finished.submission, finished.files, finished.earlier
    is_regraded = finished.graded is not None
    changes = notice_changes(course, gradebook, submission, before, is_regraded=is_regraded)
    total = before.total if before else None
    if problem := finished.problem:
        kept = gradebook.marks(submission) if earlier else None
        entry = f"history.cause.{'problem_after_grade' if kept else 'problem'}"
        text = say(entry, cause=problem.cause.text)
        add_note_once(course, submission.student, submission.assignment, text)
        status.save_problem(submission, files, problem.cause)
        feedback.write_problem(submission, problem)
        status.copy_receipts(submission, files, is_graded=False)
        attention: tuple[Note, ...] = (problem.cause,)
        return GradingResult(submission, "problem", kept, 0.0, (), attention, total, (*changes,))

    results = finished.graded.results if finished.graded else earlier
    assert results
    is_new_work = _is_new_work(course, finished, results)
    marks = gradebook.record(submission, results, submitted_at(files), is_new_work=is_new_work)
    has_new_key = earlier is not None and earlier.key != results.key
    changes += record_changes(
        course,
        gradebook,
        submission,
        marks,
        results,
        is_new_work=is_new_work,
        has_new_key=has_new_key,
    )
    submission.problem.unlink(missing_ok=True)
    feedback.write_feedback(submission, results, marks, force=is_regraded)
    if finished.graded:
        write_file(submission.autograded, as_bytes(finished.graded.notebook))
    status.copy_receipts(submission, files, is_graded=True)
    state: Literal["graded", "unchanged"] = "graded" if is_regraded else "unchanged"
    attention = (*results.flags, *marks.attention)
    return GradingResult(
        submission, state, marks, results.points, results.repairs, attention, total, (*changes,)
    )


def _is_new_work(course: Course, finished: GradingAttempt, results: Results) -> bool:
    """The same files with another time of hand-in are not."""
    if finished.earlier is None:
        last = last_score(course, finished.submission)
        return last is None or last.work != results.work
    if finished.earlier.work == results.work:
        return False
    work = {name: content for name, content in finished.files.items() if name not in RECEIPTS}
    return finished.earlier.work != digest_of(work | status.graded_receipts(finished.submission))


def _in_parallel(
    work_on: Callable[[Submission], GradingAttempt], submissions: Iterable[Submission], jobs: int
) -> Iterator[GradingAttempt]:
    """Only a few are held at a time, so memory doesn't grow with the class."""
    waiting = iter(submissions)
    pool = ThreadPoolExecutor(jobs)
    running: set[Future[GradingAttempt]] = set()
    try:
        while True:
            more = itertools.islice(waiting, 2 * jobs + 2 - len(running))
            running |= {pool.submit(work_on, submission) for submission in more}
            if not running:
                return
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the sandbox ends the rest


def _once(action: Callable[[], None]) -> Callable[[], None]:
    """The first thread to call it runs `action`. The others wait for that, and get its error."""
    first, outcome = threading.Lock(), Future[None]()

    def call() -> None:
        if first.acquire(blocking=False):
            try:
                action()
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)
        outcome.result()

    return call

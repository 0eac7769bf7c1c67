"""What nbgrader's converters do in a statelab course: the same as statelab's own commands."""

import atexit
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import NbGraderException

from statelab_grader import kernel
from statelab_grader.course import status
from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.folder import Course, Submission, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.grading.results import printable, read_results
from statelab_grader.locale import say, user_error
from statelab_grader.options import processor_count
from statelab_grader.reports.feedback import write_feedback
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.sandbox.policy import Policy
from statelab_grader.statelab_api import StatelabError, write_file
from statelab_grader.workflows.grade import grade_all, open_sandbox
from statelab_grader.workflows.grade_summary import Summary
from statelab_grader.workflows.refresh import refresh_score
from statelab_grader.workflows.releasing import follow_source
from statelab_grader.workflows.served_course import served_course

Converter = Any

_sandboxes: dict[tuple[Policy, bool], Sandbox] = {}  # Formgrader grades one submission a click


def run(loop: Callable[[Course, Converter], None], converter: Converter) -> None:
    try:
        if isinstance(converter.parent, NbGraderAPI):
            course = served_course(converter.coursedir, converter.config)
        else:
            course = Course(converter.coursedir, converter.config)
        with lock_course(course, lambda: converter.log.warning("%s", say("grading.waiting"))):
            loop(course, converter)
    except StatelabError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def generate_assignment(course: Course, converter: Converter) -> None:
    if converter.force and not converter.no_database:
        for assignment in course.assignments():
            if fnmatchcase(assignment, converter.coursedir.assignment_id):
                follow_source(course, assignment)
    type(converter).convert_notebooks(converter)


def autograde(course: Course, converter: Converter) -> None:
    submissions, summary, failed = _chosen_submissions(course, converter), Summary(), []
    for submission in submissions:
        converter.notebooks = [_handed_in(submission)]
        converter.run_pre_convert_hook()
    sandbox = _warm_sandbox(course, converter)
    try:
        for done in grade_all(
            course, submissions, sandbox, jobs=processor_count(), force=converter.force
        ):
            summary.add(done)
            submission = done.submission
            converter.log.info("%s", _line(f"formgrader.{done.state}", submission))
            if done.state == "problem":
                failed.append(submission.student)
            elif done.state == "graded":
                converter.notebooks = [_handed_in(submission)]
                _run_own_preprocessors(converter, submission)
                _finish(converter, submission)
    except BaseException:
        _close_sandboxes()  # which ends whatever is still running
        raise
    finally:
        for line in (*summary.changes, *summary.repairs, *summary.attention):
            converter.log.warning("%s", printable(line))
    if failed:
        raise user_error("formgrader.failed", students=printable(", ".join(sorted(failed))))


def generate_feedback(course: Course, converter: Converter) -> None:
    """Also without --force, since a page that is there may show an older score."""
    failed = []
    with open_gradebook(course) as gradebook:
        apply_deadlines(course, gradebook)
        for submission in _autograded_submissions(course, converter):
            if submission.problem.exists():  # its page says so, and stays
                converter.log.warning("%s", _line("formgrader.problem", submission))
                continue
            results = read_results(submission.autograded)
            marks = gradebook.marks(submission) if results else None
            if results is None or marks is None:
                failed.append(say("grading.not_ours", path=submission.autograded))
                continue
            converter.notebooks = [str(submission.autograded)]
            converter.run_pre_convert_hook()
            marks, changes = refresh_score(course, gradebook, submission, marks, results)
            for line in changes:
                converter.log.warning("%s", printable(line))
            write_feedback(submission, results, marks, force=converter.force)
            status.copy_receipts(submission, status.graded_receipts(submission), is_graded=True)
            _finish(converter, submission)
            converter.log.info("%s", _line("formgrader.feedback", submission))
    if failed:
        raise StatelabError("\n".join(failed))


def _chosen_submissions(course: Course, converter: Converter) -> list[Submission]:
    wanted = converter.coursedir
    chosen = [
        each
        for each in course.submissions()
        if fnmatchcase(each.assignment, wanted.assignment_id)
        and fnmatchcase(each.student, wanted.student_id)
        and fnmatchcase(each.notebook, wanted.notebook_id)
    ]
    if not chosen:
        converter.log.warning("%s", say("formgrader.nothing"))
    if not converter.create_student:
        with open_gradebook(course) as gradebook:
            known = {student.id for student in gradebook.students()}
        if unknown := {each.student for each in chosen} - known:
            raise user_error("formgrader.no_student", students=", ".join(sorted(unknown)))
    return chosen


def _autograded_submissions(course: Course, converter: Converter) -> Iterator[Submission]:
    files = sorted(file for files in converter.assignments.values() for file in files)
    found = [converter.init_single_notebook_resources(file)["nbgrader"] for file in files]
    excluded = course.excluded_among(about["student"] for about in found)
    for about in found:
        if about["student"] not in excluded:
            yield course.submission(about["assignment"], about["student"], about["notebook"])


def _run_own_preprocessors(converter: Converter, submission: Submission) -> None:
    """Those that the course's configuration adds."""
    if steps := [*converter.sanitize_preprocessors, *converter.autograde_preprocessors]:
        exporter = NotebookExporter(parent=converter)
        for step in steps:
            exporter.register_preprocessor(step, enabled=True)
        resources = converter.init_single_notebook_resources(_handed_in(submission))
        text, _ = exporter.from_filename(str(submission.autograded), resources=resources)
        write_file(submission.autograded, text.encode())


def _handed_in(submission: Submission) -> str:
    """Where nbgrader takes the notebook to be."""
    return str(submission.folder / submission.autograded.name)


def _finish(converter: Converter, submission: Submission) -> None:
    converter.set_permissions(submission.assignment, submission.student)
    converter.run_post_convert_hook()


def _line(entry: str, submission: Submission) -> str:
    return printable(say(entry, assignment=submission.assignment, student=submission.student))


def _warm_sandbox(course: Course, converter: Converter) -> Sandbox:
    wanted = (course.policy, course.allows_unconfined)
    if wanted not in _sandboxes or not _sandboxes[wanted].is_alive:
        _close_sandboxes()
        sandbox = Sandbox(kernel)
        try:
            if warning := open_sandbox(sandbox, course):
                converter.log.warning("%s", warning)
        except BaseException:
            sandbox.close()
            raise
        _sandboxes[wanted] = sandbox
    return _sandboxes[wanted]


@atexit.register
def _close_sandboxes() -> None:
    while _sandboxes:
        _sandboxes.popitem()[1].close()

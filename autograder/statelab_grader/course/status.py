"""Whether a submission is graded, and the files that record it beside the gradebook.

The gradebook is written first and the autograded notebook last. That notebook says which work and
which checks it came from, so whatever a kill interrupts is done again by the next run.
"""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from statelab_grader.course.folder import Course, Submission
from statelab_grader.grading.key import AnswerKey, digest_of, read_key
from statelab_grader.grading.results import FORMAT, Note, NotGraded, Results, read_results
from statelab_grader.grading.work import RECEIPTS, TIMESTAMP_FILE, is_notebook, read_files
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import from_data, to_data, write_file, write_if_changed

# In a submission that its LMS calls late. With a dot first, it is neither graded nor imported.
LATE_MARK = ".marked-late"


@dataclass(frozen=True)
class SubmissionStatus:
    """`graded` is the only state in which `results` and the gradebook are of the present work.

    ungraded: not yet looked at. outdated: the work or the checks have changed since `results`.
    problem: it could not be graded; any `results` are of an earlier submission.
    """

    state: Literal["graded", "ungraded", "outdated", "problem"]
    results: Results | None = None
    problem: Note | None = None


def is_late_by_unknown_time(folder: Path) -> bool:
    return (folder / LATE_MARK).exists() and not (folder / TIMESTAMP_FILE).exists()


def read_answer_key(course: Course, assignment: str, notebook: str = "") -> AnswerKey:
    folder = course.path("source", assignment)
    try:
        files = read_files(folder, course.limits)
    except NotGraded as error:
        raise user_error("grading.key.files", path=folder, cause=error) from None
    beside = {name: content for name, content in files.items() if not is_notebook(name)}
    return read_key(folder / f"{notebook or assignment}.ipynb", beside, course.limits)


def read_status(course: Course, submission: Submission, key: AnswerKey) -> SubmissionStatus:
    results = read_results(submission.autograded)
    try:
        work = digest_of(read_files(submission.folder, course.limits))
    except NotGraded as problem:
        return SubmissionStatus("problem", results, problem.cause)
    try:
        saved = json.loads(submission.problem.read_bytes())
        if saved["work"] == work:
            return SubmissionStatus("problem", results, from_data(Note, saved["cause"]))
    except (OSError, ValueError):
        pass
    if results is None:
        return SubmissionStatus("ungraded")
    is_current = (results.work, results.key) == (work, key.digest)
    return SubmissionStatus("graded" if is_current else "outdated", results)


def save_problem(submission: Submission, files: Mapping[str, bytes], cause: Note) -> None:
    saved = {"format": FORMAT, "work": digest_of(files), "cause": to_data(cause)}
    write_if_changed(submission.problem, json.dumps(saved).encode())


def copy_receipts(submission: Submission, files: Mapping[str, bytes], *, is_graded: bool) -> None:
    """Formgrader needs them beside the notebook, and `release_feedback` beside the page."""
    for name in RECEIPTS:
        if name in files:
            write_if_changed(submission.feedback.with_name(name), files[name])
            if is_graded:
                write_if_changed(submission.autograded.with_name(name), files[name])
        elif is_graded:
            submission.autograded.with_name(name).unlink(missing_ok=True)
    write_missing_receipts(submission)


def graded_receipts(submission: Submission) -> dict[str, bytes]:
    """Those of the work that was last graded."""
    paths = (submission.autograded.with_name(name) for name in RECEIPTS)
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def write_missing_receipts(submission: Submission) -> None:
    """Work that came by another way than the exchange would stop `release_feedback` for all."""
    for name, content in zip(RECEIPTS, ("", secrets.token_hex(32)), strict=True):
        if not submission.feedback.with_name(name).exists():
            write_file(submission.feedback.with_name(name), content.encode())

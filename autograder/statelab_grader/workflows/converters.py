"""The pipeline, as parts for nbgrader's converters. All that depends on how they work is here."""

import atexit
import json
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter, NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import default

from statelab_grader import kernel
from statelab_grader.course.folder import Course, Submission
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.sandbox.policy import Policy
from statelab_grader.statelab_api import StatelabError

Resources = dict[str, Any]

_sandboxes: dict[tuple[Policy, bool], Sandbox] = {}  # Formgrader grades one submission a click


class SubmissionExporter(NotebookExporter):
    """Leaves a submission for `GradeSubmission` to read, since nbformat refuses damaged files."""

    def from_filename(
        self, filename: str, resources: Resources | None = None, **options: Any
    ) -> tuple[Any, Resources]:
        _, submission = _find_submission(self, resources or {})
        if Path(filename).parent.samefile(submission.folder):
            return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **options)
        return super().from_filename(filename, resources, **options)

    def from_notebook_node(  # type: ignore[override]
        self, nb: NotebookNode, resources: Resources | None = None, **options: Any
    ) -> tuple[str, Resources]:
        # nbformat's writer would sort the keys of every recorded state.
        notebook, resources = Exporter.from_notebook_node(self, nb, resources, **options)
        text = json.dumps(notebook, ensure_ascii=False)
        return text, {**resources, "output_extension": ".ipynb"}


class GradeSubmission(NbGraderPreprocessor):  # type: ignore[misc]
    """Repairs, runs in confinement, scores, and saves to the gradebook."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        # Not at the top: every nbgrader command loads this module, and few of them grade.
        from statelab_grader.course import status
        from statelab_grader.course.deadlines import apply_deadlines
        from statelab_grader.course.gradebook import open_gradebook
        from statelab_grader.grading.autograded import as_bytes
        from statelab_grader.workflows import grade

        course, submission = _find_submission(self.parent, resources)
        with open_gradebook(course) as gradebook:
            try:
                apply_deadlines(course, gradebook)
                key = status.read_answer_key(course, submission.assignment, submission.notebook)
                gradebook.update_notebook(submission.assignment, key)
                sandbox = self._sandbox(course)
                attempt = grade.attempt_grading(course, submission, key, sandbox, force=True)
                if attempt.problem:
                    status.save_problem(submission, attempt.files, attempt.problem.cause)
                    raise attempt.problem
            except StatelabError as error:
                gradebook.forget_if_empty(submission)
                raise NbGraderException(str(error)) from None
            results, _ = grade.record_grades(attempt, gradebook)
        for note in (*results.repairs, *results.flags):
            self.log.warning("%s: %s", submission.student, note.text)
        assert attempt.graded
        return nbformat.reads(as_bytes(attempt.graded.notebook), as_version=4), resources

    def _sandbox(self, course: Course) -> Sandbox:
        from statelab_grader.workflows.grade import open_sandbox

        wanted = (course.policy, course.allows_unconfined)
        if wanted not in _sandboxes or not _sandboxes[wanted].is_alive:
            _close_sandboxes()
            sandbox = Sandbox(kernel)
            try:
                if warning := open_sandbox(sandbox, course):
                    self.log.warning("%s", warning)
            except BaseException:
                sandbox.close()
                raise
            _sandboxes[wanted] = sandbox
        return _sandboxes[wanted]


class FeedbackExporter(Exporter):
    """statelab's feedback page, from an autograded notebook and the gradebook."""

    @default("file_extension")
    def _file_extension_default(self) -> str:
        return ".html"

    def from_notebook_node(  # type: ignore[override]
        self, nb: NotebookNode, resources: Resources | None = None, **options: Any
    ) -> tuple[str, Resources]:
        from statelab_grader.course import status
        from statelab_grader.course.gradebook import open_gradebook
        from statelab_grader.grading.results import from_metadata
        from statelab_grader.locale import say
        from statelab_grader.reports.feedback import feedback_page

        resources = {**(resources or {}), "output_extension": self.file_extension}
        course, submission = _find_submission(self, resources)
        with open_gradebook(course) as gradebook:
            marks = gradebook.marks(submission)
        results = from_metadata(nb.metadata)
        if results is None or marks is None:
            raise NbGraderException(say("grading.not_ours", path=submission.autograded))
        status.write_missing_receipts(submission)
        return feedback_page(submission, results, marks), resources


@atexit.register
def _close_sandboxes() -> None:
    while _sandboxes:
        _sandboxes.popitem()[1].close()


def _find_submission(exporter: Any, resources: Resources) -> tuple[Course, Submission]:
    converter, about = exporter.parent, resources["nbgrader"]
    course = Course(converter.coursedir, converter.config)
    return course, course.submission(about["assignment"], about["student"], about["notebook"])

"""From an assignment's source to its release and its cells in the gradebook."""

import io
import logging
import re

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import GenerateAssignment, NbGraderException

from statelab_grader.course.directory import literal_directory
from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.score_changes import notice_changes
from statelab_grader.course.status import read_answer_key
from statelab_grader.locale import user_error


def release(course: Course, assignment: str) -> None:
    """`nbgrader generate_assignment --force`, for a caller that is inside `lock_course`."""
    follow_source(course, assignment)
    # nbgrader logs the cause of a failure, and raises only a pointer to its log.
    log, errors = logging.Logger("nbgrader", logging.ERROR), io.StringIO()
    log.addHandler(logging.StreamHandler(errors))
    try:
        with literal_directory(course.config) as directory:
            directory.assignment_id = assignment
            converter = GenerateAssignment(directory, config=course.config, force=True, log=log)
            converter.exporter_class = NotebookExporter  # ours would wait for the caller's lock
            converter.start()
    except NbGraderException as error:
        causes = re.findall(r"^[\w.]+(?:Error|Exception): .*", errors.getvalue(), re.MULTILINE)
        cause = causes[-1] if causes else error
        raise user_error("init.failed", name=assignment, cause=cause) from error


def follow_source(course: Course, assignment: str) -> None:
    """Update the gradebook's cells and points, as nbgrader won't once work has been graded."""
    with open_gradebook(course) as gradebook:
        for notebook in course.notebooks(assignment):
            if not gradebook.has_notebook(assignment, notebook):
                continue
            key = read_answer_key(course, assignment, notebook)
            if gradebook.cell_points(assignment, notebook).keys() - {c.id for c in key.cells}:
                # A check goes with its scores, so the history needs them first.
                for each in course.submissions(assignment):
                    if each.notebook == notebook:
                        notice_changes(course, gradebook, each, gradebook.marks(each))
            gradebook.update_notebook(assignment, key)

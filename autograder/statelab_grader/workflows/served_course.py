"""The course that Formgrader is serving."""

from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from statelab_grader.course.folder import CONFIG_FILE, Course, open_course


def served_course(directory: CourseDirectory, config: Config) -> Course:
    """Read afresh: Formgrader adds new settings to its own, but never forgets a deleted one."""
    root = Path(directory.root)
    if (root / CONFIG_FILE).is_file():
        fresh = open_course(root)
        if fresh.root.resolve() == root.resolve():
            return fresh
    return Course(directory, config)

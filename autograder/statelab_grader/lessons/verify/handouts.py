"""Make what a learner is handed, with the real tools: nbgrader's release, the wheel, the sdist."""

import subprocess
import sys
import tempfile
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from statelab_grader.lessons.building import notebook_json, write_changed
from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.notebooks import source_notebook
from statelab_grader.lessons.starters import release_preprocessors
from statelab_grader.lessons.verify.leaks import files_in
from statelab_grader.locale import user_error


def release_files(lesson: Lesson, language: str) -> dict[Path, bytes]:
    """What `nbgrader generate_assignment --no-db` puts in release/, by path in the course."""
    with tempfile.TemporaryDirectory(prefix="statelab-") as folder:
        course = Path(folder)
        source = course / "source" / lesson.name / f"{lesson.name}.ipynb"
        write_changed({source: notebook_json(source_notebook(lesson, language))})
        config = Config(
            CourseDirectory={"root": folder, "assignment_id": lesson.name},
            GenerateAssignment={"preprocessors": release_preprocessors(), "no_database": True},
            Exporter={"optimistic_validation": True},
            SaveCells={"enabled": False},
        )
        GenerateAssignment(coursedir=CourseDirectory(config=config), config=config).start()
        released = files_in(course / "release")
        return {path.relative_to(course): content for path, content in released.items()}


def distribution_files(checkout: Path) -> dict[Path, bytes]:
    """The contents of the learner's wheel and sdist."""
    with tempfile.TemporaryDirectory(prefix="statelab-") as folder:
        command = [sys.executable, "-m", "hatchling", "build", "--directory", folder]
        build = subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False)
        if build.returncode:
            raise user_error("verify.no_distribution", output=build.stderr.strip())
        archives = [files_in(archive) for archive in sorted(Path(folder).iterdir())]
    return {path: content for files in archives for path, content in files.items()}

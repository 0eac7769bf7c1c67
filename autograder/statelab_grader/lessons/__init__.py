"""Lesson files, and the notebooks that are derived from them. docs/authoring.md has the format."""

from statelab_grader.lessons.files import lesson_files
from statelab_grader.lessons.model import Check, Exercise, Lesson, LessonError, Variant
from statelab_grader.lessons.notebooks import answered_notebook, release_notebook, source_notebook
from statelab_grader.lessons.reading import read_lesson
from statelab_grader.paths import bundled_lessons

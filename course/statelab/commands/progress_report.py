"""What `statelab progress` prints."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from statelab.locale import say, use_language, user_error
from statelab.study.course import (
    LessonProgress,
    course_progress,
    language_of,
    next_place,
    one_per_lesson,
    read_saved,
)
from statelab.study.renewing import can_be_updated
from statelab.tracking.tables import course_table, lesson_table, printable
from statelab.tracking.wording import exercise_row


def show_progress(path: Path) -> bool:
    """Of a folder, or of one notebook in it. Return whether all could be read."""
    folder = path.parent if path.is_file() else path
    with use_language(language_of(folder)):
        lessons = [each for each in course_progress(folder) if path in (folder, each.path)]
        if not lessons:
            raise user_error("cli.progress.no_lessons", folder=path)
        console, readable = Console(highlight=False), one_per_lesson(lessons)
        if path != folder and readable:
            console.print(lesson_table(readable[0].exercises))
        else:
            rows = {each.label: each.exercises if each in readable else None for each in lessons}
            console.print(course_table(rows))
        for line in _notes(readable, folder):
            console.print(Text(printable(line)), soft_wrap=True)
    problems = [each.problem for each in lessons if each.problem]
    for problem in problems:
        print(printable(problem), file=sys.stderr)
    return not problems


def _notes(lessons: Sequence[LessonProgress], folder: Path) -> Iterator[str]:
    """The exercises that are begun and not done, and what to do next."""
    places = [(lesson, exercise) for lesson in lessons for exercise in lesson.exercises]
    for lesson, exercise in places:
        if exercise.was_shown or not (exercise.is_done or exercise.state == "untried"):
            row = exercise_row(exercise)
            yield f"{row.mark} {lesson.path.name}, {row.title}: {row.label}"
    if any(exercise.state in ("changed", "unchecked") for _, exercise in places):
        yield say("cli.progress.check", folder=folder)
    if any(can_be_updated(read_saved(lesson.path)) for lesson in lessons):
        yield say("cli.progress.update", folder=folder)
    if place := next_place(lessons):
        yield say("cli.progress.next", name=place[0].path.name, title=place[1].title)

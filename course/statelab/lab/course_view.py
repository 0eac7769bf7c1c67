"""A folder's progress as the panel shows it, already in words. `panel/src/server.ts` reads it."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from statelab.errors import StatelabError
from statelab.locale import catalogue, say, use_language
from statelab.notebook_file import NotebookNode
from statelab.problems.topics import topic_title
from statelab.study.course import (
    LessonProgress,
    course_progress,
    language_of,
    next_place,
    one_per_lesson,
    read_saved,
)
from statelab.study.practice_log import is_practice_folder, read_results
from statelab.study.practice_plan import DAY, mastery_of, reached_shapes
from statelab.study.renewing import can_be_updated, update_all
from statelab.tracking.answers import has_model_answers
from statelab.tracking.model import ExerciseProgress, totals_of
from statelab.tracking.wording import exercise_row, summary


def course_view(folder: Path, open_cells: Mapping[str, Sequence[NotebookNode]]) -> dict[str, Any]:
    with use_language(language_of(folder)):
        try:
            # While a practice problem is open, the panel stays with the course.
            lessons = [] if is_practice_folder(folder) else course_progress(folder, open_cells)
            return lessons_view(lessons, folder)
        except StatelabError as error:
            return lessons_view([], folder) | {"summary": str(error)}


def lessons_view(lessons: Sequence[LessonProgress], folder: Path) -> dict[str, Any]:
    """A lesson is named by its path from `folder`."""
    view: dict[str, Any] = {"words": catalogue.section("panel"), "next": None}
    if place := next_place(lessons):
        lesson, exercise = place
        view["next"] = {"file": _file(lesson, folder), "exercise": lesson.is_begun and exercise.id}
    exercises = [each for lesson in one_per_lesson(lessons) for each in lesson.exercises]
    shown = [_lesson(lesson, folder) for lesson in lessons]
    return view | {
        "summary": summary(exercises),
        "lessons": shown,
        "topics": _topics(lessons, folder),
    }


def _topics(lessons: Sequence[LessonProgress], folder: Path) -> list[dict[str, Any]]:
    """Those that the learner can practise."""
    results, now, shown = read_results(folder), time.time(), []
    practised, mastery = {result.given.topic for result in results}, mastery_of(results)
    for topic in dict.fromkeys(shape.topic for shape in reached_shapes(lessons)):
        days = math.ceil((mastery[topic].due - now) / DAY)
        entry = "new" if topic not in practised else "later" if days > 0 else "due"
        labels = [say("problems.mastery.mastered")] if mastery[topic].is_mastered else []
        label = " · ".join([*labels, say(f"problems.mastery.{entry}", days=days)])
        shown.append({"title": topic_title(topic), "label": label, "isMastered": bool(labels)})
    return shown


def update_view(folder: Path) -> dict[str, Any]:
    with use_language(language_of(folder)):
        try:
            told = [str(each) for each in update_all([folder])] or [say("cli.update.current")]
        except StatelabError as error:
            told = [str(error)]
    return {"told": [text.replace(f"{folder}{os.sep}", "") for text in told]}


def _file(lesson: LessonProgress, folder: Path) -> str:
    return lesson.path.relative_to(folder).as_posix()


def _lesson(lesson: LessonProgress, folder: Path) -> dict[str, Any]:
    notebook = read_saved(lesson.path) if lesson.lesson else None
    has_answers = bool(notebook and has_model_answers(lesson.path, notebook, lesson.lesson))
    return {
        "file": _file(lesson, folder),
        "title": lesson.label,
        "problem": lesson.problem.replace(f"{lesson.path.parent}{os.sep}", ""),
        "isOutdated": bool(notebook and can_be_updated(notebook)),
        "totals": asdict(totals_of(lesson.exercises)),
        "exercises": [_exercise(each, has_answers) for each in lesson.exercises],
    }


def _exercise(exercise: ExerciseProgress, has_answers: bool) -> dict[str, Any]:
    row, is_earned = exercise_row(exercise), exercise.state == "right" or exercise.was_shown
    return {
        "id": exercise.id,
        "checks": [{"id": check.entry.id, "state": check.state} for check in exercise.checks],
        "isGraded": exercise.is_graded,
        "hasPoints": exercise.kind != "predict",
        "isDone": exercise.is_done,
        "offersAnswer": has_answers and exercise.is_graded and is_earned,
        **{name: getattr(row, name) for name in ("title", "state", "mark", "label", "points")},
    }

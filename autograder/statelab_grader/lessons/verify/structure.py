"""What is proved by reading a lesson."""

import ast
import re
from collections.abc import Iterator

from statelab_grader.lessons.code_cells import (
    SETUP_NAMES,
    check_source,
    lines_binding,
    names_taken_by_checks,
)
from statelab_grader.lessons.model import Exercise, Lesson
from statelab_grader.lessons.python_source import parse
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.statelab_api import fingerprint

MIN_WRONG_ANSWERS = 2


def structure_problems(lesson: Lesson) -> Iterator[Problem]:
    for name in SETUP_NAMES:
        for line in lines_binding(lesson, name):
            yield problem("rebinds_setup", lesson.path, line, name=name)
    for exercise in lesson.exercises:
        if exercise.is_autograded:
            yield from _missing_parts(lesson, exercise)
        if exercise.checks:
            yield from _repeated_variants(lesson, exercise)
            yield from _name_problems(lesson, exercise)
            yield from _bare_asserts(lesson, exercise)


def _bare_asserts(lesson: Lesson, exercise: Exercise) -> Iterator[Problem]:
    for check in exercise.checks:
        nodes = ast.walk(parse(check_source(check)))
        if any(isinstance(node, ast.Assert) and node.msg is None for node in nodes):
            yield problem("bare_assert", lesson.path, check.line, check=check.id)


def _missing_parts(lesson: Lesson, exercise: Exercise) -> Iterator[Problem]:
    if not (exercise.hints or lesson.is_exam):
        yield problem("no_hint", lesson.path, exercise.line, exercise=exercise.id)
    if not any(check.hidden for check in exercise.checks):
        yield problem("no_hidden", lesson.path, exercise.line, exercise=exercise.id)
    if len(exercise.wrong) < MIN_WRONG_ANSWERS:
        yield problem("few_wrong", lesson.path, exercise.line, exercise=exercise.id)


def _repeated_variants(lesson: Lesson, exercise: Exercise) -> Iterator[Problem]:
    lines = {
        fingerprint(exercise.starter): exercise.starter_line,
        fingerprint(exercise.answer): exercise.answer_line,
    }
    for variant in (*exercise.wrong, *exercise.right):
        line = lines.setdefault(fingerprint(variant.source), variant.line)
        if line != variant.line:
            yield problem("same_variant", lesson.path, variant.line, line=line)


def _name_problems(lesson: Lesson, exercise: Exercise) -> Iterator[Problem]:
    shown = "\n".join([exercise.prompt, exercise.starter, *(c.visible for c in exercise.checks)])
    for name in sorted(names_taken_by_checks(exercise)):
        if lines := lines_binding(lesson, name, apart_from=exercise):
            yield problem("shared_name", lesson.path, lines[0], name=name, exercise=exercise.id)
        if not re.search(rf"\b{name}\b", shown):
            yield problem("untold_name", lesson.path, exercise.line, name=name)

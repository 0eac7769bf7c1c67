"""The source of the code cells that the builder writes: the setup cell, and each check."""

import ast
import json
from functools import lru_cache
from typing import Any

from statelab_grader.lessons.model import Check, Exercise, Lesson
from statelab_grader.lessons.python_source import defined_names, indented, parse, used_names
from statelab_grader.locale import say
from statelab_grader.statelab_api import fingerprint, read_editions

_IMPORTED = "ABSENT, begin, check, expect, expect_value, predicted, progress, timeline, trace"
SETUP_NAMES = _IMPORTED.split(", ")
PROGRESS_SOURCE = "progress()"


def check_entries(lesson: Lesson) -> list[dict[str, Any]]:
    """What `begin` needs to know of each check."""
    return [
        {
            "id": check.id,
            "title": check.title,
            "kind": exercise.kind,
            "points": check.points,
            "starter": fingerprint(exercise.starter),
            "names": _answer_names(lesson, exercise),
        }
        for exercise in lesson.exercises
        for check in exercise.checks
    ]


def setup_source(lesson: Lesson) -> str:
    """It lists the checks only if the learner's package doesn't know them."""
    arguments = f"{_literal(lesson.name)}, language={_literal(lesson.language)}"
    entries = check_entries(lesson)
    if entries != read_editions(lesson.name).checks.get(lesson.language):
        table = "".join(f"    {_literal(entry)},\n" for entry in entries)
        arguments += f", checks=[\n{table}]"
    if lesson.is_exam:
        arguments += ", exam=True"
    return f"# {say('notebook.setup')}\nfrom statelab import {_IMPORTED}\n\nbegin({arguments})"


@lru_cache(maxsize=512)
def check_source(check: Check, *, hidden: bool = True) -> str:
    call = f"check({_literal(check.id)})"
    head = f"@{call}\ndef _(case):" if check.is_function else f"with {call}:"
    lines = [head, indented(check.visible)]
    if hidden and check.hidden:
        lines += ["    ### BEGIN HIDDEN TESTS", indented(check.hidden), "    ### END HIDDEN TESTS"]
    source = "\n".join(lines)
    # A lesson file has two blank lines around a `def`. Inside a function, one is usual.
    tighter = source.replace("\n\n\n    ", "\n\n    ") if check.is_function else source
    if tighter == source:
        return source
    return tighter if ast.dump(parse(tighter)) == ast.dump(parse(source)) else source


def names_taken_by_checks(exercise: Exercise) -> set[str]:
    """The names that the exercise's checks read from its answer cell."""
    used = {name for check in exercise.checks for name in used_names(check_source(check))}
    return used & defined_names(exercise.answer)


def lines_binding(lesson: Lesson, name: str, *, apart_from: Exercise | None = None) -> list[int]:
    """The lines of the cells that bind `name`, as the learner gets them or once solved."""
    cells = [(example.line, example.source) for example in lesson.examples]
    for exercise in lesson.exercises:
        cells += [(check.line, check_source(check)) for check in exercise.checks]
        if exercise is not apart_from and exercise.kind != "written":
            cells += [(exercise.starter_line, exercise.starter)]
            cells += [(exercise.answer_line, exercise.answer)]
    return [line for line, source in cells if name in source and name in defined_names(source)]


def _answer_names(lesson: Lesson, exercise: Exercise) -> list[str]:
    # A name that only the model answer has would give it away, and a learner need not use it.
    names = names_taken_by_checks(exercise)
    names |= defined_names(exercise.starter) & defined_names(exercise.answer)
    return sorted(name for name in names if not lines_binding(lesson, name, apart_from=exercise))


def _literal(value: object) -> str:
    """JSON made of strings, numbers and lists is also Python."""
    return json.dumps(value, ensure_ascii=False)

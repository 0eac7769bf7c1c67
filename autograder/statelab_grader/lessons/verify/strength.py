"""Whether a tick means right: the learner's check names and tests all that grading does."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from statelab_grader.lessons.cases import case_label, case_names
from statelab_grader.lessons.code_cells import names_taken_by_checks
from statelab_grader.lessons.model import Check, Exercise, Lesson
from statelab_grader.lessons.verify.mutants import Mutant, mutants
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.lessons.verify.scripts import (
    Script,
    Step,
    answer_script,
    run_scripts,
)
from statelab_grader.lessons.verify.shell import MEMORISE
from statelab_grader.lessons.verify.trials import Settings


@dataclass
class Strength:
    problems: list[Problem] = field(default_factory=list)
    caught: int = 0  # the mutants that fail the learner's check
    equivalent: int = 0


def case_problems(lesson: Lesson) -> Iterator[Problem]:
    if not lesson.names_cases:
        if any(exercise.is_autograded for exercise in lesson.exercises):
            yield problem("no_cases", lesson.path, lesson.parts[0].line)
        return
    for exercise in lesson.exercises:
        for check in exercise.checks if exercise.is_autograded else ():
            yield from _cases_of(lesson, check)


def _cases_of(lesson: Lesson, check: Check) -> Iterator[Problem]:
    for name in case_names(check.hidden):
        if name not in case_names(check.visible):
            yield problem("hidden_case", lesson.path, check.line, name=name)
    for part in filter(None, (check.visible, check.hidden)):
        statements = ast.parse(part).body
        if not case_label(statements[0]):
            yield problem("no_first_case", lesson.path, check.line, check=check.id)
        expects: dict[ast.Constant | None, bool] = {}
        label = None
        for statement in statements:
            label = case_label(statement) or label
            expects[label] = expects.get(label, False) or _expects(statement)
        for label, has_expectation in expects.items():
            if label and not has_expectation:
                yield problem("empty_case", lesson.path, check.line, name=label.value)


def _expects(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Name) and node.id.startswith("expect"))
        for node in ast.walk(statement)
    )


def check_strength(lesson: Lesson, settings: Settings) -> Strength:
    """Try each mutant of each model answer, and an answer that memorises the visible cases."""
    graded = [exercise for exercise in lesson.exercises if exercise.is_autograded]
    trials = [(exercise, mutant) for exercise in graded for mutant in mutants(exercise)]
    scripts = [
        *(_memorising_script(lesson, exercise) for exercise in graded),
        *(answer_script(lesson, e, Step(e.answer_line, mutant.source)) for e, mutant in trials),
    ]
    _, finished = run_scripts(lesson, scripts, settings)
    strength, needed = Strength(), set[tuple[str, str]]()
    for exercise, script in zip(graded, finished, strict=False):
        for step, run in script.finished():
            if step.check and not (run.reached_hidden and run.status != "right"):
                needed.add((exercise.id, name := f"memorised {step.check.id}"))
                if name not in dict(exercise.equivalents):
                    strength.problems.append(
                        problem("memorised", lesson.path, step.line, name=name)
                    )
    for (exercise, mutant), script in zip(trials, finished[len(graded) :], strict=True):
        if script.stopped_at or not script.passes_visible:
            strength.caught += 1
            continue
        needed.add((exercise.id, mutant.name))
        if found := _survivor_problem(lesson, exercise, mutant, script):
            strength.problems.append(found)
        else:
            strength.equivalent += 1
    strength.problems += [
        problem("not_equivalent", lesson.path, exercise.line, name=name)
        for exercise in graded
        for name, _ in exercise.equivalents
        if (exercise.id, name) not in needed
    ]
    return strength


def _memorising_script(lesson: Lesson, exercise: Exercise) -> Script:
    names = sorted(names_taken_by_checks(exercise))
    answer = Step(exercise.answer_line, f"{exercise.answer}\n{MEMORISE}(globals(), {names!r})")
    return answer_script(lesson, exercise, answer)


def _survivor_problem(
    lesson: Lesson, exercise: Exercise, mutant: Mutant, script: Script
) -> Problem | None:
    words = {"exercise": exercise.id, "name": mutant.name}
    if not script.passes:
        return problem("mutant_only_hidden", lesson.path, exercise.answer_line, **words)
    if mutant.name not in dict(exercise.equivalents):
        return problem("mutant_passes", lesson.path, exercise.answer_line, **words)
    return None

"""Whether a tick means right: the learner's check names and tests all that grading does."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from statelab_grader.lessons.cases import case_label, case_names
from statelab_grader.lessons.code_cells import names_taken_by_checks
from statelab_grader.lessons.model import Check, Exercise, Lesson
from statelab_grader.lessons.verify.mutants import mutants
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.lessons.verify.scripts import Script, answer_script, run_scripts
from statelab_grader.lessons.verify.shell import MEMORISE
from statelab_grader.lessons.verify.trials import TrialSettings


@dataclass
class Strength:
    problems: list[Problem] = field(default_factory=list)
    caught: int = 0  # the mutants that fail the learner's check
    equivalent: int = 0


def case_problems(lesson: Lesson) -> Iterator[Problem]:
    checks = [check for each in lesson.exercises if each.is_autograded for check in each.checks]
    if lesson.names_cases:
        for check in checks:
            yield from _check_case_problems(lesson, check)
    elif checks:
        yield problem("no_cases", lesson.path, lesson.parts[0].line)


def _check_case_problems(lesson: Lesson, check: Check) -> Iterator[Problem]:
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
            expects[label] = expects.get(label, False) or _has_expectation(statement)
        for label, has_expectation in expects.items():
            if label and not has_expectation:
                yield problem("empty_case", lesson.path, check.line, name=label.value)


def _has_expectation(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Name) and node.id.startswith("expect"))
        for node in ast.walk(statement)
    )


def check_strength(lesson: Lesson, settings: TrialSettings) -> Strength:
    """Try each mutant of each model answer, and an answer that memorises the visible cases."""
    graded = [exercise for exercise in lesson.exercises if exercise.is_autograded]
    mutated = [(exercise, mutant) for exercise in graded for mutant in mutants(exercise)]
    scripts = [_memorising_script(lesson, exercise) for exercise in graded]
    scripts += [answer_script(lesson, exercise, mutant.source) for exercise, mutant in mutated]
    _, finished = run_scripts(lesson, scripts, settings)
    strength = Strength()
    survivors: set[tuple[str, str]] = set()  # by exercise id and name

    def report(code: str, line: int, **values: object) -> None:
        strength.problems.append(problem(code, lesson.path, line, **values))

    for exercise, script in zip(graded, finished, strict=False):
        for cell, run in script.finished():
            if cell.check and not (run.reached_hidden and run.status != "right"):
                name = f"memorised {cell.check.id}"
                survivors.add((exercise.id, name))
                if name not in dict(exercise.equivalents):
                    report("memorised", cell.line, name=name)
    for (exercise, mutant), script in zip(mutated, finished[len(graded) :], strict=True):
        if not script.passes_visible:
            strength.caught += 1
            continue
        survivors.add((exercise.id, mutant.name))
        if script.passes and mutant.name in dict(exercise.equivalents):
            strength.equivalent += 1
        else:
            code = "mutant_passes" if script.passes else "mutant_only_hidden"
            report(code, exercise.answer_line, exercise=exercise.id, name=mutant.name)
    for exercise in graded:
        for name, _ in exercise.equivalents:
            if (exercise.id, name) not in survivors:
                report("not_equivalent", exercise.line, name=name)
    return strength


def _memorising_script(lesson: Lesson, exercise: Exercise) -> Script:
    names = sorted(names_taken_by_checks(exercise))
    return answer_script(lesson, exercise, f"{exercise.answer}\n{MEMORISE}(globals(), {names!r})")

"""What is proved by running a lesson."""

from collections.abc import Iterator, Mapping

from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.lessons.verify.scripts import (
    Script,
    TriedVariant,
    attempt_scripts,
    run_scripts,
    solved_script,
    untouched_script,
)
from statelab_grader.lessons.verify.trials import TrialSettings
from statelab_grader.statelab_api import TAUGHT_IN


def behaviour_problems(lesson: Lesson, settings: TrialSettings) -> list[Problem]:
    """The problems of the first stage that has any, since later stages would only repeat them."""
    scripts = attempt_scripts(lesson, *lesson.exercises)
    examples, (untouched, solved, *finished) = run_scripts(
        lesson, [untouched_script(lesson), solved_script(lesson), *scripts.values()], settings
    )
    attempts = dict(zip(scripts, finished, strict=True))
    problems = (
        example_problems(lesson, examples)
        or [found for each in attempts for found in _attempt_problems(lesson, each, attempts[each])]
        or [*_untouched_problems(lesson, untouched), *_solved_problems(lesson, solved)]
    )
    weaknesses = [*_ticked_wrong_answers(lesson, attempts), *_advised_answers(lesson, attempts)]
    if not problems:
        weaknesses += _untaught_findings(lesson, untouched)
    return [*dict.fromkeys(problems), *weaknesses]


def example_problems(lesson: Lesson, examples: Script) -> list[Problem]:
    return list(_error_problems(lesson, examples, "example_raises"))


def _error_problems(lesson: Lesson, script: Script, error_code: str) -> Iterator[Problem]:
    """Warnings, and the first cell that raised or never finished. A check's verdict is not one."""
    for cell, run in script.finished():
        if run.noise:
            yield problem("noise", lesson.path, cell.line, noise=run.noise)
        if run.error and run.status is None:
            yield problem(error_code, lesson.path, cell.line, error=run.error)
            return
    if script.stopped_at:
        yield problem("stopped", lesson.path, script.stopped_at.line)


def _attempt_problems(lesson: Lesson, attempt: TriedVariant, script: Script) -> Iterator[Problem]:
    def at_variant(code: str, **values: object) -> Problem:
        line = attempt.variant.line
        return problem(code, lesson.path, line, exercise=attempt.exercise.id, **values)

    if script.stopped_at:
        yield at_variant("variant_stopped")
        return
    (_, answer_run), *checks = script.finished()
    if answer_run.error and attempt.role != "wrong":
        code = "starter_raises" if attempt.role == "starter" else "answer_raises"
        yield at_variant(code, error=answer_run.error)
        return
    for cell, run in checks:
        if run.status is None:
            yield problem("check_broken", lesson.path, cell.line, error=run.error)
            return
    failed = [run for _, run in checks if run.status != "right"]
    ticked = [cell for cell, run in checks if run.passes_visible]
    if attempt.role in ("answer", "right"):
        findings = dict.fromkeys(finding for _, run in checks for finding in run.findings)
        if failed:
            yield at_variant("answer_fails", text=failed[0].text)
        elif findings and attempt.exercise.is_autograded and not attempt.exercise.findings_ok:
            yield at_variant("answer_has_findings", findings="\n".join(findings))
        for noise in {run.noise for _, run in script.finished() if run.noise}:
            yield at_variant("noise", noise=noise)
    elif attempt.role == "starter" and ticked:
        yield at_variant("starter_passes", line=ticked[0].line)
    elif not failed:
        yield at_variant("wrong_passes")
    else:
        reasons = dict.fromkeys(reason for run in failed for reason in run.reasons)
        if missing := [reason for reason in attempt.variant.fails if reason not in reasons]:
            stated, actual = " ".join(missing), " ".join(reasons)
            yield at_variant("other_reason", stated=stated, actual=actual, text=failed[0].text)


def _ticked_wrong_answers(
    lesson: Lesson, attempts: Mapping[TriedVariant, Script]
) -> Iterator[Problem]:
    for attempt, script in attempts.items():
        if attempt.role == "wrong" and script.passes_visible and not script.passes:
            line, exercise = attempt.variant.line, attempt.exercise.id
            yield problem("wrong_only_hidden", lesson.path, line, exercise=exercise)


def _advised_answers(lesson: Lesson, attempts: Mapping[TriedVariant, Script]) -> Iterator[Problem]:
    for attempt, script in attempts.items():
        exercise = attempt.exercise
        is_held_to_it = exercise.is_autograded and not exercise.findings_ok
        advice = dict.fromkeys(text for _, run in script.finished() for text in run.advice)
        if attempt.role in ("answer", "right") and is_held_to_it and advice:
            words = {"exercise": exercise.id, "findings": "\n".join(advice)}
            yield problem("answer_has_advice", lesson.path, attempt.variant.line, **words)


def _untaught_findings(lesson: Lesson, untouched: Script) -> Iterator[Problem]:
    shown = {code for _, run in untouched.finished() for code in run.shown}
    for code, lessons in TAUGHT_IN.items():
        if lesson.name in lessons and code not in shown:
            yield problem("untaught", lesson.path, lesson.parts[0].line, finding=code)


def _untouched_problems(lesson: Lesson, script: Script) -> Iterator[Problem]:
    yield from _error_problems(lesson, script, "untouched_raises")
    for cell, run in script.finished():
        if cell.check and run.status != "untried":
            yield problem("untouched_not_untried", lesson.path, cell.line, text=run.text)


def _solved_problems(lesson: Lesson, script: Script) -> Iterator[Problem]:
    yield from _error_problems(lesson, script, "solved_raises")
    seen, failed = set(), set()
    for cell, run in script.finished():
        if cell.check and run.status != "right" and cell.check not in failed:
            code = "check_not_repeatable" if cell.check in seen else "solved_fails"
            yield problem(code, lesson.path, cell.line, text=run.text)
            failed.add(cell.check)
        seen.add(cell.check)

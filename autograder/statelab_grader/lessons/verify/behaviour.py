"""What is proved by running a lesson."""

from collections.abc import Iterator, Mapping

from statelab_grader.lessons.model import Exercise, Lesson
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.lessons.verify.scripts import (
    Attempt,
    Script,
    attempt_scripts,
    run_scripts,
    solved_script,
    untouched_script,
)
from statelab_grader.lessons.verify.trials import Settings


def behaviour_problems(lesson: Lesson, settings: Settings) -> list[Problem]:
    """The problems of the first stage that has any, since later stages would only repeat them."""
    scripts = {
        attempt: script
        for exercise in lesson.exercises
        for attempt, script in attempt_scripts(lesson, exercise).items()
    }
    examples, (untouched, solved, *finished) = run_scripts(
        lesson, [untouched_script(lesson), solved_script(lesson), *scripts.values()], settings
    )
    attempts = dict(zip(scripts, finished, strict=True))
    problems = (
        example_problems(lesson, examples)
        or [p for exercise in lesson.exercises for p in _exercise(lesson, exercise, attempts)]
        or [*_untouched(lesson, untouched), *_solved(lesson, solved)]
    )
    return [*dict.fromkeys(problems), *_ticked_wrong_answers(lesson, attempts)]


def example_problems(lesson: Lesson, examples: Script) -> list[Problem]:
    return list(_unclean(lesson, examples, "example_raises"))


def _unclean(lesson: Lesson, script: Script, raises: str) -> Iterator[Problem]:
    """Warnings, and the first cell that raised or never finished. A check's verdict is not one."""
    for step, run in script.finished():
        if run.noise:
            yield problem("noise", lesson.path, step.line, noise=run.noise)
        if run.error and run.status is None:
            yield problem(raises, lesson.path, step.line, error=run.error)
            return
    if script.stopped_at:
        yield problem("stopped", lesson.path, script.stopped_at.line)


def _exercise(
    lesson: Lesson, exercise: Exercise, attempts: Mapping[Attempt, Script]
) -> Iterator[Problem]:
    for attempt, script in attempts.items():
        if attempt.exercise is exercise:
            yield from _attempt(lesson, attempt, script)


def _attempt(lesson: Lesson, attempt: Attempt, script: Script) -> Iterator[Problem]:
    def at_variant(code: str, **values: object) -> Problem:
        line = attempt.variant.line
        return problem(code, lesson.path, line, exercise=attempt.exercise.id, **values)

    if script.stopped_at:
        yield at_variant("variant_stopped")
        return
    (_, cell), *checks = script.finished()
    if cell.error and attempt.role != "wrong":
        code = "starter_raises" if attempt.role == "starter" else "answer_raises"
        yield at_variant(code, error=cell.error)
        return
    for step, run in checks:
        if run.status is None:
            yield problem("check_broken", lesson.path, step.line, error=run.error)
            return
    failed = [run for _, run in checks if run.status != "right"]
    if attempt.role in ("answer", "right"):
        findings = dict.fromkeys(finding for _, run in checks for finding in run.findings)
        if failed:
            yield at_variant("answer_fails", text=failed[0].text)
        elif findings and attempt.exercise.is_autograded and not attempt.exercise.findings_ok:
            yield at_variant("answer_has_findings", findings="\n".join(findings))
        for noise in {run.noise for _, run in script.finished() if run.noise}:
            yield at_variant("noise", noise=noise)
    elif attempt.role == "starter" and (passed := [s for s, run in checks if run.passes_visible]):
        yield at_variant("starter_passes", line=passed[0].line)
    elif not failed:
        yield at_variant("wrong_passes")
    else:
        reasons = dict.fromkeys(reason for run in failed for reason in run.reasons)
        if missing := [reason for reason in attempt.variant.fails if reason not in reasons]:
            stated, actual = " ".join(missing), " ".join(reasons)
            yield at_variant("other_reason", stated=stated, actual=actual, text=failed[0].text)


def _ticked_wrong_answers(lesson: Lesson, attempts: Mapping[Attempt, Script]) -> Iterator[Problem]:
    for attempt, script in attempts.items():
        if attempt.role == "wrong" and script.passes_visible and not script.passes:
            line, exercise = attempt.variant.line, attempt.exercise.id
            yield problem("wrong_only_hidden", lesson.path, line, exercise=exercise)


def _untouched(lesson: Lesson, script: Script) -> Iterator[Problem]:
    yield from _unclean(lesson, script, "untouched_raises")
    for step, run in script.finished():
        if step.check and run.status != "untried":
            yield problem("untouched_not_untried", lesson.path, step.line, text=run.text)


def _solved(lesson: Lesson, script: Script) -> Iterator[Problem]:
    yield from _unclean(lesson, script, "solved_raises")
    seen, failed = set(), set()
    for step, run in script.finished():
        if step.check and run.status != "right" and step.check not in failed:
            code = "check_not_repeatable" if step.check in seen else "solved_fails"
            yield problem(code, lesson.path, step.line, text=run.text)
            failed.add(step.check)
        seen.add(step.check)

"""Run a lesson in every way that the proof needs, and pair each cell with what it did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from statelab_grader.lessons.code_cells import PROGRESS_SOURCE, check_source, setup_source
from statelab_grader.lessons.model import Cell, Check, Exercise, Lesson, Variant
from statelab_grader.lessons.verify.shell import HIDDEN_STARTS, CellRun
from statelab_grader.lessons.verify.trials import Settings, Trial, run_trials

Role = Literal["starter", "answer", "right", "wrong"]


@dataclass(frozen=True)
class Step:
    """A cell to run and, afterwards, what it did. `run` stays None if it never finished."""

    line: int
    source: str
    check: Check | None = None
    run: CellRun | None = None


@dataclass(frozen=True)
class Script:
    """Cells to run after the setup cell and the lesson's first `after` examples."""

    steps: tuple[Step, ...]
    after: int = 0

    @property
    def stopped_at(self) -> Step | None:
        return next((step for step in self.steps if step.run is None), None)

    def finished(self) -> list[tuple[Step, CellRun]]:
        return [(step, step.run) for step in self.steps if step.run is not None]

    @property
    def passes(self) -> bool:
        return all(step.run and step.run.status == "right" for step in self.steps if step.check)

    @property
    def passes_visible(self) -> bool:
        """Whether the learner would see a tick on each check."""
        return all(step.run and step.run.passes_visible for step in self.steps if step.check)


@dataclass(frozen=True)
class Attempt:
    """One variant in the answer cell of an exercise, with no other exercise done."""

    exercise: Exercise
    role: Role
    variant: Variant


def attempt_scripts(lesson: Lesson, exercise: Exercise) -> dict[Attempt, Script]:
    """For each variant: its cell, then the exercise's checks."""
    starter = Variant(exercise.starter, exercise.starter_line, exercise.starter_fails)
    attempts = [
        Attempt(exercise, "starter", starter),
        Attempt(exercise, "answer", Variant(exercise.answer, exercise.answer_line)),
        *(Attempt(exercise, "right", variant) for variant in exercise.right),
        *(Attempt(exercise, "wrong", variant) for variant in exercise.wrong),
    ]
    return {
        attempt: answer_script(lesson, exercise, Step(attempt.variant.line, attempt.variant.source))
        for attempt in (attempts if exercise.checks else ())
    }


def answer_script(lesson: Lesson, exercise: Exercise, answer: Step) -> Script:
    after = sum(example.line < exercise.line for example in lesson.examples)
    return Script((answer, *_whole_checks(exercise)), after)


def untouched_script(lesson: Lesson) -> Script:
    """The notebook as a learner gets it, run from top to bottom."""
    return Script(tuple(_top_to_bottom(lesson, solved=False)))


def solved_script(lesson: Lesson) -> Script:
    """The solved notebook from top to bottom, then each check once more, as the learner has it."""
    again = (step for exercise in lesson.exercises for step in _visible_checks(exercise))
    hidden = (
        step
        for exercise in lesson.exercises
        for step in _whole_checks(exercise)
        if step.check and step.check.hidden
    )
    return Script((*_top_to_bottom(lesson, solved=True), *again, *hidden))


def run_scripts(
    lesson: Lesson, scripts: Sequence[Script], settings: Settings
) -> tuple[Script, list[Script]]:
    """Run the lesson's examples alone, and each of `scripts`. Return them with their results."""
    setup = Step(lesson.parts[0].line, setup_source(lesson))
    trunk = Script((setup, *(Step(example.line, example.source) for example in lesson.examples)))
    trials = [Trial(1 + script.after, _sources(script)) for script in scripts]
    trunk_runs, runs = run_trials(_sources(trunk), trials, settings)
    return _with_runs(trunk, trunk_runs), list(map(_with_runs, scripts, runs))


def _top_to_bottom(lesson: Lesson, *, solved: bool) -> Iterator[Step]:
    for part in lesson.parts:
        if isinstance(part, Cell):
            if not part.is_prose:
                yield Step(part.line, part.source)
        elif part.checks and solved:
            yield Step(part.answer_line, part.answer)
            yield from _whole_checks(part)
        elif part.checks:
            yield Step(part.starter_line, part.starter)
            yield from _visible_checks(part)
    yield Step(lesson.parts[-1].line, PROGRESS_SOURCE)


def _whole_checks(exercise: Exercise) -> Iterator[Step]:
    for check in exercise.checks:
        marked = replace(check, hidden=check.hidden and f"{HIDDEN_STARTS}()\n{check.hidden}")
        yield Step(check.line, check_source(marked), check)


def _visible_checks(exercise: Exercise) -> Iterator[Step]:
    for check in exercise.checks:
        yield Step(check.line, check_source(check, hidden=False), check)


def _sources(script: Script) -> tuple[str, ...]:
    return tuple(step.source for step in script.steps)


def _with_runs(script: Script, runs: Sequence[CellRun]) -> Script:
    done = (replace(step, run=run) for step, run in zip(script.steps, runs, strict=False))
    return replace(script, steps=(*done, *script.steps[len(runs) :]))

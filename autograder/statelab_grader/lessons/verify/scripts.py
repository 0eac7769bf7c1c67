"""Run a lesson in every way that the proof needs, and pair each cell with what it did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from statelab_grader.lessons.code_cells import PROGRESS_SOURCE, check_source, setup_source
from statelab_grader.lessons.model import Check, Exercise, Lesson, LessonCell, Variant
from statelab_grader.lessons.verify.shell import HIDDEN_STARTS, CellRun
from statelab_grader.lessons.verify.trials import Trial, TrialSettings, run_trials

VariantRole = Literal["starter", "answer", "right", "wrong"]


@dataclass(frozen=True)
class ScriptCell:
    line: int
    source: str
    check: Check | None = None


@dataclass(frozen=True)
class Script:
    """Cells to run after the setup cell and the lesson's first `after` examples."""

    cells: tuple[ScriptCell, ...]
    after: int = 0
    runs: Sequence[CellRun] = ()  # what they did; it ends early at a cell that never finished

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(cell.source for cell in self.cells)

    @property
    def stopped_at(self) -> ScriptCell | None:
        return self.cells[len(self.runs)] if len(self.runs) < len(self.cells) else None

    def finished(self) -> list[tuple[ScriptCell, CellRun]]:
        return list(zip(self.cells, self.runs, strict=False))

    @property
    def passes(self) -> bool:
        check_runs = (run for cell, run in self.finished() if cell.check)
        return not self.stopped_at and all(run.status == "right" for run in check_runs)

    @property
    def passes_visible(self) -> bool:
        """Whether the learner would see a tick on each check."""
        check_runs = (run for cell, run in self.finished() if cell.check)
        return not self.stopped_at and all(run.passes_visible for run in check_runs)


@dataclass(frozen=True)
class TriedVariant:
    """One variant in the answer cell of an exercise, with no other exercise done."""

    exercise: Exercise
    role: VariantRole
    variant: Variant


def attempt_scripts(lesson: Lesson, *exercises: Exercise) -> dict[TriedVariant, Script]:
    """For each variant: its cell, then the exercise's checks."""
    attempts = [each for exercise in exercises if exercise.checks for each in _variants(exercise)]
    return {each: answer_script(lesson, each.exercise, each.variant.source) for each in attempts}


def _variants(exercise: Exercise) -> Iterator[TriedVariant]:
    starter = Variant(exercise.starter, exercise.starter_line, exercise.starter_fails)
    yield TriedVariant(exercise, "starter", starter)
    yield TriedVariant(exercise, "answer", Variant(exercise.answer, exercise.answer_line))
    yield from (TriedVariant(exercise, "right", variant) for variant in exercise.right)
    yield from (TriedVariant(exercise, "wrong", variant) for variant in exercise.wrong)


def answer_script(lesson: Lesson, exercise: Exercise, source: str) -> Script:
    after = sum(example.line < exercise.line for example in lesson.examples)
    return Script((ScriptCell(exercise.answer_line, source), *_whole_checks(exercise)), after)


def untouched_script(lesson: Lesson) -> Script:
    """The notebook as a learner gets it, run from top to bottom."""
    return Script(tuple(_top_to_bottom(lesson, solved=False)))


def solved_script(lesson: Lesson) -> Script:
    """The solved notebook from top to bottom, then each check once more, as the learner has it."""
    visible = [cell for exercise in lesson.exercises for cell in _visible_checks(exercise)]
    whole = [cell for exercise in lesson.exercises for cell in _whole_checks(exercise)]
    with_hidden = [cell for cell in whole if cell.check and cell.check.hidden]
    return Script((*_top_to_bottom(lesson, solved=True), *visible, *with_hidden))


def run_scripts(
    lesson: Lesson, scripts: Sequence[Script], settings: TrialSettings
) -> tuple[Script, list[Script]]:
    """Run the lesson's examples alone, and each of `scripts`. Return them with their results."""
    setup = ScriptCell(lesson.parts[0].line, setup_source(lesson))
    trunk = Script((setup, *(ScriptCell(cell.line, cell.source) for cell in lesson.examples)))
    trials = [Trial(1 + script.after, script.sources) for script in scripts]
    trunk_runs, trial_runs = run_trials(trunk.sources, trials, settings)
    finished = [replace(s, runs=runs) for s, runs in zip(scripts, trial_runs, strict=True)]
    return replace(trunk, runs=trunk_runs), finished


def _top_to_bottom(lesson: Lesson, *, solved: bool) -> Iterator[ScriptCell]:
    for part in lesson.parts:
        if isinstance(part, LessonCell):
            if not part.is_prose:
                yield ScriptCell(part.line, part.source)
        elif part.checks and solved:
            yield ScriptCell(part.answer_line, part.answer)
            yield from _whole_checks(part)
        elif part.checks:
            yield ScriptCell(part.starter_line, part.starter)
            yield from _visible_checks(part)
    yield ScriptCell(lesson.parts[-1].line, PROGRESS_SOURCE)


def _whole_checks(exercise: Exercise) -> Iterator[ScriptCell]:
    for check in exercise.checks:
        marked = replace(check, hidden=check.hidden and f"{HIDDEN_STARTS}()\n{check.hidden}")
        yield ScriptCell(check.line, check_source(marked), check)


def _visible_checks(exercise: Exercise) -> Iterator[ScriptCell]:
    for check in exercise.checks:
        yield ScriptCell(check.line, check_source(check, hidden=False), check)

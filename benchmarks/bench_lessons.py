"""How long a learner waits: for a solved lesson to run, and for a check to answer.

Everything runs in a real kernel and is timed from outside it, as a notebook would see it. The peer
is the same check's graphs run with plain `invoke`: nothing recorded, diagnosed or displayed.

    python benchmarks/bench_lessons.py [LESSON...]
"""

import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table

from statelab.checking.outcome import MIME_TYPE
from statelab.study.kernel import RunningKernel, new_kernel
from statelab_grader.lessons import Check, Lesson, answered_notebook, bundled_lessons, read_lesson
from statelab_grader.lessons.code_cells import check_source
from statelab_grader.lessons.files import named_lessons

LESSON_TARGET, CHECK_TARGET = 10.0, 0.2  # seconds
REPEATS = 3
PATIENCE = 120


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    check_id: str


def timed(kernel: RunningKernel, source: str) -> tuple[float, str | None]:
    """The seconds that a cell takes and, if it is a check, what it came to."""
    started = time.perf_counter()
    execution = kernel.execute(source, [MIME_TYPE], PATIENCE)
    seconds = time.perf_counter() - started
    outcomes = execution.displayed[MIME_TYPE]
    return seconds, outcomes[-1]["status"] if outcomes else execution.error or None


def run_solved(kernel: RunningKernel, lesson: Lesson) -> float:
    notebook = answered_notebook(lesson, {each.id: each.answer for each in lesson.exercises})
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    results = [timed(kernel, cell.source) for cell in cells]
    for cell, (_, result) in zip(cells, results, strict=True):
        if result not in (None, "right"):
            sys.exit(f"{lesson.name}, cell {cell.id}: {result}")
    return sum(seconds for seconds, _ in results)


def time_check(kernel: RunningKernel, check: Check) -> tuple[Timing, str | None]:
    results = [timed(kernel, check_source(check, hidden=False)) for _ in range(REPEATS)]
    return Timing(statistics.median(seconds for seconds, _ in results), check.id), results[0][1]


def slowest_checks(kernel: RunningKernel, lesson: Lesson) -> tuple[Timing, Timing]:
    """The slowest check that passes, and the slowest that fails for a starter or wrong answer."""
    right, wrong = [], []
    for exercise in lesson.exercises:
        if not exercise.checks:
            continue
        for source in (exercise.starter, *(each.source for each in exercise.wrong)):
            timed(kernel, source)
            timings = [time_check(kernel, check) for check in exercise.checks]
            wrong += [timing for timing, status in timings if status != "right"]
        timed(kernel, exercise.answer)
        right += [time_check(kernel, check)[0] for check in exercise.checks]
    return max(right), max(wrong)


def plain_invoke_seconds(kernel: RunningKernel, lesson: Lesson, check_id: str) -> float | None:
    """The time of the same cell when its checking is taken out. None if it can't run that way."""
    check = next(c for each in lesson.exercises for c in each.checks if c.id == check_id)
    timed(kernel, Path(__file__).with_name("plain_invoke.py").read_text(encoding="utf-8"))
    results = [timed(kernel, check.visible) for _ in range(REPEATS)]
    return None if results[0][1] else statistics.median(seconds for seconds, _ in results)


def main() -> None:
    table = Table(title="Solved lessons and their checks, in a real kernel", box=None)
    for column in ("Lesson", "Top to bottom", "Slowest right", "Plain invoke", "Slowest wrong"):
        table.add_column(column)
    lessons, checks = [], []
    for path in named_lessons(bundled_lessons(), sys.argv[1:]):
        lesson = read_lesson(path)
        with tempfile.TemporaryDirectory() as folder, new_kernel(Path(folder)) as kernel:
            lessons.append(run_solved(kernel, lesson))
            right, wrong = slowest_checks(kernel, lesson)
            plain = plain_invoke_seconds(kernel, lesson, right.check_id)
        checks += [right.seconds, wrong.seconds]
        table.add_row(
            lesson.name,
            f"{lessons[-1]:.1f} s",
            f"{right.seconds * 1000:.0f} ms {right.check_id}",
            "-" if plain is None else f"{plain * 1000:.0f} ms",
            f"{wrong.seconds * 1000:.0f} ms {wrong.check_id}",
        )
    Console(width=140).print(table)
    print(f"Slowest lesson, imports included: {max(lessons):.1f} s (target {LESSON_TARGET:g} s)")
    print(f"Slowest check, median of {REPEATS}: {max(checks):.3f} s (target {CHECK_TARGET:g} s)")


if __name__ == "__main__":
    main()

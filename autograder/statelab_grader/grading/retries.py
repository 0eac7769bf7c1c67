"""Tries a missed exercise again wherever else the student worked on it.

In their own kernel they would run the check after a fix, even one that stands below it. A notebook
without such a place runs only once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from statelab_grader.grading.execution import CellResult, Execution, Runner
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.places import answers_elsewhere, later_changes, skip_own_cells
from statelab_grader.grading.repaired import Repaired, RepairedCell
from statelab_grader.grading.results import NotGraded, note

MAX_RETRIES = 8  # for one exercise; the last so many places are tried

Checks = list[RepairedCell]


@dataclass(frozen=True)
class _Retried:
    """One exercise's checks. They count together, so that two half answers don't make a whole."""

    original: Checks
    retries: dict[int, Checks]  # by the place of the cell that they follow


def run_with_retries(runner: Runner, repaired: Repaired) -> tuple[Repaired, Execution]:
    """The run that counts, and the notebook with each check at the place where it counted."""
    first = runner.execute(repaired.cells)
    exercises = list(_exercises_to_retry(repaired.cells, runner.key, first))
    if not exercises:
        return repaired, first
    cells = []
    for place, cell in enumerate(repaired.cells):
        cells += [cell, *(check for each in exercises for check in each.retries.get(place, ()))]
    try:
        second = runner.execute(cells, first.stops)
    except NotGraded:  # the grader's own tries must not cost the grade that the work has earned
        return replace(repaired, flags=(note("grading.flag.not_retried"),)), first

    moved = [check for each in exercises for check in _better_try(each, second)]
    names = dict.fromkeys(check.key.id for check in moved if check.key)
    kept = tuple(
        cell
        for cell in cells
        if cell in moved or not (cell.is_retry or (cell.key and cell.key.id in names))
    )
    before, after = ([c for c in each if c.role == "check"] for each in (repaired.cells, kept))
    if not moved or second.score(after) < first.score(before):
        return repaired, first
    retried = note("feedback.repair.retried", cells=", ".join(names))
    return replace(repaired, cells=kept, repairs=(*repaired.repairs, retried)), second


def _exercises_to_retry(
    cells: Sequence[RepairedCell], key: AnswerKey, first: Execution
) -> Iterator[_Retried]:
    for answer in key.cells:
        if answer.role != "answer" or not answer.is_code:
            continue
        reals = key.of_exercise(answer.exercise, "check")
        checks = [cell for real in reals for cell in cells if cell.key is real]
        if all(first.passed(check) for check in checks if check.key and check.key.points):
            continue
        if places := sorted(set(_places_to_retry(cells, key, answer, checks)))[-MAX_RETRIES:]:
            retries = {place: [replace(c, is_retry=True) for c in checks] for place in places}
            yield _Retried(checks, retries)


def _places_to_retry(
    cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell, checks: Checks
) -> Iterator[int]:
    first_check = min(map(cells.index, checks))
    elsewhere = answers_elsewhere(cells, key, answer)
    is_written = False
    for place, cell in enumerate(cells):
        if cell.key is answer and (cell.is_blank or cell.was_text):
            if is_written:  # the student need not have run this over what they wrote above it
                yield place - 1
        elif cell.key is answer or (cell in elsewhere and cell.is_code):
            is_written = True
            if place > first_check:
                yield place
    for place in later_changes(cells, key, answer):
        if place > first_check:  # the fix may go on in the next cells
            yield skip_own_cells(cells, place + 1) - 1


def _better_try(exercise: _Retried, execution: Execution) -> Checks:
    """The retry that earns most, or else the last one that says something new. Empty if none."""

    def verdicts(checks: Checks) -> list[object]:
        return [_verdict(execution.ran.get(check)) for check in checks]

    original, retries = exercise.original, exercise.retries.values()
    best = max([original, *retries], key=execution.score)
    if execution.score(best):
        return [] if best is original else best
    attempts = [checks for checks in retries if not _is_untried(execution.ran.get(checks[0]))]
    return attempts[-1] if attempts and verdicts(attempts[-1]) != verdicts(original) else []


def _is_untried(ran: CellResult | None) -> bool:
    return bool(ran and ran.outcome and ran.outcome.status == "untried")


def _verdict(ran: CellResult | None) -> object:
    """Without the values, since ids and times differ from one run to the next."""
    if ran and ran.outcome and (report := ran.outcome.report):
        return ran.outcome.status, report.case, report.reasons
    return ran and ran.error

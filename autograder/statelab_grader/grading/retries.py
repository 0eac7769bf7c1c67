"""Tries a missed check again wherever else the student worked on its exercise.

In their own kernel they would run the check after a fix, even one that stands below it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from statelab_grader.grading import python_cells
from statelab_grader.grading.execution import CellResult, Execution, Runner
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.repair import Repaired, RepairedCell, answers_elsewhere
from statelab_grader.grading.results import note

MAX_RETRIES = 8  # for one exercise; the last so many places are tried


def run_with_retries(runner: Runner, repaired: Repaired) -> tuple[Repaired, Execution]:
    """The run that counts, and the notebook with each check at the place where it counted."""
    first = runner.execute(repaired.cells)
    cells = _with_retries(repaired.cells, runner.key, first)
    if len(cells) == len(repaired.cells):
        return repaired, first
    second = runner.execute(cells, first.stops)
    originals = [cell for cell in repaired.cells if cell.role == "check"]
    counted = [_counted_try(check, cells, second) for check in originals]
    if second.score(counted) < first.score(originals):
        return repaired, first
    kept = tuple(cell for cell in cells if cell.role != "check" or cell in counted)
    repairs = repaired.repairs
    if moved := [cell.key.id for cell in counted if cell.key and cell.is_retry]:
        repairs += (note("feedback.repair.retried", cells=", ".join(moved)),)
    return replace(repaired, cells=kept, repairs=repairs), second


def _with_retries(
    cells: Sequence[RepairedCell], key: AnswerKey, first: Execution
) -> list[RepairedCell]:
    retries: dict[int, dict[RepairedCell, None]] = {}  # by the place of the cell that they follow
    for answer in key.cells:
        if answer.role != "answer" or not answer.is_code:
            continue
        # All of them, since one may use what another has bound.
        reals = key.of_exercise(answer.exercise, "check")
        checks = [cell for real in reals for cell in cells if cell.key is real]
        if all(first.passed(check) for check in checks if check.key and check.key.points):
            continue
        places = set(_places_to_retry(cells, key, answer, min(map(cells.index, checks))))
        for place in sorted(places)[-MAX_RETRIES:]:
            retries.setdefault(place, {}).update(dict.fromkeys(checks))
    extended = []
    for place, cell in enumerate(cells):
        extended.append(cell)
        extended += [replace(check, is_retry=True) for check in retries.get(place, ())]
    return extended


def _places_to_retry(
    cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell, first_check: int
) -> Iterator[int]:
    elsewhere = answers_elsewhere(cells, key, answer)
    texts = [answer.source, *(cell.source for cell in cells if cell.key is answer)]
    related = {name for text in texts for name in python_cells.bound_names(text)}
    is_written = is_pending = False
    for place, cell in enumerate(cells):
        if cell.key is answer and (cell.is_blank or cell.was_text):
            if is_written:  # the student need not have run this over what they wrote above it
                yield place - 1
        elif cell.key is answer or (cell in elsewhere and cell.is_code):
            is_written = True
            if place > first_check:
                yield place
        if place > first_check and cell.role == "own" and cell.is_code:
            is_pending = is_pending or bool(related & python_cells.words(cell.source))
        is_last_own = place + 1 == len(cells) or cells[place + 1].role != "own"
        if is_pending and is_last_own:
            is_pending = False
            yield place


def _counted_try(
    check: RepairedCell, cells: Sequence[RepairedCell], execution: Execution
) -> RepairedCell:
    """One that passed, or else the last one that saw an attempt, if that says something new."""
    tries = [check, *(cell for cell in cells if cell.key is check.key and cell.is_retry)]
    if passed := next(filter(execution.passed, tries), None):
        return passed
    attempts = [cell for cell in tries if not _is_untried(execution.ran.get(cell))]
    last = max(attempts, key=cells.index, default=check)
    is_same = _verdict(execution.ran.get(last)) == _verdict(execution.ran.get(check))
    return check if is_same else last


def _is_untried(ran: CellResult | None) -> bool:
    return bool(ran and ran.outcome and ran.outcome.status == "untried")


def _verdict(ran: CellResult | None) -> object:
    if ran and ran.outcome and (report := ran.outcome.report):
        return ran.outcome.status, report.headline, report.differences
    return ran and ran.error

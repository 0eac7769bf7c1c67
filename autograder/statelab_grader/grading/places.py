"""Where a student has worked on an exercise, apart from its answer cell."""

import ast
import itertools
from collections.abc import Iterator, Sequence

from statelab_grader.grading import python_cells
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.repaired import RepairedCell


def skip_own_cells(cells: Sequence[RepairedCell], place: int) -> int:
    while place < len(cells) and cells[place].role == "own":
        place += 1
    return place


def own_cells_near(cells: Sequence[RepairedCell], answer: KeyCell) -> list[RepairedCell]:
    """The student's own cells from this exercise's first cell up to whatever follows it."""
    exercise = answer.exercise
    places = [
        place
        for place, cell in enumerate(cells)
        if cell.key and cell.key.exercise == exercise and not cell.is_retry
    ]
    end = skip_own_cells(cells, places[-1] + 1)
    return [cell for cell in cells[places[0] : end] if cell.role == "own" and cell.source.strip()]


def answers_elsewhere(
    cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell
) -> list[RepairedCell]:
    """The student's other cells, code or text, that define what this exercise's checks need."""
    needed = key.needed_names(answer)
    found = []
    for cell in cells:
        if cell.is_students and cell.key is not answer and not cell.is_blank:
            # What another exercise asks for is no answer to this one.
            asked = python_cells.defined_names(cell.key.source) if cell.key else frozenset()
            if needed & python_cells.defined_names(cell.source) - asked:
                found.append(cell)
    return found


def later_changes(cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell) -> Iterator[int]:
    """The places of the student's cells that may change what the checks find, without a new answer.

    That is by changing an object in place, by redefining a helper, or by loading a file.
    """
    theirs = [cell for cell in cells if cell.is_students and cell.is_code]
    needed = key.needed_names(answer) or python_cells.defined_names(answer.source)
    elsewhere = answers_elsewhere(cells, key, answer)
    texts = [cell.source for cell in theirs if cell.key is answer or cell in elsewhere]
    helpers = _read_on_call(texts, [cell.source for cell in theirs])
    imported: set[str] = set()
    for place, cell in enumerate(cells):
        if not cell.is_code:
            continue
        parts = python_cells.statements(cell.source) or ()
        imports = [part for part in parts if isinstance(part, ast.Import | ast.ImportFrom)]
        new_imports = {name for part in imports for name in python_cells.bound_names(part)}
        if cell.is_students and not cell.is_blank:
            changed = python_cells.defined_names(cell.source) - (new_imports & imported)
            changed |= python_cells.changed_in_place(cell.source)
            if cell.key and cell.key is not answer:
                changed -= python_cells.defined_names(cell.key.source)
            if changed & (needed | helpers) or python_cells.loads_unnamed(cell.source):
                yield place
        imported |= new_imports


def unused_fixes(cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell) -> set[str]:
    """The answer's parts that have a version which nothing was built from, read from the top down.

    Such is a node that is defined again below the graph, or above the cell that defines it anew.
    """
    needed = key.needed_names(answer)
    parts = python_cells.defined_names(answer.source) & python_cells.defined_names(answer.released)
    # Names that other cells of the lesson use too say nothing about this exercise.
    others = (cell.source for cell in key.cells if cell.is_code and cell.role != "check")
    parts = parts.difference(*(python_cells.defined_names(s) for s in others if s != answer.source))
    versions: dict[str, str] = {}  # the name that each defines, by its code
    latest: dict[str, str] = {}
    used = set(map(python_cells.structure, python_cells.statements(answer.released) or ()))
    for cell in cells:
        if not cell.is_students or not cell.is_code:
            continue
        # A builder that the cell fills itself is for a graph of its own.
        candidates = parts - needed - python_cells.changed_in_place(cell.source)
        in_cell = {
            name: python_cells.structure(statement)
            for statement in python_cells.statements(cell.source) or ()
            for name in python_cells.bound_names(statement) & candidates
        }
        latest |= in_cell
        versions |= {code: name for name, code in in_cell.items()}
        if needed & python_cells.defined_names(cell.source):
            used.update(latest.values())
    return {name for code, name in versions.items() if code not in used}


def has_unchecked_try(cells: Sequence[RepairedCell], key: AnswerKey, answer: KeyCell) -> bool:
    """Whether one whole try replaces another above the checks. Either may have been run last."""
    checks = key.of_exercise(answer.exercise, "check")
    above = itertools.takewhile(lambda cell: cell.key not in checks, cells)
    needed, elsewhere = key.needed_names(answer), answers_elsewhere(cells, key, answer)
    tries = [
        cell.source
        for cell in above
        if (cell.key is answer or cell in elsewhere)
        and needed & python_cells.defined_names(cell.source)
        and not python_cells.same_code(cell.source, answer.released)
    ]
    return any(
        needed & python_cells.defined_names(earlier) & python_cells.defined_names(tries[-1])
        and not python_cells.same_code(earlier, tries[-1])
        for earlier in tries[:-1]
    )


def _read_on_call(texts: Sequence[str], everything: Sequence[str]) -> set[str]:
    """The names that these cells' functions use, and that the cells which define those use."""
    names: set[str] = set()
    while found := {name for text in texts for name in python_cells.read_on_call(text)} - names:
        names |= found
        texts = [text for text in everything if found & python_cells.defined_names(text)]
    return names

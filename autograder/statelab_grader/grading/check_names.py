"""What a lesson's checks do with the notebook's names, and which names are a student's."""

import ast
import builtins
import functools
from collections.abc import Iterable, Sequence

from statelab_grader.grading import python_cells
from statelab_grader.kernel.job import CheckNames, StudentsNames


def names_of_check(
    source: str, earlier: Sequence[tuple[str, bool]], lesson_code: Iterable[str]
) -> CheckNames:
    """`earlier` has each piece of code above the check, and whether that is a check too."""
    inherited: set[str] = set()
    for code, is_check in earlier:
        if is_check:
            inherited |= _bound_by_check(code)
        else:
            inherited -= python_cells.bound_names(code)
    bound, declared = _bound_by_check(source), _declared_global(source)
    if not bound and not inherited:
        return CheckNames()
    read_by_lesson = {name for code in lesson_code for name in python_cells.read_on_call(code)}
    if declared & read_by_lesson:  # only the notebook itself can take what `global` assigns
        return CheckNames()
    return CheckNames(
        needs_scope=True,
        inherited=frozenset(inherited),
        stand_ins=frozenset(bound & read_by_lesson),
        declared_global=frozenset(declared),
    )


def students_names(sources: Sequence[str]) -> StudentsNames:
    bound = {name for source in sources for name in python_cells.defined_names(source)}
    used = {word for source in sources for word in python_cells.words(source)}
    # A test may rebind a builtin in order to forbid it.
    return StudentsNames(frozenset(bound), frozenset(used - vars(builtins).keys()))


@functools.lru_cache(maxsize=512)
def _bound_by_check(source: str) -> frozenset[str]:
    """`_` is the function that `@check` runs, and keeps the value that it had."""
    return (python_cells.bound_names(source) | _declared_global(source)) - {"_"}


def _declared_global(source: str) -> set[str]:
    nodes = (node for part in python_cells.statements(source) or () for node in ast.walk(part))
    return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}

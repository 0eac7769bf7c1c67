"""The code that a verdict depends on. The verdict is valid while the notebook has that code."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from statelab.bindings import bindings, cell_bindings, global_names, parse_cell
from statelab.fingerprints import code_digest, statement_digest

_CHECK = re.compile(r"""^(?:@|with )check\(\s*["']([\w-]+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class Basis:
    """Digests, so that a verdict gives no answer away."""

    answer: str  # of the answer's cell
    check: str  # of the check's cell
    needs: tuple[str, ...] = ()  # of the statements in other cells that define what those two use


class _Statement(NamedTuple):
    defines: frozenset[str]
    reads: frozenset[str]
    digest: str


def checks_in(source: str) -> list[str]:
    return _CHECK.findall(source)


def last_answer(cells: Sequence[str], names: Collection[str]) -> str | None:
    """The last of the cells that is written to define any of an exercise's `names`."""
    for source in reversed(cells):
        if any(name in source for name in names) and any(
            binding.name in names for binding in cell_bindings(source)
        ):
            return source
    return None


def basis_of(executed: Sequence[str], names: Collection[str]) -> Basis:
    """The last of the `executed` cells is the check."""
    *earlier, check = executed
    answer = last_answer(earlier, names) or ""
    own = [*_statements(answer), *_statements(check)]
    seen = {name for statement in own for name in statement.defines}
    pending = {name for statement in own for name in statement.reads}
    needs = set()
    while pending := pending - seen:
        seen.add(name := pending.pop())
        if statement := _definition(name, earlier):
            needs.add(statement.digest)
            pending |= statement.reads
    return Basis(code_digest(answer), code_digest(check), tuple(sorted(needs)))


def statement_digests(cells: Iterable[str]) -> set[str]:
    return {statement.digest for source in cells for statement in _statements(source)}


def _definition(name: str, cells: Sequence[str]) -> _Statement | None:
    likely = (source for source in reversed(cells) if name in source)
    statements = (each for source in likely for each in reversed(_statements(source)))
    return next((statement for statement in statements if name in statement.defines), None)


@lru_cache(maxsize=2048)
def _statements(source: str) -> list[_Statement]:
    """Imports define nothing here: adding a name to one changes no verdict."""
    tree = parse_cell(source)
    return [
        _Statement(
            frozenset(each.name for each in bindings(statement) if each.kind != "import"),
            _reads(statement),
            statement_digest(statement),
        )
        for statement in (tree.body if tree else ())
    ]


def _reads(statement: ast.stmt) -> frozenset[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the kernel has given them already
            code = compile(ast.Module([statement], []), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        return frozenset(global_names(code))
    except (SyntaxError, ValueError, RecursionError):
        return frozenset()

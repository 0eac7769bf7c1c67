"""Finds the syntax tree of a user's function, also when it was defined in a notebook."""

import ast
import functools
import linecache
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType

FunctionTree = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1]),
    "<frozen",
)


@functools.cache
def is_library(filename: str) -> bool:
    return filename.startswith(_LIBRARIES) or "site-packages" in Path(filename).parts


def returned_by(tree: FunctionTree) -> Iterator[ast.expr | None]:
    if isinstance(tree, ast.Lambda):
        yield tree.body
        return
    pending: list[ast.AST] = list(reversed(tree.body))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return | ast.Yield):
            yield node.value
        elif not isinstance(node, FunctionTree):
            pending.extend(reversed(list(ast.iter_child_nodes(node))))


def definition_of(code: CodeType) -> FunctionTree | None:
    if is_library(code.co_filename):
        return None
    source = "".join(linecache.getlines(code.co_filename))
    candidates = _definitions(source, code.co_name, code.co_firstlineno)
    if len(candidates) > 1:  # lambdas that share a line
        columns = {column for _, _, column, _ in code.co_positions() if column}
        candidates = [
            node
            for node in candidates
            if all(node.col_offset <= column <= (node.end_col_offset or 0) for column in columns)
        ]
    return candidates[0] if len(candidates) == 1 else None


@functools.lru_cache(maxsize=1024)
def _definitions(source: str, name: str, line: int) -> list[FunctionTree]:
    """The functions of this name that start on this line of a file or a cell."""
    found: list[FunctionTree] = []
    pending: list[ast.AST] = list(_statements(source))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and not _first_line(node) <= line <= (node.end_lineno or 0):
            continue
        if isinstance(node, FunctionTree) and (_name(node), _first_line(node)) == (name, line):
            found.append(node)
        pending += ast.iter_child_nodes(node)
    return found


@functools.lru_cache(maxsize=256)
def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except (SyntaxError, ValueError):
        return []


def _name(node: FunctionTree) -> str:
    return "<lambda>" if isinstance(node, ast.Lambda) else node.name


def _first_line(node: ast.stmt | ast.Lambda) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


@functools.lru_cache(maxsize=1024)
def parents_in(tree: FunctionTree) -> Mapping[ast.AST, ast.AST]:
    """The parent of each node, in the order of `ast.walk`."""
    parents: dict[ast.AST, ast.AST] = {}
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        for child in ast.iter_child_nodes(node):
            parents[child] = node
            nodes.append(child)
    return parents

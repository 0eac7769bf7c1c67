"""Finds a function's source, a library's too, and looks into objects without running their code."""

import ast
import builtins
import dis
import functools
import inspect
import linecache
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any, Literal

from statelab.recording.syntax import is_library

Tree = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
MISSING: Any = object()

_DATA_TYPES = {"int", "float", "bool", "bytes", "dict", "Dict", "tuple", "set", "ToolMessage"}


@dataclass(frozen=True)
class Definition:
    tree: Tree
    function: FunctionType  # itself, or the function that it is written in

    @property
    def in_library(self) -> bool:
        return is_library(self.function.__code__.co_filename)

    @property
    def package(self) -> str:
        return module_of(self.function).partition(".")[0]

    def outer_value(self, name: str) -> Any:
        """An enclosed, global or built-in name's value."""
        function = self.function
        if name in function.__code__.co_freevars:
            return closure_values(function).get(name, MISSING)
        return function.__globals__.get(name, vars(builtins).get(name, MISSING))

    def annotated_return(self) -> Literal["text", "data"] | None:
        """By its annotation: "text" for a string, "data" for anything that is no `Command`."""
        return _annotated_kind(getattr(self.tree, "returns", None))


def definition_of(function: FunctionType) -> Definition | None:
    code = function.__code__
    lines = tuple(linecache.getlines(code.co_filename))
    trees = [
        tree for tree in _trees(lines).get(code.co_firstlineno, []) if _is_source_of(tree, code)
    ]
    return Definition(trees[0], function) if len(trees) == 1 else None


def module_of(thing: Any) -> str:
    """Where a function or class is written, whatever `functools.wraps` has made it say."""
    if isinstance(thing, FunctionType):
        return str(thing.__globals__.get("__name__", ""))
    return thing.__module__ if isinstance(thing, type) else type(thing).__module__


def full_name(thing: Any) -> str:
    if isinstance(thing, FunctionType):
        return f"{module_of(thing)}.{thing.__code__.co_qualname}"
    if inspect.isbuiltin(thing) or isinstance(thing, type):
        return f"{thing.__module__}.{thing.__qualname__}"
    return ""


def closure_values(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return found


@functools.lru_cache(maxsize=256)
def reassigned_attributes(kind: type) -> frozenset[str]:
    """The attributes that a class's methods set after `__init__`, whose values may be stale."""
    return frozenset(
        instruction.argval
        for base in kind.__mro__
        for name, method in vars(base).items()
        if isinstance(method, FunctionType) and name not in ("__init__", "__post_init__")
        for instruction in dis.get_instructions(method)
        if instruction.opname == "STORE_ATTR"
    )


def _annotated_kind(annotation: ast.expr | None) -> Literal["text", "data"] | None:
    match annotation:
        case ast.Name(id="str") | ast.Subscript(value=ast.Name(id="Literal")):
            return "text"
        case ast.Constant(value=None):
            return "data"
        case ast.Name(id=name) | ast.Subscript(value=ast.Name(id=name)) if name in _DATA_TYPES:
            return "data"
        case ast.Subscript(value=ast.Name(id="list" | "List" | "Optional"), slice=inner):
            return "data" if _annotated_kind(inner) else None
        case ast.BinOp(left=left, right=right):
            return "data" if _annotated_kind(left) and _annotated_kind(right) else None
    return None


def _is_source_of(tree: Tree, code: CodeType) -> bool:
    if not isinstance(tree, ast.Lambda):
        return tree.name == code.co_name
    # Lambdas can share a line, so go by where the instructions are.
    start, end = (tree.lineno, tree.col_offset), (tree.end_lineno or 0, tree.end_col_offset or 0)
    places = [(line or 0, column) for line, _, column, _ in code.co_positions() if column]
    return code.co_name == "<lambda>" and all(start <= place <= end for place in places)


@functools.lru_cache(maxsize=128)
def _trees(source: tuple[str, ...]) -> dict[int, list[Tree]]:
    """The functions of a file or a cell, by the line of their first decorator or keyword."""
    try:
        nodes = list(ast.walk(ast.parse("".join(source))))
    except (SyntaxError, ValueError):
        nodes = []
    by_line: dict[int, list[Tree]] = {}
    for tree in nodes:
        if isinstance(tree, Tree):
            lines = [part.lineno for part in getattr(tree, "decorator_list", ())]
            by_line.setdefault(min([tree.lineno, *lines]), []).append(tree)
    return by_line

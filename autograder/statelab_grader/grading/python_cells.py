"""What the grader reads from a cell's Python, without running it."""

import ast
import functools
import re
import threading
import warnings
from collections.abc import Mapping
from typing import Any

from statelab_grader.lessons.cases import case_label

_LONGEST = 200_000
_CHECK = re.compile(r"^(?:with |@)check\(\s*[\"']([\w-]+)[\"']", re.MULTILINE)
_MAGIC = re.compile(r"^\s*(\w+\s*=\s*)?[%!]|\?\s*$", re.MULTILINE)
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_parsing = threading.Lock()  # neither the warning filters nor the parser is safe across threads


def as_python(source: str) -> str:
    """The cell, with its magics and `!commands` written as calls."""
    from IPython.core.inputtransformer2 import TransformerManager

    return str(TransformerManager().transform_cell(source)) if _MAGIC.search(source) else source


def parse(source: str) -> ast.Module:
    with _parsing, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except SyntaxError:
            return ast.parse(as_python(source))


@functools.lru_cache(maxsize=512)
def statements(source: str) -> tuple[ast.stmt, ...] | None:
    """None if the cell can't be parsed."""
    try:
        return tuple(parse(source).body) if len(source) <= _LONGEST else None
    except Exception:  # not only SyntaxError: deep nesting and null bytes raise others
        return None


@functools.lru_cache(maxsize=512)
def same_code(first: str, second: str) -> bool:
    """Whether they differ only in spacing, and in the words that a translation changes."""
    if first.strip() == second.strip():
        return True
    ours, theirs = statements(first), statements(second)
    if ours is None or theirs is None or len(ours) != len(theirs):
        return False
    return all(structure(a) == structure(b) for a, b in zip(ours, theirs, strict=True))


@functools.lru_cache(maxsize=512)
def structure(statement: ast.stmt) -> str:
    try:
        dump = ast.dump(statement)
        for node in ast.walk(statement):
            if isinstance(node, _DEFINITIONS) and ast.get_docstring(node, clean=False):
                dump = dump.replace(ast.dump(node.body[0]), "Docstring", 1)
            elif case_label(node):
                dump = dump.replace(ast.dump(node), "Case", 1)
        return dump
    except (RecursionError, ValueError):
        return ""


def bound_names(source: str) -> set[str]:
    return {name for statement in statements(source) or () for name in bindings(statement)}


def bindings(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement binds in the notebook."""
    names = set()
    pending: list[ast.AST] = [statement]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case _ if not isinstance(node, _SCOPES):
                pending += ast.iter_child_nodes(node)
    return names


def mentioned_names(source: str) -> set[str]:
    nodes = (node for statement in statements(source) or () for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def imported_modules(source: str) -> set[str]:
    modules = set()
    for statement in statements(source) or ():
        if isinstance(statement, ast.Import):
            modules |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            modules.add(statement.module)
    return modules


def check_id(source: str) -> str | None:
    found = _CHECK.search(source)
    return found[1] if found else None


@functools.lru_cache(maxsize=64)
def setup_arguments(source: str) -> Mapping[str, Any]:
    """What a setup cell passes to `begin`, with the first argument as `lesson`."""
    for statement in (statements(source) or ()) if "begin(" in source else ():
        match statement:
            case ast.Expr(ast.Call(ast.Name("begin"), [ast.Constant(str(name))], keywords)):
                try:
                    given = {word.arg or "": ast.literal_eval(word.value) for word in keywords}
                except (ValueError, TypeError, RecursionError):
                    given = {}
                return {**given, "lesson": name}
    return {}

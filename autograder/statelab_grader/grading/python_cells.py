"""What the grader reads from a cell's Python, without running it."""

import ast
import functools
import re
import symtable
import threading
import warnings

from statelab_grader.lessons.cases import case_label
from statelab_grader.statelab_api import Definition, bindings

_MAX_LENGTH = 200_000
_CHECK = re.compile(r"^(?:with |@)check\(\s*[\"']([\w-]+)[\"']", re.MULTILINE)
_MAGIC = re.compile(r"^\s*(\w+\s*=\s*)?[%!]|\?\s*$", re.MULTILINE)
_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"^(?:(?:async )?def|class) +(\w+) *[(:]|^(\w+) *=(?!=)", re.MULTILINE)
_MUTATOR = re.compile(r"add\w*|append|clear|extend|insert|pop|remove|set\w+|sort|update")
_LOADS_UNNAMED = re.compile(r"^ *(%run |from [\w.]+ import \*|exec\()", re.MULTILINE)
_parsing = threading.Lock()  # neither the warning filters nor the parser is safe across threads


def parse(source: str) -> ast.Module:
    """Magics and `!commands` are read as calls."""
    with _parsing, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except SyntaxError:
            if not _MAGIC.search(source):
                raise
        from IPython.core.inputtransformer2 import TransformerManager

        return ast.parse(TransformerManager().transform_cell(source))


@functools.lru_cache(maxsize=512)
def statements(source: str) -> tuple[ast.stmt, ...] | None:
    """None if the cell can't be parsed."""
    try:
        return tuple(parse(source).body) if len(source) <= _MAX_LENGTH else None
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
            if isinstance(node, Definition) and ast.get_docstring(node, clean=False):
                dump = dump.replace(ast.dump(node.body[0]), "Docstring", 1)
            elif case_label(node):
                dump = dump.replace(ast.dump(node), "Case", 1)
        return dump
    except (RecursionError, ValueError):
        return ""


@functools.lru_cache(maxsize=2048)
def bound_names(code: str | ast.stmt) -> frozenset[str]:
    """Of a whole cell, or of one of its statements."""
    parts = (statements(code) or ()) if isinstance(code, str) else [code]
    return frozenset(binding.name for statement in parts for binding in bindings(statement))


@functools.lru_cache(maxsize=512)
def defined_names(source: str) -> frozenset[str]:
    """As `bound_names`, but also under `%%time`, or where the code stands among prose."""
    if statements(source) is None or source.lstrip().startswith("%%"):
        return frozenset(names_defined_in_text(source))
    return bound_names(source)


def names_defined_in_text(text: str) -> set[str]:
    return {defined or assigned for defined, assigned in _DEFINITION.findall(text)}


def words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_MAX_LENGTH]))


@functools.lru_cache(maxsize=512)
def read_on_call(source: str) -> frozenset[str]:
    """The notebook's names that the cell's functions use when they are called."""
    code = "\n".join(map(ast.unparse, statements(source) or ()))
    try:
        with _parsing:
            tables = symtable.symtable(code, "<cell>", "exec").get_children()
    except SyntaxError:
        return frozenset()
    names: set[str] = set()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        if isinstance(table, symtable.Function):
            names.update(table.get_globals())
    return frozenset(names)


@functools.lru_cache(maxsize=512)
def changed_in_place(source: str) -> frozenset[str]:
    """As by `name[key] = value`, or `name.append(item)`."""
    names = set()
    for node in (node for part in statements(source) or () for node in ast.walk(part)):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                target = node.value
            case ast.Call(ast.Attribute(target, method)) if _MUTATOR.fullmatch(method):
                pass
            case _:
                continue
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return frozenset(names)


def loads_unnamed(source: str) -> bool:
    """Whether it may define names that its text doesn't show."""
    return bool(_LOADS_UNNAMED.search(source))


def is_prose(source: str) -> bool:
    """Whether a code cell holds only comments and strings, or what is no Python."""
    return all(
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        for statement in statements(source) or ()
    )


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

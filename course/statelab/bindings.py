"""The names that a cell's Python binds in the notebook, and those that it reads."""

import ast
import dis
from collections.abc import Iterator
from types import CodeType
from typing import Literal, NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
BindingKind = Literal["definition", "import", "loop"]

_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Binding(NamedTuple):
    name: str
    kind: BindingKind
    line: int  # the name is bound once this line has run


def bindings(tree: ast.AST) -> Iterator[Binding]:
    pending: list[tuple[ast.AST, BindingKind, int]] = [(tree, "definition", 0)]
    while pending:
        node, kind, line = pending.pop()
        if isinstance(node, ast.stmt):
            line = node.end_lineno or node.lineno
        if isinstance(node, Definition):
            yield Binding(node.name, kind, line)
        elif isinstance(node, ast.alias):
            yield Binding(node.asname or node.name.partition(".")[0], "import", line)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield Binding(node.id, kind, line)
        elif not isinstance(node, _OWN_SCOPES):
            variable = node.target if isinstance(node, ast.For | ast.AsyncFor) else None
            for child in ast.iter_child_nodes(node):
                pending.append((child, "loop" if child is variable else kind, line))


def global_names(code: CodeType) -> set[str]:
    """The notebook's names that the code reads, inside its functions too."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names.union(*map(global_names, inner))

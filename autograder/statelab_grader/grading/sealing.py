"""Compiles a check so that it uses the real names, whatever the student has rebound.

The check still sees the notebook's own globals, as it does in the student's kernel. Only its
mentions of builtins and of statelab's functions are bound early.
"""

import ast
import builtins
import marshal
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import TypeGuard

import statelab
from statelab_grader.grading import python_cells
from statelab_grader.kernel.job import END_OF_BLOCK, HAND_OVER, REAL_NAMES, SealedCheck
from statelab_grader.statelab_api import Case, as_check, imports_for

_BEGIN_HIDDEN, _END_HIDDEN = "BEGIN HIDDEN TESTS", "END HIDDEN TESTS"
_UNPROTECTED_BUILTINS = {"super", "display", "get_ipython", "exit", "quit"}
_BUILTINS = frozenset(name for name in vars(builtins) if not name.startswith("_"))

_OURS = {*statelab.__all__, "expect_pass", "expect_catch", HAND_OVER} - {"model_answer", "practice"}

PROTECTED_NAMES = (_BUILTINS - _UNPROTECTED_BUILTINS) | _OURS


def seal_check(source: str, lesson_names: Set[str]) -> SealedCheck:
    """`lesson_names` are those that the lesson binds itself. Raises SyntaxError."""
    tree = python_cells.parse(source)
    # `check` swallows errors and reports them, so a pass also needs each block to reach its end.
    blocks = [block for block in tree.body if _is_check(block)]
    for block in blocks:
        block.body.append(ast.Expr(ast.Call(_real_name(END_OF_BLOCK), [], [])))
    tree = _EarlyBinding(PROTECTED_NAMES - lesson_names - _own_names(tree)).visit(tree)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.fix_missing_locations(tree), "<check>", "exec", flags, dont_inherit=True)
    check = python_cells.check_id(source)
    return SealedCheck(marshal.dumps(code), visible_part(source), check, len(blocks))


def seal_probe(check: str, cases: Sequence[Case]) -> SealedCheck:
    """A check that makes the cases' runs and hands them over. It holds no expected value."""
    scripts = [f"{case.script}\n{HAND_OVER}(run)" for case in cases]
    probe = as_check(check, "\n".join([imports_for(scripts), *scripts]))
    return replace(seal_check(probe, frozenset()), visible_source="")


def visible_part(source: str) -> str:
    """The cell with its hidden lines left blank, so that the others keep their numbers."""
    lines, is_hidden = [], False
    for line in source.split("\n"):
        is_hidden = is_hidden or _BEGIN_HIDDEN in line
        lines.append("" if is_hidden else line)
        is_hidden = is_hidden and _END_HIDDEN not in line
    return "\n".join(lines)


class _EarlyBinding(ast.NodeTransformer):
    def __init__(self, names: Set[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._names:
            return node
        return ast.copy_location(_real_name(node.id), node)

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.MatchClass:
        return node  # the grammar allows only a plain name here


def _real_name(name: str) -> ast.expr:
    return ast.Attribute(ast.Constant(REAL_NAMES), name, ast.Load())


def _is_check(statement: ast.stmt) -> TypeGuard[ast.With | ast.FunctionDef]:
    match statement:
        case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("check"))]):
            return True
        case ast.With(items=[ast.withitem(ast.Call(ast.Name("check")))]):
            return True
    return False


def _own_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name)
            case _ if isinstance(getattr(node, "name", None), str):  # def, class, except, case
                names.add(vars(node)["name"])
    return names

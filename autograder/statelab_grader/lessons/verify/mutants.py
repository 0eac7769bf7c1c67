"""Small faults, each put once into the lines of a model answer that the learner writes."""

import ast
import copy
import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from statelab_grader.lessons.model import Exercise

Node = TypeVar("Node", bound=ast.AST)

_EDGE_METHODS = ("add_edge", "add_conditional_edges", "set_entry_point")
_FIRST_VALUES = "_first_values"
# A comparison's twin on the other side of the boundary, and the step that moves it the other way.
_BOUNDARIES: dict[type[ast.cmpop], tuple[ast.cmpop, int]] = {
    ast.Gt: (ast.GtE(), 1),
    ast.GtE: (ast.Gt(), -1),
    ast.Lt: (ast.LtE(), -1),
    ast.LtE: (ast.Lt(), 1),
}


@dataclass(frozen=True)
class Mutant:
    name: str  # by which a lesson declares it equivalent
    source: str


@dataclass(frozen=True)
class _Edit:
    name: str
    old: ast.AST
    new: ast.AST
    where: ast.expr | ast.stmt  # the learner must have written a line of this


def mutants(exercise: Exercise) -> list[Mutant]:
    tree = ast.parse(exercise.answer)
    written = _learner_lines(exercise)
    found, counts = [], Counter[str]()
    for edit in _edits(tree, "", frozenset(), _reducer_names(tree)):
        if written.intersection(range(edit.where.lineno, (edit.where.end_lineno or 0) + 1)):
            counts[edit.name] += 1
            suffix = f" ({counts[edit.name]})" if counts[edit.name] > 1 else ""
            # `deepcopy` puts in whatever its memo holds for a node.
            source = ast.unparse(copy.deepcopy(tree, {id(edit.old): edit.new}))
            prelude = f"{_FIRST_VALUES} = {{}}\n" if _FIRST_VALUES in source else ""
            found.append(Mutant(edit.name + suffix, prelude + source))
    return found


def _learner_lines(exercise: Exercise) -> set[int]:
    given, answer = exercise.starter.split("\n"), exercise.answer.split("\n")
    blocks = difflib.SequenceMatcher(None, given, answer, autojunk=False).get_matching_blocks()
    kept = {block.b + offset + 1 for block in blocks for offset in range(block.size)}
    return set(range(1, len(answer) + 1)) - kept


def _edits(
    node: ast.AST, owner: str, local_names: frozenset[str], reducers: set[str]
) -> Iterator[_Edit]:
    """`owner` is the class or function that `node` is in."""
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        owner = node.name
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        local_names |= _local_names(node)
    match node:
        case ast.AnnAssign(ast.Name(key), annotation):
            yield from _annotation_edits(annotation, f"{owner}.{key}")
        case ast.FunctionDef(name, ast.arguments(args=[old, new])) if name in reducers:
            swapped = _copy_with(node.args, args=[new, old])
            yield _Edit(f"swap-reducer {name}", node.args, swapped, node)
        case ast.Dict() if local_names:
            yield from _dict_edits(node, owner or "lambda", local_names)
        case ast.Call(ast.Attribute(builder, method), arguments) if method in _EDGE_METHODS:
            ends = [ast.unparse(argument).strip("'") for argument in arguments[:2]]
            if ends[1:] not in (["END"], ["__end__"]):  # a run ends without that edge too
                yield _Edit(f"drop-edge {' -> '.join(ends)}", node, builder, node)
        case ast.Call(ast.Attribute(_, "get"), [key, ast.Constant() as default]) if default.value:
            either = ast.BoolOp(ast.Or(), [_copy_with(node, args=[key]), default])
            yield _Edit(f"falsy {ast.unparse(either)}", node, either, node)
        case ast.Compare():
            yield from _comparison_edits(node)
        case ast.Subscript(_, ast.Slice() as bounds):
            for side in ("lower", "upper"):
                for step in (-1, 1):
                    if moved := _shifted_limit(getattr(bounds, side), step):
                        sliced = _copy_with(node, slice=_copy_with(bounds, **{side: moved}))
                        yield _Edit(f"boundary {ast.unparse(sliced)}", node, sliced, node)
    for child in ast.iter_child_nodes(node):
        yield from _edits(child, owner, local_names, reducers)


def _annotation_edits(annotation: ast.expr, key: str) -> Iterator[_Edit]:
    if (parts := _type_and_reducer(annotation)) is None:
        return
    kind, reducer = parts
    yield _Edit(f"drop-reducer {key}", annotation, kind, annotation)
    text = ast.unparse(reducer)
    is_sum = ast.unparse(kind) in ("int", "float") and text in ("operator.add", "add")
    if not is_sum:
        swapped = ast.parse(f"lambda old, new: ({text})(new, old)", mode="eval").body
        yield _Edit(f"swap-reducer {key}", reducer, swapped, annotation)


def _dict_edits(node: ast.Dict, owner: str, local_names: frozenset[str]) -> Iterator[_Edit]:
    for place, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
        if not (isinstance(key, ast.Constant) and isinstance(key.value, str)):
            continue
        keys = [*node.keys[:place], *node.keys[place + 1 :]]
        values = [*node.values[:place], *node.values[place + 1 :]]
        yield _Edit(f"drop-key {owner}.{key.value}", node, ast.Dict(keys, values), value)
        if any(isinstance(part, ast.Name) and part.id in local_names for part in ast.walk(value)):
            # As if the learner had typed in the value that the first case expects.
            remember = ast.Attribute(ast.Name(_FIRST_VALUES), "setdefault")
            fixed = ast.Call(remember, [ast.Constant(0), value], [])
            yield _Edit(f"fix-value {owner}.{key.value}", value, fixed, value)


def _comparison_edits(node: ast.Compare) -> Iterator[_Edit]:
    for place, operator in enumerate(node.ops):
        if type(operator) not in _BOUNDARIES:
            continue
        twin, step = _BOUNDARIES[type(operator)]
        variants = [_copy_with(node, ops=[*node.ops[:place], twin, *node.ops[place + 1 :]])]
        if len(node.ops) == 1 and (moved := _shifted_limit(node.comparators[0], step)):
            variants.append(_copy_with(node, comparators=[moved]))
        yield from (_Edit(f"boundary {ast.unparse(new)}", node, new, node) for new in variants)
    match node:
        case ast.Compare(value, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            truth = ast.UnaryOp(ast.Not(), value) if isinstance(operator, ast.Is) else value
            yield _Edit(f"falsy {ast.unparse(truth)}", node, truth, node)


def _shifted_limit(limit: ast.expr | None, step: int) -> ast.expr | None:
    """A whole number or a named constant, plus `step`. None for anything else."""
    match limit:
        case ast.Constant(int(number)):
            return ast.Constant(number + step)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return ast.Constant(step - number)
        case ast.Name(name) if name.isupper():
            return ast.BinOp(limit, ast.Add() if step > 0 else ast.Sub(), ast.Constant(1))
    return None


def _type_and_reducer(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    match node:
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple([kind, *_, reducer])):
            if isinstance(reducer, ast.Name | ast.Attribute | ast.Lambda):
                return kind, reducer
    return None


def _reducer_names(tree: ast.Module) -> set[str]:
    annotations = filter(None, map(_type_and_reducer, ast.walk(tree)))
    return {reducer.id for _, reducer in annotations if isinstance(reducer, ast.Name)}


def _local_names(function: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(function):
        match node:
            case ast.arg(name) | ast.Name(name, ast.Store()):
                names.add(name)
    return names


def _copy_with(node: Node, **fields: object) -> Node:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed

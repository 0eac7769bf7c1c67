"""Reads a function's source for the keys it reads and writes, and the nodes it routes to.

Only what is spelled out counts. Anything else makes the answer "not known", never a guess.
"""

import ast
import functools
import inspect
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from statelab.recording.model import Access
from statelab.recording.syntax import FunctionTree, definition_of, parents_in, returned_by

_MAX_CALL_DEPTH = 4
_IN_PLACE = ("append", "extend", "insert", "sort", "reverse", "update", "add", "clear", "remove")


@dataclass
class SourceFacts:
    """What one function's source says. The dicts are ordered sets."""

    reads: dict[str, None] = field(default_factory=dict)
    writes: dict[str, None] = field(default_factory=dict)
    targets: dict[str, None] = field(default_factory=dict)  # returned names, gotos and sends
    sends: list[str] = field(default_factory=list)  # a target once for each `Send`, or more
    reads_known: bool = True
    returns_known: bool = True
    returns_state: bool = False
    fans_out: bool = False
    reads_listed: bool = True
    narrows: bool = False
    refills: bool = False
    drops_answer: bool = False
    mentions: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)  # the reads that are more than a probe
    required: set[str] = field(default_factory=set)  # those that raise if the key is absent
    attributes: set[str] = field(default_factory=set)  # the reads that are written with a dot
    compares: dict[str, None] = field(default_factory=dict)
    takes: dict[str, None] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)  # the writes that are not always one literal
    literals: dict[str, str] = field(default_factory=dict)
    builds_on: dict[str, None] = field(default_factory=dict)

    def repeated_sends(self) -> list[str]:
        return [target for target in self.sends if self.sends.count(target) > 1]

    def access(self) -> Access:
        known = self.reads_known, self.returns_known
        return Access(
            tuple(self.reads),
            tuple(self.writes),
            *known,
            self.returns_state,
            reads_listed=self.reads_listed,
            probes=tuple(key for key in self.reads if key not in self.needs),
            optional=tuple(key for key in self.reads if key not in self.required),
            compares=tuple(self.compares),
            takes=tuple(self.takes),
            constants=tuple(key for key in self.writes if key not in self.computed),
            builds_on=tuple(self.builds_on),
            narrows=self.narrows,
            refills=self.refills,
            drops_answer=self.drops_answer,
        )


def read_function(function: Any) -> SourceFacts:
    facts = SourceFacts()
    source = _Source.of(function, facts, depth=0)
    if source is None:
        return SourceFacts(reads_known=False, returns_known=False, reads_listed=False)
    source.collect_reads()
    source.collect_returns()
    unused = []
    for node in source.parents:
        match node:
            case ast.keyword(arg=str(name)) | ast.Attribute(attr=name, ctx=ast.Store()):
                facts.mentions.add(name)
            case (
                ast.comprehension(ifs=[_, *_]) | ast.Del() | ast.Slice() | ast.Attribute(attr="pop")
            ):
                facts.narrows = True
            case ast.Call(func=ast.Name(id="interrupt")):
                unused.append(isinstance(source.parents[node], ast.Expr))
    facts.drops_answer = bool(unused) and all(unused)
    facts.refills = any(map(_refills, source.parents))
    return facts


def _refills(loop: ast.AST) -> bool:
    if not isinstance(loop, ast.For):
        return False
    made, filled = set(), set()
    for node in ast.walk(loop):
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                made.add(name)
            case (
                ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id=name), attr="update")
            ):
                filled.add(name)
    return bool(filled - made)


def _is_literal(value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Name(id="list" | "dict" | "set"), args=[], keywords=[]):
            return True
    return not any(isinstance(node, ast.Name | ast.Call) for node in ast.walk(value))


class _Source:
    """One function, whose first parameter is the state."""

    def __init__(
        self, function: FunctionType, tree: FunctionTree, skip: int, facts: SourceFacts, depth: int
    ) -> None:
        self.function, self.tree, self.facts, self.depth = function, tree, facts, depth
        parameters = [*tree.args.posonlyargs, *tree.args.args][skip:]
        self.state = parameters[0].arg if parameters else None
        self.parents = parents_in(tree)

    @classmethod
    def of(cls, function: Any, facts: SourceFacts, depth: int) -> "_Source | None":
        skip = 0
        if isinstance(function, functools.partial):
            function, skip = function.func, len(function.args)
        if inspect.ismethod(function):
            function, skip = function.__func__, skip + 1
        if not isinstance(function, FunctionType) or depth > _MAX_CALL_DEPTH:
            return None
        tree = definition_of(function.__code__)
        return cls(function, tree, skip, facts, depth) if tree else None

    def collect_reads(self) -> None:
        if self.state is None:
            self.facts.reads_known = self.facts.reads_listed = False
        for node in self.parents:
            if isinstance(node, ast.Name) and node.id == self.state and not self._read(node):
                self.facts.reads_known = False
                self.facts.reads_listed &= self._is_handed_back(node)

    def _is_handed_back(self, state: ast.Name) -> bool:
        use = self.parents[state]
        if isinstance(use, ast.Dict) and use.keys[use.values.index(state)] is None:
            use = self.parents[use]
        return isinstance(use, ast.Return) or use is self.tree

    def _read(self, state: ast.Name) -> bool:
        """Note what this mention of the state reads. False if that isn't plain."""
        use = self.parents[state]
        outer = self.parents.get(use)
        key: ast.expr
        value: ast.AST = use
        match use, outer:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()), ast.Assign():
                return True
            case ast.Subscript(value=owner, slice=key), _ if owner is state:
                pass
            case ast.Attribute(attr="get"), ast.Call(func=called, args=[key, *_]) if called is use:
                value = outer
            case ast.Attribute(attr="pop" | "setdefault"), ast.Call(args=[key, *_]) if (
                self._is_used(outer)
            ):
                value = outer
                self._note(key, self.facts.takes)
            case ast.Attribute(), ast.Call(func=called) if called is use:
                return False
            case ast.Attribute(attr=name), _:
                key = ast.Constant(name)
                self.facts.attributes.add(name)
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]), _:
                pass
            case ast.Call(args=[first, *_]) as call, _ if first is state:
                callee = self._callee(call)
                if callee:
                    callee.collect_reads()
                return callee is not None
            case _:
                return False
        if isinstance(name := self._lookup(key), str):
            self._note_use(name, value)
        return self._note(key, self.facts.reads)

    def _is_used(self, call: ast.Call) -> bool:
        """Whether the call is there for its result, which isn't changed on the spot."""
        match self.parents[call]:
            case ast.Expr() | ast.Subscript(ctx=ast.Store()):
                return False
            case ast.Attribute(attr=method):
                return method not in _IN_PLACE
        return True

    def _note_use(self, key: str, value: ast.AST) -> None:
        if not self._is_probe(value):
            self.facts.needs.add(key)
        if isinstance(value, ast.Subscript | ast.Attribute):
            self.facts.required.add(key)
        match self.parents.get(value):
            case ast.AugAssign(target=target, op=ast.Add() | ast.Sub()) if target is value:
                self.facts.builds_on[key] = None
            case ast.Compare() | ast.Call(func=ast.Name(id="isinstance" | "type")):
                self.facts.compares[key] = None

    def _is_probe(self, value: ast.AST) -> bool:
        """Whether it only checks that a key is absent, or reports whether it is there."""
        ancestors, node = [value], value
        while not isinstance(node, ast.stmt) and node in self.parents:
            ancestors.append(node := self.parents[node])
        if isinstance(value, ast.Subscript):
            return False
        if isinstance(node, ast.Assert):
            return True
        is_membership = isinstance(value, ast.Compare)
        if isinstance(node, ast.If):
            return is_membership and all(isinstance(line, ast.Raise) for line in node.body)
        decides = any(isinstance(part, ast.IfExp | ast.BoolOp | ast.While) for part in ancestors)
        return is_membership and not decides

    def _note_write(self, key: ast.expr, value: ast.expr | None) -> bool:
        if isinstance(name := self._lookup(key), str):
            text = ast.dump(value) if value is not None and _is_literal(value) else None
            if text is None or self.facts.literals.setdefault(name, text) != text:
                self.facts.computed.add(name)
            if value is not None and self._adds_to(name, value):
                self.facts.builds_on[name] = None
        return self._note(key, self.facts.writes)

    def _adds_to(self, key: str, value: ast.expr) -> bool:
        """Whether `value` is `state[key] + ...`, written out or through local names."""
        if isinstance(value, ast.Name) and any(
            isinstance(self.parents[node], ast.AugAssign) for node in self._stores(value.id)
        ):
            return self._is_read_of(key, self._resolved(value))
        value = self._resolved(value)
        if not (isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add | ast.Sub)):
            return False
        terms = [value.left, value.right] if isinstance(value.op, ast.Add) else [value.left]
        return any(self._is_read_of(key, self._resolved(term)) for term in terms)

    def _stores(self, name: str) -> list[ast.Name]:
        names = (node for node in self.parents if isinstance(node, ast.Name))
        return [node for node in names if node.id == name and isinstance(node.ctx, ast.Store)]

    def _resolved(self, value: ast.expr) -> ast.expr:
        """What a local name was assigned, if that happens in one place."""
        stores = self._stores(value.id) if isinstance(value, ast.Name) else []
        lines = [line for node in stores if isinstance(line := self.parents[node], ast.Assign)]
        return lines[0].value if len(lines) == 1 else value

    def _is_read_of(self, key: str, value: ast.expr) -> bool:
        match value:
            case ast.BoolOp(values=[first, *_]):
                return self._is_read_of(key, first)
            case (
                ast.Subscript(value=ast.Name(id=owner), slice=name)
                | ast.Call(
                    func=ast.Attribute(value=ast.Name(id=owner), attr="get"), args=[name, *_]
                )
            ):
                return owner == self.state and bool(self._lookup(name) == key)
            case ast.Attribute(value=ast.Name(id=owner), attr=attribute):
                return owner == self.state and attribute == key
        return False

    def collect_returns(self) -> None:
        for value in returned_by(self.tree):
            if not self._result(value):
                self.facts.returns_known = False

    def _result(self, value: ast.expr | None) -> bool:
        """Note the keys and the targets in one returned expression. False if they aren't plain."""
        match value:
            case None | ast.Constant(value=None):
                return True
            case ast.Await(value=inner):
                return self._result(inner)
            case ast.BinOp(left=a, op=ast.Add(), right=b) if isinstance(a, ast.List):
                self.facts.fans_out = True
                return self._all([a, b])
            case ast.IfExp(body=a, orelse=b) | ast.BinOp(left=a, op=ast.BitOr(), right=b):
                return self._all([a, b])
            case ast.Dict(keys=keys, values=values):
                noted = [
                    self._note_write(key, inner) if key else self._result(inner)
                    for key, inner in zip(keys, values, strict=True)
                ]
                return all(noted)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                self.facts.fans_out |= len(items) > 1
                return self._all(items)
            case ast.ListComp(elt=item):
                self.facts.fans_out = True
                return self._all([item, item])  # it may give the item more than once
            case ast.Call():
                return self._call_result(value)
            case ast.Name(id=name) if name == self.state:
                self.facts.returns_state = True
                return False
            case ast.Name(id=name) if name in self._local_names():
                return self._local_result(name)
        return self._note(value, self.facts.targets)

    def _all(self, values: list[ast.expr]) -> bool:
        plain = [self._result(value) for value in values]  # every one is noted, plain or not
        return all(plain)

    def _call_result(self, call: ast.Call) -> bool:
        name = ast.unparse(call.func).rpartition(".")[2]
        arguments = {keyword.arg: keyword.value for keyword in call.keywords}
        if name == "Command" and None not in arguments:
            parts = [arguments[part] for part in ("update", "goto") if part in arguments]
            return "graph" in arguments or self._all(parts)
        if name == "Send" and call.args:
            target: dict[str, None] = {}
            plain = self._note(call.args[0], target)
            self.facts.targets |= target
            self.facts.sends += target
            return plain
        if name == "dict" and not call.args and None not in arguments:
            for key, value in arguments.items():
                self._note_write(ast.Constant(key), value)
            return True
        callee = self._callee(call)
        if callee:
            callee.collect_returns()
        return callee is not None

    def _local_result(self, name: str) -> bool:
        """Follow a local that is only assigned, given items by key, and returned."""
        mentions = [n for n in self.parents if isinstance(n, ast.Name) and n.id == name]
        plain = any(isinstance(mention.ctx, ast.Store) for mention in mentions)
        for mention in mentions:
            match self.parents[mention]:
                case ast.Assign(value=value) | ast.AnnAssign(value=value) if (
                    isinstance(mention.ctx, ast.Store) and value and not self._mentions_local(value)
                ):
                    plain &= self._result(value)
                case ast.Subscript(ctx=ast.Store(), slice=key) as target:
                    line = self.parents[target]
                    stored = line.value if isinstance(line, ast.Assign) else None
                    plain &= self._note_write(key, stored)
                case ast.Attribute(attr="append") as method if isinstance(
                    call := self.parents[method], ast.Call
                ) and not any(map(self._mentions_local, call.args)):
                    self.facts.fans_out = True
                    plain &= self._all(call.args * 2)  # it may be reached more than once
                case ast.Return() | ast.keyword(arg="update" | "goto") | ast.Dict():
                    pass
                case _:
                    plain = False
        return plain

    def _mentions_local(self, value: ast.expr) -> bool:
        """Whether `value` is made of other locals, which could lead round in a circle."""
        match value:
            case ast.Dict(keys=keys):
                return None in keys
            case ast.IfExp(body=a, orelse=b):
                return self._mentions_local(a) or self._mentions_local(b)
            case ast.List(elts=items):
                return any(map(self._mentions_local, items))
            case ast.Name(id=name):
                return name in self._local_names()
            case ast.Call(func=ast.Name(id=name)):
                return name == "Command"
        return not isinstance(value, ast.Constant)

    def _local_names(self) -> tuple[str, ...]:
        return self.function.__code__.co_varnames + self.function.__code__.co_cellvars

    def _note(self, expression: ast.expr, names: dict[str, None]) -> bool:
        value = self._lookup(expression)
        if isinstance(value, str):
            names[str.__str__(value)] = None  # it may be a member of an enum
        return isinstance(value, str)

    def _lookup(self, expression: ast.expr) -> Any:
        """The value of a constant, or of a global or enclosed name."""
        if isinstance(expression, ast.Constant):
            return expression.value
        if not isinstance(expression, ast.Name) or expression.id in self._local_names():
            return None
        free = self.function.__code__.co_freevars
        if expression.id not in free:
            return self.function.__globals__.get(expression.id)
        try:
            return (self.function.__closure__ or ())[free.index(expression.id)].cell_contents
        except ValueError:  # not assigned yet
            return None

    def _callee(self, call: ast.Call) -> "_Source | None":
        return _Source.of(self._lookup(call.func), self.facts, self.depth + 1)

"""Reads a function's body along every branch, with values that stand for the real ones."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from statelab.contract import libraries
from statelab.contract.calls import Calls
from statelab.contract.definitions import Definition
from statelab.contract.values import (
    BOOLEAN,
    DATA,
    NONE,
    NOTHING,
    TEXT,
    UNKNOWN,
    Arguments,
    Closure,
    Kind,
    Live,
    Method,
    Record,
    Scope,
    Series,
    Table,
    Values,
    one,
    union,
)

MAX_STEPS = 50_000  # expressions read for one function, since loops within loops multiply


class TooLong(Exception):
    """Reading a function took more than `MAX_STEPS`."""


class Reader(Calls):
    _steps = 0

    def result_of(self, function: Any, arguments: Arguments) -> Values:
        """What `function` may return. What it reads on the way is noted in `use`."""
        try:
            result = self.call(Live(function), arguments)
            self._follow_escaped()
        except (TooLong, RecursionError):
            self.look_at(arguments.values())
            return UNKNOWN
        return result

    def _follow_escaped(self) -> None:
        """Read the functions that were given to unseen code, as if it had called them."""
        called = {scope.definition.tree for scope in self.scopes}
        while self.escaped:
            callee = self.escaped.pop()
            if callee.definition.tree not in called:
                called.add(callee.definition.tree)
                self.escape(self.follow(callee.definition, Arguments(), callee.scope))

    def follow(self, definition: Definition, arguments: Arguments, outer: Scope | None) -> Values:
        scope, tree = Scope(definition, outer), definition.tree
        self.scopes.append(scope)
        self._bind(scope, arguments)
        if isinstance(tree, ast.Lambda):
            scope.returned = self._value(tree.body)
        else:
            self._block(tree.body)
        self.scopes.pop()
        if scope.yielded:
            return one(Series([scope.yielded] * 2))
        result = scope.returned or NONE
        vague = result & {Kind.UNKNOWN, Kind.DATA}
        if vague and (annotated := definition.annotated_return()):
            return (result - vague) | (TEXT if annotated == "text" else DATA)
        return result

    def _bind(self, scope: Scope, arguments: Arguments) -> None:
        signature, function = scope.definition.tree.args, scope.definition.function
        ordered = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
        names = [*ordered, *(parameter.arg for parameter in signature.kwonlyargs)]
        defaults: dict[str, Any] = {}
        if scope.outer is None:
            defaults = dict(zip(ordered[::-1], (function.__defaults__ or ())[::-1], strict=False))
            defaults |= function.__kwdefaults__ or {}
        given = dict(zip(ordered, arguments.positional, strict=False)) | arguments.named
        for name in names:
            has_default = name in defaults and name not in libraries.INJECTED
            scope.names[name] = given.get(
                name, one(Live(defaults[name])) if has_default else UNKNOWN
            )
        if signature.vararg:
            rest = list(arguments.positional[len(ordered) :])
            scope.names[signature.vararg.arg] = one(Series(rest, is_tuple=True))
        if signature.kwarg:
            others = {name: values for name, values in given.items() if name not in names}
            scope.names[signature.kwarg.arg] = one(Table(others))

    def _block(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        scope = self.scopes[-1]
        match statement:
            case ast.Return(value=value):
                result = self._value(value)
                scope.returned |= result
            case ast.Assign(targets=targets, value=value):
                values = self._value(value)
                for target in targets:
                    self._assign(target, values)
            case ast.AnnAssign(target=target, value=value):
                if value:
                    self._assign(target, self._value(value))
            case ast.AugAssign():
                self._augment(statement)
            case ast.If(test=test, body=body, orelse=orelse):
                self._value(test)
                self._branches([body, orelse])
            case ast.For() | ast.AsyncFor():
                for entry in self.entries(self._value(statement.iter)) or [NOTHING]:
                    self._assign(statement.target, entry)
                    self._loop_body(statement.body)
                self._branches([statement.orelse, []])
            case ast.While(test=test, body=body, orelse=orelse):
                for _ in range(2):
                    self._value(test)
                    self._loop_body(body)
                self._branches([orelse, []])
            case ast.Try() | ast.TryStar():
                for part in statement.body:  # any of them may be the one that raises
                    self._branches([[part], []])
                scope.names |= {each.name: UNKNOWN for each in statement.handlers if each.name}
                self._branches([statement.orelse, *(each.body for each in statement.handlers)])
                self._block(statement.finalbody)
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    self.escape(self._value(item.context_expr))
                    if item.optional_vars:
                        self._assign(item.optional_vars, UNKNOWN)
                self._block(statement.body)
            case ast.Delete(targets=targets):
                self._children(statement)
                for gone in (target for target in targets if isinstance(target, ast.Subscript)):
                    for owner in self._value(gone.value):
                        self.remove(owner, self._value(gone.slice))
            case ast.Match():
                self._match(statement)
            case ast.Break() | ast.Continue():
                scope.jumps.append(dict(scope.names))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                closure = self._closure(statement)
                if statement.decorator_list:
                    self.escape(closure)
                scope.names[statement.name] = UNKNOWN if statement.decorator_list else closure
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                scope.names |= {(a.asname or a.name).partition(".")[0]: UNKNOWN for a in aliases}
            case ast.ClassDef(name=name):
                self.escape(scope.visible())
                scope.names[name] = UNKNOWN
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.shared.update(names)
            case _:
                self._children(statement)

    def _branches(self, blocks: Iterable[Sequence[ast.stmt]]) -> None:
        scope = self.scopes[-1]
        before, after = scope.names, []
        for block in blocks:
            scope.names = dict(before)
            self._block(block)
            after.append(scope.names)
        scope.names = _merged(after)

    def _loop_body(self, body: Sequence[ast.stmt]) -> None:
        scope = self.scopes[-1]
        outer_jumps, scope.jumps = scope.jumps, []
        self._branches([body, []])
        scope.names, scope.jumps = _merged([scope.names, *scope.jumps]), outer_jumps

    def _match(self, statement: ast.Match) -> None:
        self.escape(self._value(statement.subject))
        for case in statement.cases:
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    self.scopes[-1].names[name] = UNKNOWN
            self._value(case.guard)
        self._branches([[], *(case.body for case in statement.cases)])

    def _assign(self, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(id=name):
                self.scopes[-1].names[name] = values
                if name in self.scopes[-1].shared:
                    self.escape(values)
            case ast.Subscript(value=owners, slice=key):
                keys = self._value(key)
                for owner in self._value(owners):
                    self.store(owner, keys, values)
            case ast.Attribute(value=owners, attr=name):
                for owner in self._value(owners):
                    if isinstance(owner, Record) and owner.type in libraries.RECORDS:
                        owner.fields[name] = owner.fields.get(name, NOTHING) | values
                    else:
                        self.escape(values)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for position, inner in enumerate(targets):
                    self._assign(inner, self._unpacked(values, position, len(targets)))
            case ast.Starred(value=inner):
                self._assign(inner, one(Series([values, values])))

    def _unpacked(self, values: Values, position: int, count: int) -> Values:
        found = []
        for value in values:
            entries = self.entries(one(value))
            is_exact = isinstance(value, Series) and value.is_tuple and len(entries) == count
            found += [entries[position]] if is_exact else entries
        return union(found)

    def _augment(self, statement: ast.AugAssign) -> None:
        old, added = self._value(statement.target), self._value(statement.value)
        changed: Values = frozenset(value for value in old if isinstance(value, Table | Series))
        for value in changed:
            self.call_method(value, "update", Arguments((added,)))
        if old - changed:
            changed |= self.combine(old - changed, added, isinstance(statement.op, ast.BitOr))
        self._assign(statement.target, changed)

    def _value(self, node: ast.expr | None) -> Values:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TooLong
        match node:
            case None | ast.Constant(value=None):
                return NONE
            case ast.Constant(value=constant):
                return self.existing(constant)
            case ast.Name(id=name):
                return self._name(name)
            case ast.Attribute(value=owners, attr=name):
                return union([self.attribute(owner, name) for owner in self._value(owners)])
            case ast.Subscript(value=owners, slice=ast.Slice() as part):
                self._children(part)
                return union(self._slice(one(owner)) for owner in self._value(owners))
            case ast.Subscript(value=owners, slice=key):
                keys = self._value(key)
                return union([self.item(owner, keys) for owner in self._value(owners)])
            case ast.Call():
                values = self._call(node)
                self._follow_escaped()
                return values
            case ast.Await(value=inner):
                return self._value(inner)
            case ast.NamedExpr(target=target, value=inner):
                values = self._value(inner)
                self._assign(target, values | self.scopes[-1].names.get(target.id, NOTHING))
                return values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                self._value(test)
                return self._value(body) | self._value(orelse)
            case ast.BoolOp(values=options):
                return union([self._value(option) for option in options])
            case ast.BinOp(left=left, op=op, right=right):
                if isinstance(op, ast.Mult):  # `[…] * n` repeats its entries
                    both = self._value(left) | self._value(right)
                    repeated = frozenset(v for v in both if isinstance(v, Series)) or DATA
                    return self.combine(repeated, repeated, is_union=False)
                return self.combine(
                    self._value(left), self._value(right), isinstance(op, ast.BitOr)
                )
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()], comparators=[right]):
                keys = self._value(left)
                if Kind.STATE in self._value(right):
                    self.read(keys)
                return BOOLEAN
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]) | ast.UnaryOp(op=ast.Not()):
                self._children(node)
                return BOOLEAN
            case ast.UnaryOp():
                self._children(node)
                return DATA
            case ast.Dict() | ast.DictComp():
                return self._table(node)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                is_tuple = isinstance(node, ast.Tuple) and not any(map(_is_starred, items))
                return one(Series(self._listed(items), is_tuple))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return one(
                    Series([made for (made,) in self._comprehend(node.generators, node.elt)])
                )
            case ast.Lambda():
                return self._closure(node)
            case ast.Yield(value=inner):
                values = self._value(inner)
                self.scopes[-1].yielded |= values
                return UNKNOWN
            case ast.YieldFrom(value=inner):
                values = union(self.entries(self._value(inner)))
                self.scopes[-1].yielded |= values
                return UNKNOWN
            case ast.JoinedStr() | ast.FormattedValue() | ast.Compare():
                self.look_at(self._children(node))
                return BOOLEAN if isinstance(node, ast.Compare) else TEXT
        self.escape(self._children(node))
        return UNKNOWN

    def _children(self, node: ast.AST) -> Values:
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return union([self._value(child) for child in children])

    def _name(self, name: str) -> Values:
        scope: Scope | None = self.scopes[-1]
        definition = self.scopes[-1].definition
        while scope:
            if name in scope.shared:
                return scope.names.get(name, NOTHING) | UNKNOWN
            if name in scope.names:
                return scope.names[name]
            scope = scope.outer
        code = definition.function.__code__
        if name in code.co_varnames or name in code.co_cellvars:
            return NOTHING  # a local that a later turn of its loop will have
        if name in ("locals", "vars", "eval", "exec"):
            self.use.reads_known = False
        return self.existing(definition.outer_value(name))

    def _slice(self, values: Values) -> Values:
        return values if values <= DATA | TEXT else one(Series(self.entries(values)))

    def _closure(self, tree: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Values:
        for default in (*tree.args.defaults, *tree.args.kw_defaults):
            self.escape(self._value(default))
        scope = self.scopes[-1]
        for inner in ast.walk(tree):
            if isinstance(inner, ast.Nonlocal):
                scope.shared.update(inner.names)
                self.escape(union(scope.names.get(name, NOTHING) for name in inner.names))
        return one(Closure(replace(scope.definition, tree=tree), scope))

    def _listed(self, items: Iterable[ast.expr]) -> list[Values]:
        entries: list[Values] = []
        for item in items:
            if isinstance(item, ast.Starred):
                entries += self.entries(self._value(item.value))
            else:
                entries.append(self._value(item))
        return entries

    def _table(self, node: ast.Dict | ast.DictComp) -> Values:
        table = Table()
        if isinstance(node, ast.DictComp):
            for keys, values in self._comprehend(node.generators, node.key, node.value):
                self.store(table, keys, values)
            return one(table)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.spread(table, self._value(value))
            else:
                self.store(table, self._value(key), self._value(value))
        return one(table)

    def _comprehend(self, loops: list[ast.comprehension], *parts: ast.expr) -> list[list[Values]]:
        if not loops:
            return [[self._value(part) for part in parts]]
        scope, made = self.scopes[-1], []
        own = {n.id for n in ast.walk(loops[0].target) if isinstance(n, ast.Name)}
        hidden = {name: scope.names[name] for name in own & scope.names.keys()}
        for entry in self.entries(self._value(loops[0].iter)):
            self._assign(loops[0].target, entry)
            for test in loops[0].ifs:
                self._value(test)
            made += self._comprehend(loops[1:], *parts)
        scope.names = {name: v for name, v in scope.names.items() if name not in own} | hidden
        return made

    def _call(self, call: ast.Call) -> Values:
        arguments = self._arguments(call)
        match call.func:
            case _ if isinstance(arguments, frozenset):
                self.escape(arguments | self._children(call.func) | self._value(call.func))
                return UNKNOWN
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"), args=[]), attr=name):
                callees = self._inherited(name)
            case ast.Attribute(value=owners, attr=name):
                return union([self.call_method(o, name, arguments) for o in self._value(owners)])
            case _:
                callees = self._value(call.func)
        return union([self.call(callee, arguments) for callee in callees])

    def _arguments(self, call: ast.Call) -> Arguments | Values:
        """The arguments, or just their values if `*` or `**` hides which is which."""
        positional: list[Values] = []
        named: dict[str, Values] = {}
        hidden: list[Values] = []
        for argument in call.args:
            values = self._value(argument.value if isinstance(argument, ast.Starred) else argument)
            match list(values):
                case _ if not _is_starred(argument):
                    positional.append(values)
                case [Series(entries=entries, is_tuple=True)]:
                    positional += entries
                case _:
                    hidden.append(values)
        for keyword in call.keywords:
            values = self._value(keyword.value)
            match list(values):
                case _ if keyword.arg:
                    named[keyword.arg] = values
                case [Table(items=items, others=others)] if not others:
                    named |= items
                case _:
                    hidden.append(values)
        arguments = Arguments(tuple(positional), named)
        return union([arguments.values(), *hidden]) if hidden else arguments

    def _inherited(self, name: str) -> Values:
        """`super().name`"""
        scope = self.scopes[-1]
        kind = scope.definition.outer_value("__class__")
        first = [parameter.arg for parameter in scope.definition.tree.args.args[:1]]
        match [value for parameter in first for value in scope.names[parameter]]:
            case [Live(object=instance) as owner] if kind in type(instance).__mro__:
                bases = type(instance).__mro__
                for base in bases[bases.index(kind) + 1 :]:
                    if name in vars(base):
                        return one(Method(vars(base)[name], owner))
        return UNKNOWN


def _is_starred(node: ast.expr) -> bool:
    return isinstance(node, ast.Starred)


def _merged(options: list[dict[str, Values]]) -> dict[str, Values]:
    merged = dict(options[0])
    for names in options[1:]:
        for name, values in names.items():
            if merged.get(name) is not values:
                merged[name] = merged.get(name, NOTHING) | values
    return merged

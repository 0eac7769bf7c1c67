"""What a call gives: it is followed into its source, known by name, or else unknown."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import FunctionType
from typing import Any

from statelab.contract import libraries
from statelab.contract.definitions import Definition, definition_of, full_name, module_of
from statelab.contract.operations import Operations, with_contents
from statelab.contract.use import Use
from statelab.contract.values import (
    DATA,
    INNER,
    NONE,
    NOTHING,
    STATE,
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
    Value,
    Values,
    names_in,
    one,
    union,
)
from statelab.recording.model import END
from statelab.recording.syntax import is_library

MAX_DEPTH = 10
MAX_CALLS = 400  # followed from one function; the rest are unknown

_OBSERVERS = {"print", "len", "sum", "any", "all", "int", "float", "bool", "round", "abs", "range"}
_COLLECTIONS = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"}


class Calls(Operations, ABC):
    def __init__(self, use_of: Callable[[Any], Use | None]) -> None:
        """`use_of` describes a graph or a `ToolNode` that the code invokes."""
        super().__init__()
        self._use_of = use_of
        self._followed = 0

    @abstractmethod
    def follow(self, definition: Definition, arguments: Arguments, outer: Scope | None) -> Values:
        """Read a function's body, and give what it returns."""

    def call(self, callee: Value, arguments: Arguments) -> Values:
        match callee:
            case Closure(definition=definition, scope=scope) if self._may_follow(definition):
                return self.follow(definition, arguments, scope)
            case Closure(scope=scope):
                self.escape(frozenset(v for v in scope.visible() if not isinstance(v, Closure)))
            case Method(function=function, owner=owner):
                bound = Arguments((one(owner), *arguments.positional), arguments.named)
                return self.call(Live(function), bound)
            case Live(object=held):
                return self._call_live(held, arguments)
            case Kind.HANDLER:
                return self._call_handler(arguments.values())
            case Kind.CHANNEL_READER:
                return self.read(arguments.at(0))
            case Kind.CHANNEL_WRITER:
                for pair in self.entries(arguments.at(0)):
                    names, is_plain = names_in(union(self.entries(pair)[:1]))
                    self.use.writes |= names
                    self.use.writes_known &= is_plain
                return NONE
        return self._call_unseen(arguments)

    def call_method(self, owner: Value, name: str, arguments: Arguments) -> Values:
        first = arguments.at(0)
        match owner, name:
            case Kind.STATE | Table() | Live(object=dict()), "get" | "pop" | "setdefault":
                default = arguments.at(1, "default") or NONE
                if name == "setdefault":
                    self.store(owner, first, default)
                found = self.item(owner, first)
                if name == "pop":
                    self.remove(owner, first)
                return found | default
            case Table() as table, _:
                return self._table_method(table, name, arguments)
            case Series() as series, "append" | "add" | "insert":
                series.entries.append(union(arguments.positional[-1:]))
                return NONE
            case Series() as series, "extend" | "update":
                series.entries += self.entries(first)
                return NONE
            case Record() as record, "override":
                return self._replaced(record, arguments)
            case Record(), _:  # such as `runtime.stream_writer(…)`
                return self._call_unseen(arguments)
            case Kind.STATE | Kind.DATA | Kind.TEXT | Kind.INNER | Live(object=str()), _:
                self.escape(arguments.values() | one(owner))
                return INNER if owner is Kind.INNER else DATA
            case Live(object=held), "invoke" | "ainvoke" if inner := self._use_of(held):
                return self._invoked(inner, arguments)
        return union(self.call(method, arguments) for method in self.attribute(owner, name))

    def _table_method(self, table: Table, name: str, arguments: Arguments) -> Values:
        match name:
            case "update":
                self._fill(table, arguments)
                return NONE
            case "copy":
                return self._fill(Table(), Arguments((one(table),)))
            case "keys":
                return one(Series(self.entries(one(table))))
            case "values":
                return one(Series([table.values()] * 2))
            case "items":
                pairs = [[key, self.item(table, key)] for key in self.entries(one(table))]
                return one(Series([one(Series(pair, is_tuple=True)) for pair in pairs]))
        self.escape(one(table))
        return self._call_unseen(arguments)

    def _fill(self, table: Table, arguments: Arguments) -> Values:
        self.spread(table, union(arguments.positional))
        for key, values in arguments.named.items():
            self.store(table, self.existing(key), values)
        return one(table)

    def _call_live(self, callee: Any, arguments: Arguments) -> Values:
        if not callable(callee):  # the code can't get here with this value
            return NOTHING
        if isinstance(callee, functools.partial):
            given = tuple(self.existing(value) for value in callee.args)
            named = {name: self.existing(value) for name, value in callee.keywords.items()}
            joined = Arguments(given + arguments.positional, named | arguments.named)
            return self._call_live(callee.func, joined)
        if inspect.ismethod(callee):
            return self.call(Method(callee.__func__, Live(callee.__self__)), arguments)
        if (known := self._call_by_name(full_name(callee), arguments)) is not None:
            return known
        if isinstance(callee, type):
            return self._build(callee, arguments)
        if not isinstance(callee, FunctionType):
            return self.call_method(Live(callee), "__call__", arguments)
        definition = definition_of(callee) if self._is_worth_following(callee, arguments) else None
        if definition and self._may_follow(definition):
            return self.follow(definition, arguments, None)
        return self._call_unseen(arguments, module_of(callee))

    def _call_by_name(self, name: str, arguments: Arguments) -> Values | None:
        first, second = arguments.at(0), arguments.at(1)
        if name in libraries.RECORDS:
            fields = dict(zip(libraries.RECORDS[name], arguments.positional, strict=False))
            return one(Record(name, fields | arguments.named))
        match name.removeprefix("builtins."):
            case libraries.TOOLS_CONDITION:
                if Kind.STATE in arguments.at(0, "state"):
                    self.read(arguments.at(1, "messages_key") or one(Live(libraries.MESSAGES)))
                return frozenset([Live("tools"), Live(END)])
            case "typing.cast":
                return second
            case "dataclasses.replace":
                return union(self._replaced(value, arguments) for value in first)
            case "dict":
                return self._fill(Table(), arguments)
            case "isinstance" | "callable" | "type" | "id":
                return DATA
            case "getattr" | "hasattr" if names_in(second)[1]:
                found = [self.attribute(o, n) for o in first for n in names_in(second)[0]]
                return DATA if name.endswith("hasattr") else union([*found, arguments.at(2)])
            case "next":
                return union([*self.entries(first), second])
            case "str" | "repr":
                self.look_at(first)
                return TEXT
            case short if short in _OBSERVERS:
                self.look_at(arguments.values())
                return DATA
            case short if short in _COLLECTIONS:
                self.escape(union(arguments.named.values()))
                return one(Series(self.entries(first) if first else []))
        return None

    def _build(self, kind: type, arguments: Arguments) -> Values:
        if issubclass(kind, dict) and hasattr(kind, "__total__"):  # a TypedDict
            return self._fill(Table(), arguments)
        self._call_unseen(arguments, module_of(kind))
        if any(full_name(base) in libraries.RECORDS for base in kind.__mro__):
            return UNKNOWN
        return DATA if libraries.is_message(kind) else one(Record(full_name(kind), {}))

    def _replaced(self, original: Value, arguments: Arguments) -> Values:
        if isinstance(original, Record):
            return one(Record(original.type, original.fields | arguments.named))
        if original is Kind.INNER:
            return one(Record(libraries.COMMAND, dict(arguments.named)))
        self.escape(one(original) | union(arguments.named.values()))
        return NOTHING if original == Live(None) else UNKNOWN

    def _call_handler(self, requests: Values) -> Values:
        """A hook calls its handler, perhaps with a tool that the node doesn't have."""
        for request in requests:
            if isinstance(request, Record):
                if request.fields.get("tool", INNER) - INNER - NONE:
                    self.use.add(Use.unknown())
                if request.fields.get("response_format", INNER) - INNER - NONE:
                    self.use.writes.add(libraries.STRUCTURED_RESPONSE)
        return INNER

    def _invoked(self, inner: Use, arguments: Arguments) -> Values:
        given = arguments.at(0, "input")
        if given == STATE:
            self.use.reads |= inner.reads
            self.use.reads_known &= inner.reads_known
        else:
            self.look_at(given)
        output = inner.writes | inner.handed_back
        if inner.calls_tools:  # it may return `Command`s, which this node may or may not pass on
            is_plain = inner.writes_known and len(output) == 1 and not inner.targets
            return one(Table(dict.fromkeys(output, DATA))) | (NOTHING if is_plain else UNKNOWN)
        # What a graph tells its parent is raised past the node that invoked it.
        self.use.add(inner.parent or Use())
        if arguments.named.keys() - {"input", "config", "context"}:
            return DATA
        return one(Table(dict.fromkeys(output, DATA), handed_back=output))

    def _is_worth_following(self, function: FunctionType, arguments: Arguments) -> bool:
        """Another library's function is read only if it is an agent's, and gets the state."""
        package = module_of(function).partition(".")[0]
        if not self.scopes or not is_library(function.__code__.co_filename):
            return True
        if package in (self.scopes[-1].definition.package, libraries.CHANNEL_PACKAGE):
            return True
        given = with_contents(arguments.values())
        return libraries.builds_agents(package) and bool(given & {Kind.STATE, Kind.HANDLER})

    def _may_follow(self, definition: Definition) -> bool:
        self._followed += 1
        is_recursive = any(scope.definition.tree is definition.tree for scope in self.scopes)
        return not is_recursive and len(self.scopes) < MAX_DEPTH and self._followed <= MAX_CALLS

    def _call_unseen(self, arguments: Arguments, module: str = "") -> Values:
        self.escape(arguments.values())
        caller = self.scopes[-1].definition.package if self.scopes else ""
        if (module.partition(".")[0] or caller) == libraries.CHANNEL_PACKAGE:
            self.use.reads_known = self.use.writes_known = False
        return UNKNOWN

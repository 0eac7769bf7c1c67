"""What indexing, attributes and loops make of values, and which keys of the state that reads."""

import inspect
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from statelab.contract import libraries
from statelab.contract.definitions import MISSING, reassigned_attributes
from statelab.contract.use import Use
from statelab.contract.values import (
    DATA,
    INNER,
    NONE,
    NOTHING,
    TEXT,
    UNKNOWN,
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

MAX_ENTRIES = 32  # a loop over more than this is read as a loop over any of them


class Operations:
    def __init__(self) -> None:
        self.use = Use()
        self.scopes: list[Scope] = []
        self.inner_update = Table()  # what a hook adds to the `Command` that its handler returned
        self.escaped: list[Closure] = []  # functions that unseen code may call

    @property
    def in_library(self) -> bool:
        return bool(self.scopes) and self.scopes[-1].definition.in_library

    def look_at(self, values: Values) -> None:
        """Note that these values are read whole, as by `print`."""
        if Kind.STATE in with_contents(values):
            self.use.reads_known = False

    def escape(self, values: Values) -> None:
        """Note that these values go to unseen code, which may read or change them."""
        self.look_at(values)
        for value in with_contents(values):
            if isinstance(value, Table):
                value.others |= UNKNOWN
            elif isinstance(value, Series) and not value.is_tuple:
                if UNKNOWN not in value.entries:
                    value.entries.append(UNKNOWN)
            elif isinstance(value, Closure):
                self.escaped.append(value)
            elif value in (Kind.CHANNEL_READER, Kind.CHANNEL_WRITER):
                self.use.reads_known = self.use.writes_known = False

    def read(self, keys: Values) -> Values:
        names, is_plain = names_in(keys)
        self.use.reads |= names
        self.use.reads_known &= is_plain
        return DATA

    def item(self, owner: Value, keys: Values) -> Values:
        names, is_plain = names_in(keys)
        if libraries.CHANNEL_READER in names:
            return one(Kind.CHANNEL_READER)
        if libraries.CHANNEL_WRITER in names:
            return one(Kind.CHANNEL_WRITER)
        match owner:
            case Kind.STATE:
                return self.read(keys)
            case Table(items=items, others=others) if is_plain:
                return union([*(items.get(name, NOTHING) for name in names), others])
            case Table():
                return owner.values()
            case Live(object=dict() as held):
                found = [v for k, v in dict.items(held) if not is_plain or k in names]
                return union(one(Live(value)) for value in found) | self._additions(held)
        return union(self.entries(one(owner)))

    def store(self, owner: Value, keys: Values, values: Values) -> None:
        names, is_plain = names_in(keys)
        if isinstance(owner, Table):
            for name in names:
                owner.add(name, values)
            if not is_plain:
                owner.others |= values or UNKNOWN
        elif isinstance(owner, Series):
            owner.entries.append(values)
        else:
            self.escape(values)

    def remove(self, owner: Value, keys: Values) -> None:
        """Some branch takes a key out, so it is no longer known to be there or gone."""
        if isinstance(owner, Table):
            names, is_plain = names_in(keys)
            for name in names & owner.items.keys() if is_plain else list(owner.items):
                owner.others |= owner.items.pop(name)
                owner.handed_back.discard(name)

    def spread(self, table: Table, values: Values) -> None:
        """As `table.update(values)` does."""
        for value in values - INNER - NONE:
            if isinstance(value, Table):
                for key, inner in list(value.items.items()):
                    table.add(key, inner)
                table.others |= value.others
                table.handed_back |= value.handed_back
            else:
                self.look_at(one(value))
                table.others |= DATA if value in (Kind.STATE, Kind.DATA) else UNKNOWN

    def entries(self, values: Values) -> list[Values]:
        """What each turn of a loop over it gets. Two turns stand for any number."""
        each = [self._entries(value) for value in values - NONE]
        if len(each) == 1 and len(each[0]) <= MAX_ENTRIES:
            return each[0]
        if all(len(turns) <= 1 for turns in each):
            return [union(turns[0] for turns in each if turns)]
        return [union(entry for turns in each for entry in turns)] * 2

    def _entries(self, value: Value) -> list[Values]:
        match value:
            case Series(entries=entries):
                return list(entries)
            case Table():  # such a loop is mostly there to leave some keys out
                return [TEXT, TEXT]
            case Live(object=tuple() | frozenset() as held):
                return [one(Live(entry)) for entry in held]
            case Live(object=list() | set() | dict() as held):
                entries = [one(Live(entry)) for entry in held]
                if added := self._additions(held):
                    entries += [added, added]
                return entries
            case Kind.INNER:
                return [INNER, INNER]
            case Kind.DATA | Kind.TEXT | Live(object=str()):
                return [DATA, DATA]
        self.look_at(one(value))
        return [UNKNOWN, UNKNOWN]

    def _additions(self, held: Any) -> Values:
        """What a container may gain before the node runs. A library's filled one is constant."""
        return NOTHING if self.in_library and len(held) else UNKNOWN

    def attribute(self, owner: Value, name: str) -> Values:
        match owner:
            case Kind.STATE:
                self.use.attributes.add(name)
                return DATA
            case Kind.INNER:
                return one(self.inner_update) if name == "update" else INNER
            case Kind.DATA | Kind.TEXT:
                return DATA
            case Record(fields=fields):
                return fields.get(name, NONE if owner.type == libraries.COMMAND else UNKNOWN)
            case Live(object=None):
                return NOTHING
            case Live(object=held):
                return self._live_attribute(held, name)
        self.escape(one(owner))  # as `add = updates.append` lets it
        return UNKNOWN

    def _live_attribute(self, owner: Any, name: str) -> Values:
        if isinstance(owner, type) and issubclass(owner, Enum) and name in owner.__members__:
            return one(Live(owner.__members__[name]))
        if isinstance(owner, Enum) and name == "value":
            name = "_value_"
        found = inspect.getattr_static(owner, name, MISSING)
        is_instance = not isinstance(owner, type | ModuleType)
        is_on_class = is_instance and found is inspect.getattr_static(type(owner), name, MISSING)
        if isinstance(found, staticmethod):
            return one(Live(found.__func__))
        if isinstance(found, classmethod):
            return one(Method(found.__func__, Live(type(owner) if is_instance else owner)))
        if isinstance(found, FunctionType):
            return one(Method(found, Live(owner)) if is_on_class else Live(found))
        if isinstance(found, MemberDescriptorType) and is_on_class:
            found = getattr(owner, name, MISSING)
        elif is_on_class and hasattr(type(found), "__get__"):
            return DATA if isinstance(owner, str | int | float) else UNKNOWN
        kind: type = type(owner)
        may_change = is_instance and name in reassigned_attributes(kind)
        return self.existing(found) | (UNKNOWN if may_change else NOTHING)

    def existing(self, found: Any) -> Values:
        """The value of a global or an attribute. The user's `None` is likely to be set later."""
        if found is MISSING or (found is None and not self.in_library):
            return UNKNOWN
        if isinstance(found, str) and not self.in_library:
            self.use.mentioned.add(found)
        return one(Live(found))

    def combine(self, left: Values, right: Values, is_union: bool) -> Values:
        """The result of an operator: `|` if `is_union`, or else one like `+`."""
        both = left | right
        if is_union and any(isinstance(value, Table) for value in both):
            table = Table()
            self.spread(table, both)
            return one(table)
        if any(isinstance(value, Series) for value in both):
            return one(Series([*self.entries(left), *self.entries(right)]))
        self.look_at(both)
        is_text = any(side == TEXT or names_in(side)[1] for side in (left, right))
        return TEXT if is_text else DATA


def with_contents(values: Values) -> set[Value]:
    """The values, and all that they hold."""
    found, pending = set(values), list(values)
    while pending:
        match pending.pop():
            case Table() as table:
                inner = table.values()
            case Series(entries=entries):
                inner = union(entries)
            case Record(fields=fields):
                inner = union(fields.values())
            case _:
                continue
        pending += inner - found
        found |= inner
    return found

"""Notices a function's side effects on the variables that it can reach outside the state."""

import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from statelab.recording.model import Snapshot
from statelab.recording.snapshots import freeze
from statelab.recording.syntax import is_library

MAX_DEPTH = 4
MAX_ITEMS = 2_000  # of one variable, so that a large table isn't copied

_DATA = (list, dict, set, int, float, str)


class OutsideWatch:
    """The globals and enclosed variables that a function names, with those of the user's own
    functions and objects among them. A file, a database or a request is out of its sight."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._before = self._values()

    def changed(self) -> list[str]:
        now = self._values()
        return [name for name, value in self._before.items() if now.get(name, value) != value]

    def _values(self) -> dict[str, Snapshot]:
        try:
            return dict(_reachable_values("", self._function, 0, set()))
        except Exception:  # another thread is changing one of them
            return {}


def _reachable_values(
    name: str, value: Any, depth: int, seen: set[int]
) -> Iterator[tuple[str, Snapshot]]:
    if isinstance(value, _DATA):
        if not isinstance(value, list | dict | set) or len(value) <= MAX_ITEMS:
            yield name, freeze(value)
    elif depth <= MAX_DEPTH and id(value) not in seen:
        seen.add(id(value))
        for inner_name, inner in _parts(name, value):
            yield from _reachable_values(inner_name, inner, depth + 1, seen)


def _parts(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, functools.partial):
        yield name, value.func
        yield from value.keywords.items()
    elif inspect.ismethod(value):
        yield from (("self", value.__self__), (name, value.__func__))
    elif isinstance(value, FunctionType):
        if not is_library(value.__code__.co_filename):
            yield from _variables(value)
    elif _is_users_own(type(value)) and not hasattr(type(value), "with_config"):
        for attribute, inner in getattr(value, "__dict__", {}).items():
            yield f"{name or 'self'}.{attribute}", inner


def _is_users_own(kind: type) -> bool:
    methods = [item for item in vars(kind).values() if isinstance(item, FunctionType)]
    return any(not is_library(method.__code__.co_filename) for method in methods)


def _variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    for name in dict.fromkeys(_names(function.__code__)):
        if name in function.__globals__:
            yield name, function.__globals__[name]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)

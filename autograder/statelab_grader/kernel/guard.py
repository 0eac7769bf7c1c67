"""Notices and undoes changes to what checks are made of.

It shares a process with the student's code, so it stops patching, not a determined forger.
"""

import builtins
import contextlib
import json
import marshal
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter, getitem, is_
from types import FunctionType, ModuleType
from typing import Any

from langgraph.graph.state import CompiledStateGraph, StateGraph
from langgraph.pregel import Pregel

import statelab
from statelab_grader import sandbox
from statelab_grader.paths import PACKAGE
from statelab_grader.sandbox import wire
from statelab_grader.statelab_api import embed

_PACKAGES = (statelab.__name__, PACKAGE.name)
# No check passes through these, and each module watched costs time after every cell.
_UNWATCHED = (embed.__module__.rpartition(".")[0], statelab.audit.__module__, sandbox.__name__)
_MODULES = (contextlib.__name__, json.__name__, marshal.__name__, wire.__name__)
_HARMLESS = frozenset({"input", "print", "open", "display", "get_ipython"})
_TRACEBACK_HOOKS = frozenset({"showtraceback", "_showtraceback", "showsyntaxerror"})
BUILTINS = frozenset(name for name in vars(builtins) if not name.startswith("_"))
_code_of = attrgetter("__code__")


@dataclass(frozen=True)
class _Snapshot:
    """A module, class or object, as it was."""

    label: str
    owner: object
    live: Mapping[str, Any]
    names: tuple[str, ...]
    values: tuple[Any, ...]
    known: frozenset[str]  # all that it had

    def restore(self) -> Iterator[str]:
        assign: Any = type.__setattr__ if isinstance(self.owner, type) else object.__setattr__
        for name, value in zip(self.names, self.values, strict=True):
            if self.live.get(name) is not value:
                assign(self.owner, name, value)
                yield f"{self.label}.{name}"
        for name in sorted(self.live.keys() - self.known):
            if self._hides_something(name):
                is_harmless = _is_traceback_style(name, self.live[name])
                delattr(self.owner, name)
                if not is_harmless:
                    yield f"{self.label}.{name}"

    def _hides_something(self, new_name: str) -> bool:
        if isinstance(self.owner, ModuleType):
            return new_name in BUILTINS
        if isinstance(self.owner, type):
            return _is_code(self.live[new_name])
        return isinstance(getattr(type(self.owner), new_name, None), FunctionType)


class Guard:
    def __init__(self, shell: object) -> None:
        modules = [
            module
            for name, module in sys.modules.items()
            if name in _MODULES or (name.startswith(_PACKAGES) and not name.startswith(_UNWATCHED))
        ]
        classes = {
            value
            for module in modules
            for value in vars(module).values()
            if isinstance(value, type) and value.__module__.partition(".")[0] in _PACKAGES
        }
        classes |= {Pregel, CompiledStateGraph, StateGraph, *type(shell).__mro__[:3]}
        self._snapshots = [*map(_take_snapshot, modules), *map(_take_snapshot, classes)]
        self._snapshots.append(
            _Snapshot("IPython", shell, vars(shell), (), (), frozenset(vars(shell)))
        )
        values = {id(value): value for each in self._snapshots for value in each.values}
        self._functions = [value for value in values.values() if type(value) is FunctionType]
        self._codes = list(map(_code_of, self._functions))
        self._builtins = {n: v for n, v in vars(builtins).items() if n in BUILTINS - _HARMLESS}
        # Flat lists, since the usual answer, that nothing has changed, is wanted after each cell.
        self._sizes = [len(snapshot.live) for snapshot in self._snapshots]
        self._owners = [each.live for each in self._snapshots for _ in each.names]
        self._names = [name for each in self._snapshots for name in each.names]
        self._values = [value for each in self._snapshots for value in each.values]

    def restore(self) -> list[str]:
        """Put everything back, and name what had been changed."""
        changed = []
        live = builtins.__dict__
        for name, real in self._builtins.items():  # first, since the rest of this needs them
            if live.get(name) is not real:
                live[name] = real
                changed.append(f"builtins.{name}")
        is_intact = self._values_are_intact()
        for snapshot, size in zip(self._snapshots, self._sizes, strict=True):
            if not is_intact or len(snapshot.live) != size:
                changed += snapshot.restore()
        if not all(map(is_, map(_code_of, self._functions), self._codes)):
            for function, code in zip(self._functions, self._codes, strict=True):
                if function.__code__ is not code:
                    function.__code__ = code
                    changed.append(f"{function.__module__}.{function.__qualname__}")
        return changed

    def _values_are_intact(self) -> bool:
        try:
            return all(map(is_, map(getitem, self._owners, self._names), self._values))
        except KeyError:
            return False


def _take_snapshot(owner: ModuleType | type) -> _Snapshot:
    live = vars(owner)
    kept = {name: value for name, value in live.items() if _is_code(value)}
    return _Snapshot(
        owner.__name__, owner, live, tuple(kept), tuple(kept.values()), frozenset(live)
    )


def _is_traceback_style(name: str, value: object) -> bool:
    """Whether a package, such as rich, has put in its own way to draw errors."""
    is_function = type(value) is FunctionType
    return name in _TRACEBACK_HOOKS and is_function and value.__module__ != "__main__"


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType | property | classmethod)

"""Follows a running graph's state, and notices what changes in place."""

import threading
from collections.abc import Collection, Mapping
from operator import is_
from typing import Any

from pydantic import BaseModel

from statelab.recording import internals
from statelab.recording.differences import difference, starts_with
from statelab.recording.holding import Held
from statelab.recording.model import Change, State, Write
from statelab.recording.snapshots import freeze


class StateWatch:
    """The state's live values, beside the snapshots that the recording has of them."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._held = {key: Held(value) for key, value in values.items()}
        self._lock = threading.Lock()  # nodes that run side by side each ask when they finish
        self.recorded: State = {key: held.snapshot for key, held in self._held.items()}
        self._defaults: State = {}
        self.unstable: dict[str, None] = {}

    def note_defaults(self, given: Mapping[str, Any]) -> None:
        """An object is built for each node, with a new default for each key that has no value."""
        for key, value in given.items():
            if key not in self.recorded:
                snapshot = freeze(value)
                if self._defaults.setdefault(key, snapshot) != snapshot:
                    self.unstable[key] = None

    def conversions(self, given: Any) -> tuple[Write, ...]:
        """The plain values of a Pydantic input that a validator or an alias has made differ."""
        if not isinstance(given, BaseModel):
            return ()
        return tuple(
            Write(key, freeze(value))
            for key, value in vars(given).items()
            if type(value) in (str, int, float, bool)
            and (
                type(value) is type(self.recorded[key]) and value != self.recorded[key]
                if key in self.recorded
                else key in given.model_fields_set
            )
        )

    def holds(self, key: str, value: Any) -> bool:
        return key in self._held and self._held[key].value is value

    def mutated(self, keys: Collection[str] | None = None) -> list[str]:
        """The keys that changed in place since this was last asked."""
        with self._lock:
            changed = []
            for key, held in self._held.items():
                if (keys is None or key in keys) and held.was_mutated():
                    changed.append(key)
                    self._held[key] = Held(held.value)
            return changed

    def write(self, key: str, value: Any) -> Write:
        overwrite, value = internals.unwrap_overwrite(value)
        held, old = self._held.get(key), self.recorded.get(key)
        if held and old and isinstance(value, list) and isinstance(old, list):
            snapshot = held.snapshot_of(value)
            if isinstance(snapshot, list) and starts_with(snapshot, old):
                return Write(key, snapshot[len(old) :], True, held.value is value, overwrite)
        else:
            snapshot = freeze(value)
        # Equal small numbers and strings are often one object by chance.
        is_old = self.holds(key, value) and isinstance(value, list | dict | set)
        return Write(key, snapshot, False, is_old, overwrite)

    def advance(self, values: Mapping[str, Any], written: Collection[str]) -> tuple[Change, ...]:
        """Move on to the state after a step, and say how it differs."""
        changes = [Change(key, "unset") for key in self.recorded if key not in values]
        all_held, recorded = {}, {}
        with self._lock:
            for key, value in values.items():
                all_held[key], change = self._advance_key(key, value, key in written)
                recorded[key] = all_held[key].snapshot
                if change:
                    changes.append(change)
            self._held, self.recorded = all_held, recorded
        return tuple(changes)

    def _advance_key(self, key: str, value: Any, is_written: bool) -> tuple[Held, Change | None]:
        held = self._held.get(key)
        if held is None:
            held = Held(value)
            return held, Change(key, "set", held.snapshot)
        old = self.recorded[key]
        if is_written or held.value is not value:
            if not held.is_start_of(value):
                held = Held(value)
            elif held.snapshot is old:  # nothing changed in place, so the new items are all
                added = held.grow_to(value)
                return held, Change(key, "append", added) if added else None
            else:
                held.grow_to(value)
        return held, None if held.snapshot is old else difference(key, old, held.snapshot)


class InputWatch:
    """The state as one function was handed it: a dict or an object of its own, some of whose
    values are copies. Changes to those never reach the graph, so `StateWatch` can't see them."""

    def __init__(self, state: Any, shared: StateWatch) -> None:
        self._state = state
        self._values = _values_of(state)
        self._copies = {}
        for key, value in self._values.items():
            if type(value) in (list, dict, set) and not shared.holds(key, value):
                self._copies[key] = value.copy()

    def is_state(self, value: Any) -> bool:
        return value is self._state

    def fields(self) -> dict[str, Any]:
        """Those of an object. A dict has none."""
        return {} if isinstance(self._state, dict) else self._values

    def has(self, key: str) -> bool:
        return key in _values_of(self._state)

    def is_untouched(self) -> bool:
        """A quick look for the usual case. If it says no, `assigned` and `mutated` know more."""
        now, old = _values_of(self._state), self._values
        is_same = list(now) == list(old) and all(map(is_, now.values(), old.values()))
        return is_same and not (self._copies and self.mutated())

    def assigned(self) -> list[str]:
        now = _values_of(self._state)
        return [
            key
            for key in {**self._values, **now}
            if key not in now or key not in self._values or now[key] is not self._values[key]
        ]

    def mutated(self) -> list[str]:
        return [key for key, old in self._copies.items() if _differs(self._values[key], old)]


def _values_of(state: Any) -> dict[str, Any]:
    if isinstance(state, dict):
        return dict(state)
    if fields := getattr(state, "__dataclass_fields__", None):
        return {name: getattr(state, name, None) for name in fields}
    return dict(getattr(state, "__dict__", {}))


def _differs(value: Any, old: Any) -> bool:
    try:
        return bool(value != old)
    except Exception:  # an item was replaced by one that can't be compared
        return True

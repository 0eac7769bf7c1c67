"""Keeps a live value beside its snapshot, to notice changes at little cost.

A long run grows its lists by a few items a step. Taking the whole snapshot again at each step
would cost far more than the run itself, so a list that only grew reuses what was taken before.
"""

from operator import is_
from typing import Any

from statelab.recording.model import Snapshot
from statelab.recording.snapshots import MAX_ITEMS, Freezer, freeze, same


class Held:
    """A value and its snapshot. The snapshot is only ever replaced, since recordings share it."""

    def __init__(self, value: Any) -> None:
        self._freezer = Freezer()  # it has every mutable part of the value, a list's own first
        self.value = value
        self.snapshot: Snapshot = self._freezer.freeze(value)

    def was_mutated(self) -> bool:
        freezer = self._freezer
        if not freezer.complete:
            return not same(freeze(self.value), self.snapshot)
        try:
            # Both loops run in C. Items that are still the same object never reach their __eq__.
            return any(freezer.empty_parts) or freezer.parts != freezer.copies
        except Exception:
            return True

    def is_start_of(self, value: Any) -> bool:
        """Whether `value` is a list that starts with the very items of this one."""
        return (
            isinstance(self.snapshot, list)
            and isinstance(value, list)
            and len(self.snapshot) <= len(value) <= MAX_ITEMS
            and all(map(is_, self._freezer.copies[0], value))
        )

    def snapshot_of(self, value: Any) -> Snapshot:
        """That of another value, which may start with this one."""
        if not self.is_start_of(value):
            return freeze(value)
        return self.snapshot + list(map(freeze, value[len(self.snapshot) :]))

    def grow_to(self, value: list[Any]) -> list[Snapshot]:
        """Hold a list that this one is the start of, and return the snapshots of its new items."""
        freezer, items = self._freezer, value[len(self.snapshot) :]
        added = list(map(freezer.freeze, items))
        freezer.parts[0] = value
        freezer.copies[0] += items
        self.value, self.snapshot = value, self.snapshot + added
        return added

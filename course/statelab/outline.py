"""A lesson's checks, and the exercises that they make up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import groupby
from typing import Any


@dataclass(frozen=True)
class CheckEntry:
    """One check cell of a lesson."""

    id: str
    title: str
    kind: str = "build"
    points: float = 0
    starter: str = ""  # the fingerprint of its exercise's starter, then those of earlier editions
    names: tuple[str, ...] = ()  # those that only its exercise's answer cell binds

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any]) -> "CheckEntry":
        """Fields that only a newer statelab knows are passed over."""
        known = {f.name: entry[f.name] for f in fields(cls) if f.name in entry}
        return cls(**{**known, "names": tuple(entry.get("names", ()))})


def by_exercise(checks: Iterable[CheckEntry]) -> dict[str, list[CheckEntry]]:
    """Group by exercise: adjacent checks that share an answer and the start of their ids."""
    exercises: dict[str, list[CheckEntry]] = {}
    for _, neighbours in groupby(checks, lambda c: (c.starter or c.id, c.names, _stem(c.id))):
        first, *others = neighbours
        is_own_id = all(other.id.startswith(f"{first.id}-") for other in others)
        name = first.id if is_own_id else first.id.rpartition("-")[0]
        exercises.setdefault(name, []).extend([first, *others])
    return exercises


def _stem(check_id: str) -> str:
    return check_id.partition("-")[0]

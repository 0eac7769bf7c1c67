"""A finding, and how a rule declares the code that it gives and the lessons that teach that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar


@dataclass(frozen=True)
class Finding:
    """A mistake seen in a run, in the graph's own names. Backticks in its text mark code."""

    code: str
    key: str | None
    nodes: tuple[str, ...]
    step: int  # of the outermost graph
    what: str
    why: str
    advice: str
    # The way down to a subgraph's step: for each level, the index of the task in its step, of
    # the child in that task, and the step's number in that child.
    _inside: tuple[tuple[int, int, int], ...] = field(default=(), repr=False)
    _certain: bool = field(default=True, repr=False)  # False: it could as well be intended

    @property
    def message(self) -> str:
        return f"{self.what} {self.why} {self.advice}"


Rule = TypeVar("Rule", bound=Callable[..., Iterator[Finding]])

TAUGHT_IN: dict[str, tuple[str, ...]] = {}  # the lessons, by code
_DECLARED: dict[Any, None] = {}


def finds(code: str, *lessons: str) -> Callable[[Rule], Rule]:
    def declare(rule: Rule) -> Rule:
        TAUGHT_IN[code] = lessons
        _DECLARED[rule] = None
        return rule

    return declare


def rules_in(*modules: str) -> list[Callable[..., Iterator[Finding]]]:
    """In the order in which they are written, which is that of their findings within a step."""
    return [rule for module in modules for rule in _DECLARED if rule.__module__ == module]

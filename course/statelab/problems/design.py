"""What a shape of graph gives the generator: one variant, drawn at random and put into words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal


@dataclass(frozen=True)
class Call:
    """One use of the graph. Its value is plain data, which a check can spell out."""

    value: Any  # the input, the answer to a pause, or the update
    kind: Literal["invoke", "resume", "update"] = "invoke"
    thread: str = "a"  # only with a checkpointer


@dataclass(frozen=True)
class Requirement:
    """One thing that the prompt asks for. What is named here is compared after the last call."""

    text: str  # one line, which never says how to meet it
    draw: Callable[[Random], Sequence[Call]]  # data that tests it, and differs with each draw
    keys: tuple[str, ...] = ()
    visited: bool = False
    waiting: bool = False


@dataclass(frozen=True)
class Mistake:
    name: str  # the template's `mistake`
    finding: str  # the code that a failed check then gives; empty if it gives none
    hints: tuple[str, ...]


@dataclass(frozen=True)
class Design:
    title: str
    story: str  # Markdown: the situation, and what the caller gives
    rules: str  # Markdown: all that the graph must do
    task: str  # Markdown: what is left to write, when it is built from the description
    hints: tuple[str, ...]  # for building it
    graph: str  # the name that the code binds; with a checkpointer, that of the builder
    names: Mapping[str, str]  # every name and word that the story chose, by its role
    requirements: Sequence[Requirement]
    mistakes: Sequence[Mistake]
    values: Mapping[str, Any] = field(default_factory=dict)  # for the template, beside `names`


@dataclass(frozen=True)
class Shape:
    """Its code is the template `shapes/TOPIC/NAME.py.jinja`."""

    topic: str
    name: str
    taught_by: tuple[str, str]  # the lesson, and the exercise by which it has taught all of this
    design: Callable[[Random], Design]
    has_checkpointer: bool = False


def random_for(seed: str, purpose: str) -> Random:
    """A text is hashed to seed it, so the paper's numbers say nothing about the hidden ones."""
    return Random(f"{purpose}/{seed}")


def draw_design(shape: Shape, seed: str) -> Design:
    return shape.design(random_for(seed, "design"))


def bullets(*lines: str) -> str:
    """A Markdown list, without the lines that are empty."""
    return "\n".join(f"- {line}" for line in lines if line)

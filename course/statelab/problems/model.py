"""A generated problem as plain data.

An exam stores it. New fields need defaults; any other change needs a new format of exams.
"""

import ast
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from statelab.problems.source import call_source, literal

Kind = Literal["predict", "repair", "build"]


@dataclass(frozen=True)
class Case:
    requirement: str
    script: str  # lines that use the graph, and bind `run`
    state: str  # the values of the keys that are compared, as Python
    visited: tuple[str, ...] | None = None
    waiting: tuple[str, ...] | None = None

    @property
    def expected(self) -> dict[str, Any]:
        """As `expect` takes it."""
        given = {"state": ast.literal_eval(self.state) or None}
        given |= {"visited": self.visited, "waiting": self.waiting}
        return {
            name: list(v) if isinstance(v, tuple) else v
            for name, v in given.items()
            if v is not None
        }


@dataclass(frozen=True)
class Problem:
    topic: str
    shape: str
    kind: Kind
    title: str
    prompt: str
    starter: str
    answer: str
    graph: str  # the name that the check takes from the answer
    imports: str  # that the cases' scripts need
    cases: tuple[Case, ...]  # the ones that the learner's check runs; a prediction has one
    hidden: tuple[Case, ...] = ()  # the same requirements, on other data
    hints: tuple[str, ...] = ()
    finding: str = ""  # of the planted mistake
    given: str = ""  # the graph whose state is to be predicted


GUESS = "guess"


def check_source(problem: Problem, check_id: str, cases: Sequence[Case] | None = None) -> str:
    """The cell that checks an answer, as a lesson would have it."""
    blocks = [problem.imports] if problem.imports else []
    for case in problem.cases if cases is None else cases:
        if problem.kind == "predict":
            blocks.append(f"{case.script}\npredicted(run, {GUESS})")
            continue
        expected = case.expected
        arguments = ["run", *([literal(expected.pop("state"))] if "state" in expected else [])]
        arguments += [f"{name}={literal(value)}" for name, value in expected.items()]
        name = json.dumps(case.requirement, ensure_ascii=False)
        blocks.append(f"case({name})\n{case.script}\n{call_source('expect', arguments)}")
    return as_check(check_id, "\n\n".join(blocks))


def as_check(check_id: str, body: str) -> str:
    lines = (f"    {line}".rstrip() for line in body.split("\n"))
    return "\n".join([f'@check("{check_id}")', "def _(case):", *lines])

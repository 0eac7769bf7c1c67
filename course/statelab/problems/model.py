"""A generated problem as plain data."""

import ast
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from statelab.problems.source import call_source, item_source

ProblemKind = Literal["predict", "repair", "build"]


@dataclass(frozen=True)
class Case:
    """An exam stores these. New fields need defaults; any other change needs a new format."""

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
    kind: ProblemKind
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
    shown_case: int = 0  # the one that the prompt quotes

    @property
    def shown(self) -> Case:
        return self.cases[self.shown_case]


GUESS = "guess"


def check_source(problem: Problem, check_id: str, cases: Sequence[Case] | None = None) -> str:
    """The cell that checks an answer, as a lesson would have it."""
    return as_check(check_id, check_body(problem, problem.cases if cases is None else cases))


def check_body(problem: Problem, cases: Sequence[Case]) -> str:
    blocks = [problem.imports] if problem.imports else []
    for case in cases:
        if problem.kind == "predict":
            blocks.append(f"{case.script}\npredicted(run, {GUESS})")
            continue
        expected = case.expected
        arguments = ["run", *([item_source(expected.pop("state"))] if "state" in expected else [])]
        arguments += [item_source(value, f"{name}=") for name, value in expected.items()]
        name = json.dumps(case.requirement, ensure_ascii=False)
        blocks.append(f"case({name})\n{case.script}\n{call_source('expect', arguments)}")
    return "\n\n".join(blocks)


def as_check(check_id: str, body: str) -> str:
    lines = (f"    {line}".rstrip() for line in body.split("\n"))
    return "\n".join([f'@check("{check_id}")', "def _(case):", *lines])

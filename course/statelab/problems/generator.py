"""Makes a problem from a seed. Every expected value comes from running the answer in LangGraph."""

import ast
import contextlib
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from types import ModuleType, SimpleNamespace
from typing import Any

from langchain_core.messages import BaseMessage

from statelab.checking.matching import ABSENT, matches
from statelab.locale import say
from statelab.problems.code import code_of
from statelab.problems.design import Design, Mistake, Requirement, Shape, draw_design, random_for
from statelab.problems.model import GUESS, Case, Problem, ProblemKind
from statelab.problems.source import (
    imports_for,
    item_source,
    literal,
    one_per_line,
    script_source,
    wrapped,
)
from statelab.run import Run, trace

MAX_DRAWS = 50  # of hidden data, until it differs from the visible
MAX_INLINE = 40  # characters of a value in a sentence; a longer one gets a block of code


def make_problem(shape: Shape, kind: ProblemKind, seed: str, finding: str = "") -> Problem:
    """In the current language. A repair gets a mistake with that finding, if the shape has one."""
    design = draw_design(shape, seed)
    answer = code_of(shape, design)
    with running(answer) as names:
        drawn = [_draw_cases(shape, design, each, seed, names) for each in design.requirements]
        cases, hidden = zip(*drawn, strict=True)
        imports = imports_for([case.script for case in (*cases, *hidden)])
        problem = Problem(
            shape.topic,
            shape.name,
            kind,
            design.title,
            prompt=f"{_described(shape, design)}\n\n{design.task}",
            starter=code_of(shape, design, is_blank=True),
            answer=answer,
            graph=design.graph,
            imports=imports,
            cases=cases,
            hidden=hidden,
            hints=design.hints,
        )
        if kind == "predict":
            return _as_prediction(problem, shape, design, random_for(seed, "case"), names)
    if kind == "build":
        return problem
    wanted = [each for each in design.mistakes if each.finding == finding and finding]
    mistake = random_for(seed, "mistake").choice(wanted or design.mistakes)
    return with_mistake(problem, shape, design, mistake)


def with_mistake(problem: Problem, shape: Shape, design: Design, mistake: Mistake) -> Problem:
    starter = code_of(shape, design, mistake.name)
    with running(starter) as names:
        symptoms = ((case, _symptom(case, _run(case.script, names))) for case in problem.cases)
        case, symptom = next(pair for pair in symptoms if pair[1])
    task = say("problems.repair.task", graph=design.graph)
    return replace(
        problem,
        kind="repair",
        prompt="\n\n".join([_described(shape, design), say("problems.repair.lead"), symptom, task]),
        starter=starter,
        hints=mistake.hints,
        finding=mistake.finding,
        shown_case=problem.cases.index(case),
    )


@contextlib.contextmanager
def running(code: str) -> Iterator[dict[str, Any]]:
    """The names that the code binds. As in a notebook, its module and its source can be found."""
    module = ModuleType(f"_statelab_problem_{id(code)}_{len(sys.modules)}")
    file = f"<{module.__name__}>"
    sys.modules[module.__name__] = module
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    try:
        exec(compile(code, file, "exec", dont_inherit=True), vars(module))
        yield vars(module)
    finally:
        del sys.modules[module.__name__]
        linecache.cache.pop(file, None)


def _described(shape: Shape, design: Design) -> str:
    check = (
        [say("problems.with_checkpointer", graph=design.graph)] if shape.has_checkpointer else []
    )
    return "\n\n".join([design.story, *check, design.rules])


def _draw_cases(
    shape: Shape, design: Design, requirement: Requirement, seed: str, names: dict[str, Any]
) -> tuple[Case, Case]:
    def draw(purpose: str) -> Case:
        calls = requirement.draw(
            random_for(seed, f"{purpose} {design.requirements.index(requirement)}")
        )
        script = script_source(design.graph, calls, shape.has_checkpointer)
        is_recorded = requirement.visited or requirement.waiting
        run = _run(script, names, trace if is_recorded else _invoke)
        if run.error:
            raise run.error
        return Case(
            requirement.text,
            script,
            literal({key: _plain(run.state[key]) for key in requirement.keys}),
            tuple(run.visited) if requirement.visited else None,
            tuple(_waiting(run)) if requirement.waiting else None,
        )

    visible = draw("visible")
    others = (draw(f"hidden {number}") for number in range(MAX_DRAWS))
    return visible, next(case for case in others if case.script != visible.script)


def _invoke(graph: Any, *arguments: Any) -> Any:
    """In place of `trace` where only the state is wanted, at half of its cost."""
    return SimpleNamespace(state=graph.invoke(*arguments), error=None)


def _run(script: str, names: dict[str, Any], runner: Callable[..., Any] = trace) -> Run:
    own = {**names, "trace": runner}
    exec(f"{imports_for([script])}\n{script}", own)
    run: Run = own["run"]
    return run


def _plain(value: Any) -> Any:
    """With each message as the pair that `expect` takes for it."""
    match value:
        case BaseMessage():
            return value.type, str(value.text)
        case list():
            return list(map(_plain, value))
        case dict():
            return {key: _plain(each) for key, each in value.items()}
    return value


def _waiting(run: Run) -> list[str]:
    return sorted(run._recording.waiting) if run.status == "paused" else []


def _symptom(case: Case, run: Run) -> str:
    """What a user of the graph would see go wrong. Empty if nothing does."""
    if (cause := _difference(case, run)) is None:
        return ""
    code = f"{imports_for([case.script])}\n\n{_as_used(case.script)}".strip()
    return f"{_block(code)}\n\n{cause}"


def _difference(case: Case, run: Run) -> str | None:
    if run.error:
        return say("problems.symptom.raises", error=type(run.error).__name__)
    if case.waiting is not None and list(case.waiting) != _waiting(run):
        entry = "no_pause" if not _waiting(run) else "other_pause" if case.waiting else "pause"
        shown = {"expected": ", ".join(case.waiting), "actual": ", ".join(_waiting(run))}
        return say(f"problems.symptom.{entry}", **shown)
    state = run.state or {}
    for key, expected in ast.literal_eval(case.state).items():
        if key not in state:
            return _with_values("absent", key, expected=expected)
        if not matches(expected, state.get(key, ABSENT)):
            return _with_values("differs", key, expected=expected, actual=state[key])
    if case.visited is not None and list(case.visited) != run.visited:
        shown = {"expected": " → ".join(case.visited), "actual": " → ".join(run.visited)}
        return say("problems.symptom.path", **shown)
    return None


def _with_values(entry: str, key: str, **values: Any) -> str:
    shown = {name: _shown(value) for name, value in values.items()}
    if all(len(each) <= MAX_INLINE for each in shown.values()):
        return say(f"problems.symptom.{entry}", key=key, **shown)
    blocks = {name: _block(each) for name, each in shown.items()}
    return say(f"problems.symptom.{entry}_long", key=key, **blocks)


def _shown(value: Any) -> str:
    try:
        return wrapped(_plain(value))
    except TypeError:
        return repr(value)


def _block(code: str) -> str:
    return f"```python\n{code}\n```"


def _as_used(script: str) -> str:
    """Without the course's `trace`, as an app would call the graph."""
    return re.sub(r"(?:run = )?trace\((\s*)(\w+),\s+", r"\2.invoke(\1", script)


def _as_prediction(
    problem: Problem, shape: Shape, design: Design, rng: Random, names: dict[str, Any]
) -> Problem:
    """Of a run that is worth working out: one of the longer ones."""
    runs = {case: _run(case.script, names) for case in problem.cases}
    done = [case for case, run in runs.items() if run.status == "done"]
    longest = sorted(done, key=lambda case: (case.script.count("trace("), len(runs[case].visited)))
    case = rng.choice(longest[-3:])
    state = _plain(runs[case].state)
    prompt = [
        design.story,
        say("problems.predict.lead_calls" if shape.has_checkpointer else "problems.predict.lead"),
        _block(_as_used(case.script)),
    ]
    prompt.append(say("problems.predict.task", guess=GUESS))
    if state != runs[case].state:
        prompt.append(say("problems.predict.messages"))

    blanks = [f"{literal(key)}: ..." for key in state]
    values = [item_source(value, f"{literal(key)}: ") for key, value in state.items()]
    return replace(
        problem,
        prompt="\n\n".join(prompt),
        given=problem.answer,
        starter=one_per_line(f"{GUESS} = {{", blanks, "}"),
        answer=one_per_line(f"{GUESS} = {{", values, "}"),
        imports=imports_for([case.script]),
        cases=(case,),
        hidden=(),
        hints=(say("problems.predict.hint"),),
    )

"""Proves a generated problem with the real check. The tests and the benchmark both use this."""

import contextlib
import re

import statelab
from statelab.checking.expectations import CheckFailed
from statelab.checking.session import watching
from statelab.problems.code import code_of
from statelab.problems.design import draw_design
from statelab.problems.generator import make_problem, running, with_mistake
from statelab.problems.model import check_source


def outcome(problem, code, cases=None):
    """What the check makes of this answer, and the runs that it made."""
    outcomes, runs = [], []

    def trace(*arguments):
        runs.append(statelab.trace(*arguments))
        return runs[-1]

    with running(f"{problem.given}\n{code}") as names, watching(outcomes.append, quiet=True):
        names |= {name: getattr(statelab, name) for name in ("check", "expect", "predicted")}
        names["trace"] = trace
        with contextlib.suppress(CheckFailed):
            exec(check_source(problem, "problem", cases), names)
    return outcomes[-1], runs


def with_names(code, old, new):
    """The code of one design, with each name replaced by the one in the same role in another."""
    mapping = {old.names[role]: new.names[role] for role in old.names.keys() & new.names.keys()}
    pattern = "|".join(map(re.escape, sorted(mapping, key=len, reverse=True)))
    return re.sub(rf"\b(?:{pattern})\b", lambda found: mapping[found[0]], code)


def faults(shape, seed, other_seed, every_mistake=False):
    """What is wrong with this seed's problems. `other_seed` gives a classmate's answer."""
    design, other = draw_design(shape, seed), draw_design(shape, other_seed)
    build, predict = (make_problem(shape, kind, seed) for kind in ("build", "predict"))
    everything = (*build.cases, *build.hidden)
    passed, runs = outcome(build, build.answer, everything)
    if passed.status != "right":
        yield f"the answer fails: {passed.report}"
    yield from {f"the answer gets a finding: {f.message}" for run in runs for f in run.findings}
    if outcome(build, build.starter)[0].status == "right":
        yield "the starter passes"
    if all(a.expected == b.expected for a, b in zip(build.cases, build.hidden, strict=True)):
        yield "the hidden cases expect what the visible ones do"
    repairs = [make_problem(shape, "repair", seed)]
    if every_mistake:
        repairs = [with_mistake(build, shape, design, each) for each in design.mistakes]
    for repair in repairs:
        failed = outcome(repair, repair.starter)[0]
        if (
            failed.status == "right"
            or outcome(repair, repair.starter, build.hidden)[0].status == "right"
        ):
            yield f"a planted mistake passes the visible or the hidden cases:\n{repair.starter}"
        elif repair.finding and repair.finding not in failed.report.reasons:
            yield f"no {repair.finding} among {failed.report.reasons}:\n{repair.starter}"
    copied = with_names(code_of(shape, other), other, design)
    if outcome(build, copied)[0].status == "right":
        yield f"the answer of seed {other_seed} passes"
    if outcome(predict, predict.answer)[0].status != "right":
        yield "the prediction's answer fails"
    if outcome(predict, predict.starter)[0].status == "right":
        yield "the prediction's starter passes"

"""`expect`, `expect_value` and `predicted`: assertions that explain themselves."""

import inspect
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from statelab.checking import explaining
from statelab.checking.explaining import Problem, key_problem
from statelab.checking.lookalikes import point_out
from statelab.checking.matching import ABSENT, format_pair, matches
from statelab.checking.outcome import Difference, Report
from statelab.checking.wording import report_lines
from statelab.coroutines import run_coroutine
from statelab.diagnosis import diagnose
from statelab.diagnosis.finding import BINDING_CODES, TAUGHT_IN, Finding, codes_of
from statelab.diagnosis.scene import join_names
from statelab.locale import say, user_error
from statelab.recording.model import ROOT_KEY, Recording
from statelab.recording.snapshots import thaw
from statelab.run import Run, require_run, running_check


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return str(self).splitlines()


class ExpectationFailed(CheckFailed):
    def __init__(self, report: Report) -> None:
        pointers = filter(None, map(point_out, report.differences))
        report = replace(report, explanations=(*pointers, *report.explanations))
        super().__init__("\n".join(report_lines(report)))
        self.report = report


def expect(
    run: Run,
    state: Mapping[str, Any] | None = None,
    *,
    visited: Sequence[str] | None = None,
    writes: Mapping[str, Collection[str]] | None = None,
    waiting: Sequence[str] | None = None,
    error: type[BaseException] | None = None,
    finding: str | None = None,
    without: Collection[str] = (),
    no_findings: bool = False,
) -> None:
    """Raise an AssertionError that explains, unless the run is as described.

    state: the values of some keys. The other keys may hold anything.
    visited: the nodes that ran, in order.
    writes: for some nodes, exactly the keys that each returned.
    waiting: the nodes at which the run is paused; `[]` for a run that finished.
    error: the kind of error that the run ended in. Without this, any error fails.
    finding: the code of a finding that the run shows.
    without: the codes of findings that it doesn't.
    no_findings: that it shows none at all.
    """
    __tracebackhide__ = True
    recording = require_run(run, "expect")._recording
    if state is not None and not isinstance(state, Mapping):
        raise TypeError(say("checks.not-a-state", type=type(state).__name__))
    codes = _as_names(without)
    _require_codes([*codes, finding] if finding else codes)
    claims = {"without": codes, "no_findings": no_findings, "writes": writes}
    _require_evidence(recording, {**claims, "visited": visited is not None}, state or {})
    if recording.error and not (error and _ended_in(run, error)):
        raise ExpectationFailed(explaining.error_report(recording, recording.error))

    actual = _state_of(run)
    wrong = {k: v for k, v in (state or {}).items() if not matches(v, actual.get(k, ABSENT))}
    problems = [key_problem(recording, key, wrong[key], actual.get(key, ABSENT)) for key in wrong]
    problems += _path_problems(run, visited, waiting)
    problems += _write_problems(run, writes or {})
    problems += _fault_problems(run, error, finding)
    unwanted = run.findings if no_findings else _with_codes(run, codes)
    if problems or unwanted:
        entry = "checks.differs" if problems else "checks.has-finding"
        headline = say(entry, given=explaining.format_input(recording))
        report = explaining.mismatch_report(recording, headline, problems, wrong, unwanted)
        raise ExpectationFailed(report)
    mark_as_met()


def _as_names(given: Collection[str]) -> list[str]:
    """A lone name stands for a list of it, not for its letters."""
    return [given] if isinstance(given, str) else list(given)


def _require_codes(codes: Collection[str]) -> None:
    """No run shows a misspelt code, so `without` could never fail on one."""
    for code in codes:
        if code not in TAUGHT_IN:
            raise user_error("checks.no-such-code", code=code, codes=join_names(TAUGHT_IN))


def _require_evidence(
    recording: Recording, claims: Mapping[str, Any], keys: Collection[str]
) -> None:
    """Of a run from checkpoints, what they don't store would pass unseen."""
    if not recording.stored:
        return
    has_every_step = not any(step.unstored for step in recording.steps)
    unseen = [f"{n}=" for n in claims if claims[n] and not (n == "visited" and has_every_step)]
    unseen += [
        key.name for key in recording.shape.keys if key.lifetime == "run" and key.name in keys
    ]
    if unseen:
        raise user_error("runs.thread.no-proof", claims=join_names(unseen))


def _with_codes(run: Run, codes: Collection[str]) -> list[Finding]:
    """The run's findings that match any of the codes. In a check, advice counts only if the check
    asks for it by a code that is nothing but advice."""
    if not codes:
        return []
    found = [each for each in run.findings if set(codes_of(each)) & set(codes)]
    if running_check.get() and (named := set(codes) - BINDING_CODES):
        found += [each for each in diagnose(run._recording) if set(codes_of(each)) & named]
    return list(dict.fromkeys(found))


def _ended_in(run: Run, error: type[BaseException]) -> bool:
    return isinstance(run.error, error) or type(run.error).__name__ == error.__name__


def _state_of(run: Run) -> Mapping[str, Any]:
    recording = run._recording
    if run._values is not None:
        return run._values
    if run.error is not None or recording.reshaped:
        hidden = {key.name for key in recording.shape.keys if not (key.in_output or run.error)}
        return {key: thaw(v) for key, v in recording.final_state().items() if key not in hidden}
    if isinstance(run.state, dict):
        return run.state
    return {} if run.state is None else {ROOT_KEY: run.state}


def _path_problems(
    run: Run, visited: Sequence[str] | None, waiting: Sequence[str] | None
) -> Iterator[Problem]:
    def arrows(nodes: Sequence[str]) -> str:
        shown = [*nodes[:12], "…"] if len(nodes) > 13 else nodes
        return " → ".join(shown) or say("checks.no-node")

    if visited is not None and (visited := _as_names(visited)) != run.visited:
        yield "visited", Difference(say("checks.visited"), arrows(visited), arrows(run.visited))
    paused_at = run._recording.waiting if run._recording.ending in ("paused", "stopped") else ()
    if waiting is not None and set(waiting := _as_names(waiting)) != set(paused_at):
        yield "waiting", Difference(say("checks.waiting"), arrows(waiting), arrows(paused_at))
    elif waiting == [] and run.status == "stopped":  # in its last step, before the merge
        yield "waiting", Difference(say("checks.waiting"), arrows([]), say("timeline.text.stopped"))


def _write_problems(run: Run, writes: Mapping[str, Collection[str]]) -> Iterator[Problem]:
    def named(keys: Collection[str]) -> str:
        return ", ".join(sorted(keys)) or say("checks.no-key")

    for node, given in writes.items():
        keys = _as_names(given)
        tasks = [task for step in run._recording.steps for task in step.tasks if task.node == node]
        returned = [{write.key for write in (*task.writes, *task.dropped)} for task in tasks]
        odd = [named(found) for found in returned if found != set(keys)]
        if odd or not tasks:
            actual = odd[0] if odd else say("checks.did-not-run")
            yield "writes", Difference(say("checks.writes", node=node), named(keys), actual)


def _fault_problems(
    run: Run, error: type[BaseException] | None, finding: str | None
) -> Iterator[Problem]:
    if error and run.error is None:
        yield "no-error", Difference(say("checks.error"), error.__name__, say("checks.none"))
    shown = diagnose(run._recording) if finding else ()
    if finding and not any(finding in codes_of(found) for found in shown):
        actual = ", ".join(found.code for found in shown) or say("checks.none")
        yield "no-finding", Difference(say("checks.finding"), finding, actual)


def expect_value(label: str, actual: Any, expected: Any) -> None:
    """`expect` for a value that is not a run's state. `label` is the code that gave it."""
    __tracebackhide__ = True
    check = running_check.get()
    if check and inspect.iscoroutine(actual):  # the answer is an `async def`
        actual = run_coroutine(actual)
    if not matches(expected, actual):
        difference = Difference(label, *format_pair(expected, actual))
        report = Report(say("checks.value-differs"), (difference,), reasons=("value",))
        # A value that was taken from `run`, such as `len(run.visited)`, is best seen in that run.
        if re.search(r"\brun\b", label) and check and check.recordings:
            latest = check.recordings[-1]
            report = replace(report, recording=latest, step=latest.steps[-1].number)
        raise ExpectationFailed(report)
    mark_as_met()


def predicted(run: Run, guess: Any) -> None:
    """Compare a learner's guess at the final state, every key of it, with what the run reached."""
    __tracebackhide__ = True
    recording = require_run(run, "predicted")._recording
    if guess is Ellipsis or (isinstance(guess, dict) and any(v is ... for v in guess.values())):
        raise NotImplementedError
    if recording.error:
        raise ExpectationFailed(explaining.error_report(recording, recording.error))
    if not isinstance(guess, dict):
        headline = say("checks.prediction.not-a-dict", type=type(guess).__name__)
        raise ExpectationFailed(Report(headline, reasons=("value",), is_prediction=True))
    actual = {key: value for key, value in _state_of(run).items() if key != "__interrupt__"}
    pairs = {key: (guess.get(key, ABSENT), actual.get(key, ABSENT)) for key in {**actual, **guess}}
    problems = [key_problem(recording, k, *pair) for k, pair in pairs.items() if not matches(*pair)]
    if problems:
        headline = say("checks.prediction.differs")
        report = explaining.mismatch_report(recording, headline, problems, {})
        # The graph isn't the learner's to mend, so advice on mending it would be out of place.
        facts = tuple(f"{found.what} {found.why}" for found in run.findings)
        raise ExpectationFailed(replace(report, explanations=facts, is_prediction=True))
    mark_as_met()


def mark_as_met() -> None:
    if check := running_check.get():
        check.has_met_expectation = True

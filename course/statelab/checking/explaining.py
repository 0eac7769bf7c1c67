"""Builds the report of a failed expectation from the run that it was about."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from statelab.checking.matching import ABSENT, format_pair, matches
from statelab.checking.outcome import Difference, Report
from statelab.diagnosis import every_finding, intentions
from statelab.diagnosis.finding import Finding, codes_of
from statelab.diagnosis.grouping import group_by_cause
from statelab.diagnosis.scene import brief, join_names, node_label
from statelab.locale import say
from statelab.recording.model import START, Failure, Recording
from statelab.recording.snapshots import freeze, show, thaw

MAX_NOTES = 5
MAX_EXPLANATIONS = 3

# A value that a node never got can spoil any key, as can a loop that is cut short.
_ABOUT_EVERY_KEY = ("endless-loop", "unset-key")

Problem = tuple[str, Difference]  # with its entry in `Report.reasons`


def key_problem(recording: Recording, key: str, expected: Any, actual: Any) -> Problem:
    left, right = format_pair(expected, actual)
    absent = say("checks.absent")
    return f"key:{key}", Difference(
        key,
        absent if expected is ABSENT else left,
        absent if actual is ABSENT else right,
        _write_history(recording, key, hidden=actual is ABSENT),
    )


def _write_history(recording: Recording, key: str, hidden: bool) -> tuple[str, ...]:
    """The writes that produced a key's value."""
    spec = recording.shape.key(key)
    if spec is None:
        return (say("checks.story.undeclared", key=key),)
    notes = []
    if recording.continued and recording.initial.get(key):
        notes.append(say("checks.story.thread", value=brief(recording.initial[key])))
    for step, before, _ in recording.replay():
        for task, write in step.writes_to(key):
            entry = "input" if task.node == START else "wrote"
            if task.node != START and key in before and step.merged:
                entry = "merged" if spec.reducer and not write.overwrite else "replaced"
            words = {"step": step.number, "node": task.node, "reducer": spec.reducer}
            notes.append(say(f"checks.story.{entry}", value=brief(write.whole(before)), **words))
    if len(notes) > MAX_NOTES:
        notes[2:-2] = [say("checks.story.more", count=len(notes) - 4)]
    if hidden and not spec.in_output:
        notes.append(say("checks.story.not-an-output"))
    return (*notes, *_missing_writers(recording, key))


def _missing_writers(recording: Recording, key: str) -> list[str]:
    tasks = [task for step in recording.steps for task in step.tasks if task.node != START]
    if any(write.key == key for task in tasks for write in task.writes):
        return []
    ran = {task.node for task in tasks}
    idle = [n.name for n in recording.shape.nodes if key in n.access.writes and n.name not in ran]
    silent = [task.node for task in tasks if task.returned_none]
    inside = [t.node for t in tasks if any(_wrote(child, key) for child in t.children)]
    if inside:
        return [say("checks.story.inside", nodes=join_names(dict.fromkeys(inside)))]
    notes = [say("checks.story.unwritten")]
    if idle:
        notes.append(say("checks.story.never-ran", nodes=join_names(idle)))
    elif silent:
        notes.append(say("checks.story.no-update", nodes=join_names(dict.fromkeys(silent))))
    return notes


def _wrote(recording: Recording, key: str) -> bool:
    return any(step.writes_to(key) for step in recording.steps[1:])


def mismatch_report(
    recording: Recording,
    headline: str,
    problems: Sequence[Problem],
    wrong_keys: Mapping[str, Any],
    demanded: Sequence[Finding] = (),
) -> Report:
    """`wrong_keys` has the value expected of each key that differs."""
    bearing = [
        finding
        for finding in _worth_saying(recording)
        if finding.key in wrong_keys
        or finding.key is None
        or finding.code in _ABOUT_EVERY_KEY
        or (finding._certain and finding.code == "unknown-key")
    ]
    binding = [finding for finding in bearing if not finding._advisory]
    explained = {f.key for f in binding if f._certain or f.code == "resent-values"}
    # A fault in the path explains a key's value better than its reducer does.
    if None not in explained:
        for key, expected in wrong_keys.items():
            if key not in explained and (found := _explain_merge(recording, key, expected)):
                bearing.append(found)
    bearing.sort(key=lambda finding: not finding._certain)
    shown = group_by_cause(dict.fromkeys([*demanded, *bearing]))[:MAX_EXPLANATIONS]
    unadvised = [f for f in dict.fromkeys([*demanded, *bearing]) if not f._advisory]
    explanations = [finding.message for finding in shown]
    if recording.ending == "paused" and recording.waiting and wrong_keys:
        explanations.append(say("checks.paused", nodes=join_names(recording.waiting)))
    reasons = [reason for reason, _ in problems]
    return Report(
        headline,
        tuple(difference for _, difference in problems),
        explanations=tuple(explanations),
        reasons=(*reasons, *_codes(shown, unadvised[:MAX_EXPLANATIONS])),
        recording=recording,
        step=shown[0].step if shown else _last_write(recording, wrong_keys),
    )


def _worth_saying(recording: Recording) -> list[Finding]:
    """The doubts of advice are left to `why`: beside a failure, they would pass for its cause."""
    return [f for f in every_finding(recording) if f._certain or not f._advisory]


def _codes(*groups: Iterable[Finding]) -> Iterable[str]:
    """A lesson's `fails=` names these, so advice that is shown must not crowd one out."""
    return dict.fromkeys(code for group in groups for found in group for code in codes_of(found))


def _explain_merge(recording: Recording, key: str, expected: Any) -> Finding | None:
    miss = intentions.Miss(recording, key, freeze(expected), lambda s: matches(expected, thaw(s)))
    return intentions.explain(miss)


def _last_write(recording: Recording, keys: Iterable[str]) -> int:
    writing = (s for s in reversed(recording.steps) if any(s.writes_to(key) for key in keys))
    return next(writing, recording.steps[-1]).number


def error_report(recording: Recording, failure: Failure) -> Report:
    found = _worth_saying(recording)
    shown = group_by_cause(found)[-MAX_EXPLANATIONS:]
    unadvised = [finding for finding in found if not finding._advisory][-MAX_EXPLANATIONS:]
    words = {
        "given": format_input(recording),
        "step": recording.steps[-1].number,
        "node": node_label(failure.node or ""),
        "error": error_text(failure),
    }
    entry = "node" if failure.node and failure.during in ("node", "return") else "graph"
    if recording.ending == "limit":
        entry = "limit"
    return Report(
        say(f"checks.raised.{entry}", **words),
        code_line=code_line(failure),
        explanations=tuple(finding.message for finding in shown),
        reasons=(f"error:{failure.type}", *_codes(shown, unadvised)),
        recording=recording,
        step=shown[0].step if entry == "limit" and shown else recording.steps[-1].number,
    )


def error_text(failure: Failure) -> str:
    message = " ".join(failure.message.split())[:240].replace("`", "'")
    return f"{failure.type}: {message}" if message else failure.type


def code_line(failure: Failure) -> str | None:
    if (at := failure.location) is None:
        return None
    source = at.source.replace("`", "'")
    return say("checks.line", line=at.line, function=at.function, source=source)


def format_input(recording: Recording) -> str:
    """The run's input, as it would be written."""
    if recording.resume:
        return f"Command(resume={brief(recording.resume[0])})"
    first = recording.steps[0]
    if not first.tasks:
        return "None"
    task = first.tasks[0]
    given = {w.key: w.whole(recording.initial) for w in (*task.writes, *task.dropped)}
    return show(task.refused[0] if task.refused else given, 160).replace("`", "'")

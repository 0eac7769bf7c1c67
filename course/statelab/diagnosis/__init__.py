"""Finds the mistakes in a recording, by putting the same questions to every graph in it.

Did every write have its effect? `effects`, `replacing`, `repeats`, `merging`, `borders`,
`subgraphs`
Did each function get what it read, and what the schema declares? `access`, `reading`, `declared`,
`crashes`
Does a checkpoint give back what went in? `persistence`
Did the caller get what they asked for? `resuming`, `editing`, `routing`
Is the conversation one that a provider accepts? `conversation`, `replies`
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from statelab.diagnosis import (
    access,
    borders,
    conversation,
    crashes,
    declared,
    editing,
    effects,
    merging,
    persistence,
    reading,
    repeats,
    replacing,
    replies,
    resuming,
    routing,
    shapes,
    subgraphs,
)
from statelab.diagnosis import intentions as intentions  # to declare its codes
from statelab.diagnosis.finding import ADVISORY, Finding, rules_in
from statelab.diagnosis.gaps import limit_to_evidence
from statelab.diagnosis.grouping import group_by_cause
from statelab.diagnosis.scene import Scene
from statelab.recording.model import Recording

# The rules in `intentions` need an expected value, so only a failed check applies them.
_MODULES = (
    *(access, shapes, merging, repeats, routing, persistence),
    *(declared, effects, replacing, borders, reading, resuming, editing, conversation),
    *(subgraphs, crashes, replies),
)
RULES = rules_in(*(module.__name__ for module in _MODULES))


def diagnose(recording: Recording, *, advice: bool = True) -> tuple[Finding, ...]:
    """The findings in step order, one for each mistake.

    Doubts are left out. `advice=False` keeps only what can fail a check.
    """
    return mistakes_among(every_finding(recording, advice=advice))


def mistakes_among(found: Iterable[Finding]) -> tuple[Finding, ...]:
    return group_by_cause([finding for finding in found if finding._certain])


def every_finding(recording: Recording, *, advice: bool = True) -> list[Finding]:
    """What the rules give, doubts included, each once however often a loop repeats it."""
    found: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(_findings(Scene(recording), advice), key=lambda f: (f.step, f._inside)):
        identity = (finding.code, finding.key, frozenset(finding.nodes), finding._advisory)
        if identity not in found or finding._certain > found[identity]._certain:
            found[identity] = finding
    return list(found.values())


def _findings(scene: Scene, advice: bool) -> Iterator[Finding]:
    if any(step.unstored for step in scene.recording.steps):
        return
    for rule in RULES:
        if not ADVISORY[rule] or (advice and scene.recording.steps):
            found = limit_to_evidence(scene, rule(scene))
            yield from (replace(finding, _advisory=ADVISORY[rule]) for finding in found)
    for step in scene.recording.steps:
        for task_index, task in enumerate(step.tasks):
            for child_index, child in enumerate(task.children):
                for finding in _findings(Scene(child, scene.recording.shape), advice):
                    inside = ((task_index, child_index, finding.step), *finding._inside)
                    yield replace(finding, step=step.number, _inside=inside)

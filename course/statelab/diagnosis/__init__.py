"""Finds the mistakes in a recording: one small rule per kind, run over every graph in it."""

from collections.abc import Iterator
from dataclasses import replace

from statelab.diagnosis import access, merging, persistence, repeats, routing, shapes
from statelab.diagnosis import intentions as intentions  # to declare its codes
from statelab.diagnosis.finding import Finding, rules_in
from statelab.diagnosis.scene import Scene
from statelab.recording.model import Recording

# The rules in `intentions` need an expected value, so only a failed check applies them.
_MODULES = (access, shapes, merging, repeats, routing, persistence)
RULES = rules_in(*(module.__name__ for module in _MODULES))


def diagnose(recording: Recording, *, doubtful: bool = False) -> tuple[Finding, ...]:
    """The findings in step order, each once however often a loop repeats it.

    `doubtful` adds what could as well be intended, which is worth saying beside a failed check.
    """
    found: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(_findings(Scene(recording)), key=lambda f: (f.step, f._inside)):
        identity = (finding.code, finding.key, frozenset(finding.nodes))
        if (finding._certain or doubtful) and (
            identity not in found or finding._certain > found[identity]._certain
        ):
            found[identity] = finding
    return tuple(found.values())


def _findings(scene: Scene) -> Iterator[Finding]:
    for rule in RULES:
        yield from rule(scene)
    for step in scene.recording.steps:
        for task_index, task in enumerate(step.tasks):
            for child_index, child in enumerate(task.children):
                for finding in _findings(Scene(child, scene.recording.shape)):
                    inside = ((task_index, child_index, finding.step), *finding._inside)
                    yield replace(finding, step=step.number, _inside=inside)

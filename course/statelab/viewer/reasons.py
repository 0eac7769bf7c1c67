"""`run.why` for each key of a run and of its subgraphs, worded for the timeline's script."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from statelab.diagnosis.finding import Finding
from statelab.diagnosis.grouping import group_by_cause
from statelab.diagnosis.scene import Scene
from statelab.diagnosis.why import KeyStory, story_of
from statelab.locale import say
from statelab.recording.model import Recording

MAX_KEYS = 300  # over all the graphs, the outer ones first

# The way down to a subgraph: for each level, the step's number, the task's index and the child's.
Place = tuple[int, ...]


def reasons_in(recording: Recording, findings: list[Finding]) -> dict[Place, dict[str, Any]]:
    """`findings` are all that the rules gave, doubts included."""
    found: dict[Place, dict[str, Any]] = {}
    pending: deque[tuple[Place, Scene, list[Finding]]] = deque([((), Scene(recording), findings)])
    room = MAX_KEYS
    while pending and room > 0:
        place, scene, findings = pending.popleft()
        names = [key.name for key in scene.shape.keys]
        names += [write.key for _, task in scene.tasks() for write in task.dropped]
        names = list(dict.fromkeys(names))[:room]
        codes = {finding.message: finding.code for finding in group_by_cause(findings)}
        found[place] = {name: _worded(story_of(scene, name, findings), codes) for name in names}
        room -= len(names) or 1
        pending += _children(place, scene, findings)
    return found


def _children(
    place: Place, scene: Scene, findings: list[Finding]
) -> Iterator[tuple[Place, Scene, list[Finding]]]:
    for step in scene.recording.steps:
        for task_index, task in enumerate(step.tasks):
            for index, child in enumerate(task.children):
                inside = [
                    replace(finding, step=finding._inside[0][2], _inside=finding._inside[1:])
                    for finding in findings
                    if finding.step == step.number
                    and finding._inside
                    and finding._inside[0][:2] == (task_index, index)
                ]
                yield (*place, step.number, task_index, index), Scene(child, scene.shape), inside


def _worded(why: KeyStory, codes: dict[str, str]) -> dict[str, Any]:
    notes = {say("why.findings"): why.findings, say("why.doubts"): why.doubts}
    return {
        "headline": why.headline,
        "events": [{"step": event.step, "lines": event.lines} for event in why.events],
        "notes": [
            {"title": title, "texts": texts, "codes": [codes.get(text, "") for text in texts]}
            for title, texts in notes.items()
            if texts
        ],
    }

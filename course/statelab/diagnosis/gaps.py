"""What a recording lacks: the notices that say so, and the findings that it can't prove."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from statelab.diagnosis.finding import Finding
from statelab.diagnosis.scene import Scene, escape_backticks, join_names
from statelab.locale import say
from statelab.recording.model import Recording

_CONVERSATION_ENTRIES = tuple(
    f"broken-conversation.{flaw}"
    for flaw in (
        "orphan",
        "unanswered",
        "answered-twice",
        "apart",
        "call-removed",
        "result-removed",
    )
)
# A checkpoint gives a tuple back as a list, and some objects as dicts.
_TYPE_ENTRIES = ("wrong-type", "wrong-type.item", "wrong-type.nested", "wrong-shape.dict-for-model")


def gaps_in(*recordings: Recording) -> list[str]:
    parts = [part for recording in recordings for part in _with_subgraphs(recording)]
    gaps = [say("runs.gaps.stored")] if any(part.stored for part in parts) else []
    if any(step.unstored for part in parts for step in part.steps):
        gaps.append(say("runs.gaps.unstored"))
    unread = [t.node for part in parts for step in part.steps for t in step.tasks if t.unread]
    if unread:
        gaps.append(say("runs.gaps.unread", nodes=join_names(dict.fromkeys(unread))))
    if names := sorted({escape_backticks(name) for part in parts for name in part.hidden}):
        gaps.append(say("runs.gaps.hidden", names=join_names(names)))
    return gaps


def _with_subgraphs(recording: Recording) -> Iterator[Recording]:
    yield recording
    for child in (c for step in recording.steps for task in step.tasks for c in task.children):
        yield from _with_subgraphs(child)


def limit_to_evidence(scene: Scene, findings: Iterable[Finding]) -> Iterator[Finding]:
    """For a stored run, turn the findings that its checkpoints can't prove into doubts."""
    recording = scene.recording
    for finding in findings:
        key = scene.shape.key(finding.key or "")
        if not recording.stored:
            yield finding
        elif key is None or key.lifetime != "run":
            # A node may have mended the conversation on its way to the model.
            is_unsure = finding._entry in _CONVERSATION_ENTRIES and recording.error is None
            is_unsure |= finding._entry in _TYPE_ENTRIES
            yield replace(finding, _certain=finding._certain and not is_unsure)

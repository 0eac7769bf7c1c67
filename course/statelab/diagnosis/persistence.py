"""Mistakes with checkpointers, threads and pauses."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises, finds
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import Scene, Words, brief, finding
from statelab.recording.model import Alteration

# Most code works on what these come back as.
_HARMLESS_CONVERSIONS = {("tuple", "list"), ("OrderedDict", "dict"), ("frozenset", "set")}


@finds("no-checkpointer", "10_checkpoints")
def no_checkpointer(scene: Scene) -> Iterator[Finding]:
    recording = scene.recording
    if scene.parent is not None or recording.checkpointed or not recording.steps:
        return
    if recording.thread is not None:
        yield finding("no-checkpointer", recording.steps[0], thread=brief(recording.thread))
    elif recording.resume:
        yield finding("no-checkpointer.resume", recording.steps[0])


@finds("swallowed-interrupt", "07_designing_state")
def swallowed_interrupt(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        if task.swallowed_interrupt:
            yield finding("swallowed-interrupt", step, None, [task.node])


@finds("unserializable", "16_failure_and_recovery")
def unserializable(scene: Scene) -> Iterator[Finding]:
    firsts = {one.key: one for one in scene.recording.unstorable}
    for key in scene.recording.unserializable:
        if first := firsts.get(key):
            where = scene.recording.steps[first.step], key, [first.node]
            yield finding("unserializable.part", *where, type=first.type)
        elif written := scene.last_writer(key):
            step, task, write = written
            yield finding("unserializable", step, key, [task.node], value=brief(write.value))
        else:
            yield finding("unserializable.input", scene.recording.steps[0], key)


@advises("unserializable")
def unserializable_beside_the_state(scene: Scene) -> Iterator[Finding]:
    for first in () if scene.recording.unserializable else scene.recording.unstorable:
        where = scene.recording.steps[first.step], None, [first.node]
        yield finding(f"unserializable.{first.place}", *where, type=first.type)


@advises("no-checkpointer")
def paused_without_checkpointer(scene: Scene) -> Iterator[Finding]:
    recording = scene.recording
    if scene.parent or recording.checkpointed or recording.thread is not None:
        return
    if recording.error and "Received no input" in recording.error.message:
        yield finding("no-checkpointer.none", recording.steps[0])
    elif recording.ending == "paused":  # a server may add the checkpointer later
        where = recording.steps[-1], None, recording.waiting
        yield finding("no-checkpointer.paused", *where, certain=False)


@advises("changed-by-checkpoint", "16_failure_and_recovery")
def changed_by_checkpoint(scene: Scene) -> Iterator[Finding]:
    recording = scene.recording
    for change in recording.arrival.altered if recording.arrival else ():
        reads = [read for read in reads_of(scene, change.key) if read.is_sure]
        failed = any(read.task.error for read in reads)
        compared = any(change.key in read.access.compares for read in reads)
        certain = failed or compared or (bool(reads) and _is_harmful(scene, change))
        yield _alteration(scene, change, "restored", certain)
    for change in recording.altered:
        yield _alteration(scene, change, "stored", _is_harmful(scene, change))


def _is_harmful(scene: Scene, change: Alteration) -> bool:
    key = scene.shape.key(change.key)
    if (change.stored, change.restored) in _HARMLESS_CONVERSIONS or change.is_equal or key is None:
        return False
    # Pydantic makes the declared class of a dict again, on the way into each node.
    return not (scene.shape.validates and change.restored == "dict" and change.stored in key.type)


def _alteration(scene: Scene, change: Alteration, when: str, certain: bool) -> Finding:
    written = scene.last_writer(change.key) if when == "stored" else None
    step = written[0] if written else scene.recording.steps[0]
    words: Words = {"stored": change.stored, "restored": change.restored, "detail": change.detail}
    entry = f"changed-by-checkpoint.{when}{'-part' if change.detail else ''}"
    if change.is_rebuilt:
        entry = "changed-by-checkpoint.rebuilt"
    return finding(entry, step, change.key, certain=certain, **words)

"""Mistakes with checkpointers, threads and pauses."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, finds
from statelab.diagnosis.scene import Scene, brief, finding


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


@finds("unserializable", "10_checkpoints")
def unserializable(scene: Scene) -> Iterator[Finding]:
    for key in scene.recording.unserializable:
        if written := scene.last_writer(key):
            step, task, write = written
            yield finding("unserializable", step, key, [task.node], value=brief(write.value))
        else:
            yield finding("unserializable.input", scene.recording.steps[0], key)

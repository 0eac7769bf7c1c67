"""Did each node and router get the value that it read? With `.get`, a miss raises no error."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import is_custom_reducer, is_empty, is_message, is_record
from statelab.diagnosis.readers import has_expired, reads_before_any_write, reads_of
from statelab.diagnosis.scene import (
    Scene,
    Words,
    brief,
    closest_name,
    finding,
    has_word,
    join_names,
    words_of,
)
from statelab.recording.model import ROOT_KEY, START, Key

# How the names of keys start that belong to one turn of a thread, not to the conversation.
_PER_TURN_WORDS = (
    "retry retries attempt tries iteration loop revision error fail done finish complete approv "
    "valid answer result response verdict decision route next"
)
_OUTCOME_WORDS = ("answer", "response", "result", "verdict", "error")
_GATHERED_WORDS = "result doc context source chunk finding section summaries output error"


@advises("unset-key")
def not_given(scene: Scene) -> Iterator[Finding]:
    shape = scene.shape
    if shape.key(ROOT_KEY):
        return
    for step, task in scene.tasks():
        access = scene.access(task)
        for name in access.reads if task.sent and is_record(task.sent[0]) else ():
            if name not in (*task.sent[0], *access.probes) and shape.key(name):
                certain = name not in access.writes and not is_empty(scene.value_before(step, name))
                where = step, name, [task.node]
                yield finding("unset-key.sent", *where, certain=certain, sent=brief(task.sent[0]))
    ran = {task.node: (step, task) for step, task in reversed(list(scene.tasks()))}
    names = [key.name for key in shape.keys]
    readers = [(n.name, n.name, n.access, n.sees) for n in shape.nodes if not n.is_subgraph]
    readers += [(r.name, r.source, r.access, r.sees) for r in shape.routers if r.sees]
    for reader, node, access, sees in readers:
        if node not in ran or (ran[node][1].sent and reader == node):
            continue
        step, task = ran[node]
        for name in (name for name in access.reads if name not in (*sees, *access.probes)):
            if name in names:
                if reader != node:
                    yield finding("unset-key.hidden-router", step, name, [reader])
            elif task.sent and is_record(task.sent[0]) and name in task.sent[0]:
                yield finding("unset-key.sent-router", step, name, [reader], worker=node)
            elif near := closest_name(name, set(names) - set(access.reads), cutoff=0.75):
                yield finding("unset-key.undeclared-near", step, name, [reader], nearest=near)


@advises("unset-key")
def not_there_yet(scene: Scene) -> Iterator[Finding]:
    for key in scene.shape.keys:
        if key.lifetime != "thread":
            for read in reads_of(scene, key.name):
                is_fresh = read.is_router and read.step.writes_to(key.name)
                if read.is_sure and not is_fresh and has_expired(scene, key, read.step.number):
                    # A step's value is often read in a loop, to see whether there is a new one.
                    certain = key.name not in read.access.writes and not read.is_router
                    entry = f"unset-key.kept-for-a-{key.lifetime}"
                    yield finding(entry, read.step, key.name, [read.name], certain=certain)
                    break
        yield from _beside_its_writer(scene, key)


def _beside_its_writer(scene: Scene, key: Key) -> Iterator[Finding]:
    """A step's nodes all see the state from before it, and a router its own node's writes too."""
    merges = [m for m in scene.writes_to(key.name) if m.task.node != START and m.new != m.old]
    reads = [read for read in reads_of(scene, key.name) if read.is_sure] if merges else []
    for read in reads[:50]:
        writers = [m for m in merges if m.step is read.step]
        if writers and all(m.task.node != read.task.node for m in writers):
            # It may run again and see the value then, as a join with uneven branches does.
            sees_it_later = any(
                r.name == read.name and r.step.number > read.step.number for r in reads
            )
            is_for_next_turn = scene.recording.checkpointed and key.name in read.access.optional
            certain = is_empty(writers[0].old) and not (sees_it_later or is_for_next_turn)
            words: Words = {"writers": join_names(dict.fromkeys(m.task.node for m in writers))}
            where = read.step, key.name, [read.name]
            yield finding("unset-key.same-step", *where, certain=certain, **words)


@advises("left-over")
def left_over(scene: Scene) -> Iterator[Finding]:
    """A thread keeps every key. Only a key's use and name can say that it was for one turn."""
    recording = scene.recording
    if not recording.continued or recording.resumed:
        return
    edited = {
        change.key
        for edit in (recording.arrival.edits if recording.arrival else ())
        for change in edit.changes
    }
    for key in scene.shape.keys:
        old = recording.initial.get(key.name)
        if is_empty(old) or key.name in edited or (isinstance(old, list) and is_message(old[0])):
            continue
        if key.reducer:
            verdict = _still_counted(scene, key)
        elif recording.steps[0].writes_to(key.name):
            continue
        else:
            verdict = _still_used(scene, key)
        if verdict is not None:
            where = recording.steps[0], key.name, [START]
            may_drop = is_custom_reducer(key.reducer) and isinstance(old, list | dict)
            entry = "left-over.reducer" if may_drop else "left-over"
            yield finding(entry, *where, certain=verdict, old=brief(old), reducer=key.reducer)


def _still_used(scene: Scene, key: Key) -> bool | None:
    """Whether it is surely a mistake that a plain key kept its value. None: it had no bearing."""
    reads = reads_before_any_write(scene, key.name)
    merges = scene.writes_to(key.name)
    if not reads and (merges or not key.in_output):
        return None
    is_result = any(key.name in node.access.writes for node in scene.shape.nodes)
    if key.name == "structured_response":  # an agent's, which its library writes
        return not merges
    if not (is_result and has_word(key.name, _PER_TURN_WORDS)) or has_word(
        key.name, "last prev total"
    ):
        return False
    if any(key.name in read.access.builds_on for read in reads):
        return _ends_a_loop(scene, key)
    if not reads:  # the caller gets the last turn's outcome as this one's
        return words_of(key.name)[-1] in _OUTCOME_WORDS
    # A router at START is there to look at where the thread stands.
    return any(read.is_router and read.task.node != START for read in reads)


def _still_counted(scene: Scene, key: Key) -> bool | None:
    merges = scene.writes_to(key.name)
    old = scene.recording.initial[key.name]
    if any(m.write.overwrite or is_empty(m.new) for m in merges):
        return None
    if isinstance(old, list):
        final = scene.final.get(key.name)
        if not isinstance(final, list) or final[: len(old)] != old:
            return None
        is_read = any(read.is_sure for read in reads_of(scene, key.name))
        is_gathered = any(m.task.sent for m in merges) or (
            has_word(key.name, _GATHERED_WORDS) and any(m.task.node != START for m in merges)
        )
        return is_read and is_gathered and not has_word(key.name, "all history memor past")
    return has_word(key.name, _PER_TURN_WORDS) and _ends_a_loop(scene, key)


def _ends_a_loop(scene: Scene, key: Key) -> bool:
    """Whether a router that can lead back to its own node decides by the key."""
    routers = (router for router in scene.shape.routers if key.name in router.access.reads)
    return any(r.source in scene.shape.reached_from(r.targets or ()) for r in routers)


@advises("unset-key")
def around_a_send(scene: Scene) -> Iterator[Finding]:
    """A `Send`'s argument is fixed when it is made, and goes no further than its own node."""
    carried: dict[str, str] = {}
    for step, task in scene.tasks():
        reads = [key for key in scene.access(task).reads if key not in scene.access(task).probes]
        if not task.sent:
            for name in (name for name in reads if name in carried and name not in scene.final):
                yield finding(
                    "unset-key.sent-earlier", step, name, [task.node], worker=carried[name]
                )
        elif is_record(argument := task.sent[0]):
            carried |= dict.fromkeys(argument, task.node)
            for merge in (m for name in reads if name in argument for m in scene.writes_to(name)):
                by_sender = merge.step.number == step.number - 1 and task.node in merge.task.next
                is_stale = argument[merge.key.name] == merge.old != merge.new
                if by_sender and is_stale and not merge.task.routed:
                    where = step, merge.key.name, [task.node]
                    # To send a cursor by itself, and move it on, is how to hand out work.
                    is_cursor = merge.key.name in scene.access(merge.task).builds_on
                    certain = not is_cursor or len(argument) == len(scene.final)
                    words: Words = {"sender": merge.task.node}
                    yield finding("unset-key.sent-stale", *where, certain=certain, **words)


@advises("unset-key")
def read_by_tools(scene: Scene) -> Iterator[Finding]:
    for step in scene.recording.steps:
        uses = [use for task in step.tasks for use in task.tools]
        for use, name in ((one, name) for one in uses for name in one.reads):
            if writers := [one.name for one in uses if one is not use and name in one.updates]:
                certain = name not in use.updates and is_empty(scene.value_before(step, name))
                words: Words = {"writers": join_names(dict.fromkeys(writers))}
                yield finding(
                    "unset-key.same-call", step, name, [use.name], certain=certain, **words
                )
            elif not any(name in node.sees for node in scene.shape.nodes):
                # The same tool may serve another agent, which has that key.
                yield finding("unset-key.tool-undeclared", step, name, [use.name], certain=False)

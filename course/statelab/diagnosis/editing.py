"""Did an `update_state` before the run do what its caller wanted?"""

from collections.abc import Iterator
from difflib import SequenceMatcher

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import id_of, is_message
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import EDITOR, Merge, Scene, Words, brief, finding
from statelab.recording.model import START, Snapshot


@advises("lost-edit", "10_checkpoints")
def old_checkpoint_given(scene: Scene) -> Iterator[Finding]:
    """A config that names a checkpoint goes on from there, without anything that came later."""
    arrival, first = scene.recording.arrival, scene.recording.steps[0]
    if arrival is None or scene.parent:
        return
    if arrival.behind == "edit":
        yield finding("lost-edit.old-config", first)
    elif arrival.behind and arrival.given == "input":  # which is also how to branch off
        yield finding("lost-edit.old-turn", first, certain=False)


@advises("lost-edit")
def edited_while_running(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        # An edit that the node returns as well is there to show progress to someone else.
        for key in (key for key in task.edited if scene.shape.key(key)):
            routers = [r for r in scene.shape.routers if r.source == task.node]
            if routers or not any(write.key == key for write in task.writes):
                yield finding("lost-edit.while-running", step, key, [task.node])


@advises("lost-edit")
@advises("not-replaced")
def edit_without_effect(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes:
        by_command = merge.task.node == START and scene.recording.resumed
        if (merge.task.node == EDITOR or by_command) and merge.new != merge.old:
            yield from _written_over(scene, merge)
            yield from _added_beside(merge)
        elif merge.task.node != START:
            yield from _added_beside(merge, certain=False)


def _written_over(scene: Scene, edit: Merge) -> Iterator[Finding]:
    name = edit.key.name
    later = [m for m in scene.writes_to(name) if m.step is not edit.step and m.task.node != EDITOR]
    if edit.key.reducer or not later or later[0].new == edit.new or later[0].task.children:
        return
    if later[0].task.node == START and scene.recording.resumed:
        return
    # A router after the node that the edit counts as has seen it, before this run began.
    is_routed_by = any(name in router.access.reads for router in scene.shape.routers)
    reads = [read for read in reads_of(scene, name) if not read.follows(later[0].step)]
    if not reads:
        words: Words = {"value": brief(edit.value), "new": brief(later[0].new)}
        # Several nodes write a key such as a status, and each is meant to replace it.
        moves_on = sum(name in node.access.writes for node in scene.shape.nodes) > 1
        certain = later[0].new == edit.old or not (is_routed_by or moves_on)
        yield later[0].finding("lost-edit", certain=certain, **words)


def _added_beside(merge: Merge, *, certain: bool = True) -> Iterator[Finding]:
    """A message that reads like a new version of the last one, but lacks its id."""
    old, new = merge.old, merge.new
    if not (isinstance(old, list) and isinstance(new, list) and 0 < len(old) < len(new)):
        return
    earlier, added = old[-1], new[len(old)]
    if not (merge.key.reducer == "add_messages" and is_message(earlier) and is_message(added)):
        return
    if earlier["role"] == added["role"] != "tool":
        words: Words = {"earlier": brief(earlier), "added": brief(added)}
        words |= {"old_id": brief(id_of(earlier)), "new_id": brief(id_of(added))}
        has_calls = bool(earlier.get("tool_calls"))
        is_version = has_calls or _is_much_alike(earlier, added)
        yield merge.finding("not-replaced", certain=certain and is_version, **words)


def _is_much_alike(first: Snapshot, second: Snapshot) -> bool:
    texts = str(first["content"])[:500], str(second["content"])[:500]
    # People often write twice in a row, and in like words. A model doesn't.
    return SequenceMatcher(None, *texts).ratio() > (0.75 if first["role"] == "human" else 0.55)


@advises("lost-edit")
def edit_skipped_a_node(scene: Scene) -> Iterator[Finding]:
    """An edit counts as some node's write, and the thread goes on along that node's edges."""
    recording, arrival = scene.recording, scene.recording.arrival
    if not (arrival and arrival.edits and recording.resumed):
        return
    now = [waiting.node for waiting in arrival.waiting]
    ran = {task.node for _, task in scene.tasks()}
    edit = arrival.edits[0]
    for waiting in edit.waiting:
        node = scene.shape.node(waiting.node)
        if node is None or waiting.node in (*now, *ran):
            continue
        given = {change.key for each in arrival.edits for change in each.changes}
        given |= {write.key for each in arrival.edits for write in each.writes}
        where = recording.steps[0], None, [waiting.node]
        if any(each.as_node == waiting.node for each in arrival.edits):
            # To stand in for a node is to supply what it would have written.
            is_stand_in = not node.access.writes or bool(given & set(node.access.writes))
            is_for_it = bool(given & set(node.access.reads))
            yield finding("lost-edit.stood-in", *where, certain=is_for_it and not is_stand_in)
        else:
            routers = [
                r for r in scene.shape.routers if waiting.node in (r.targets or [waiting.node])
            ]
            is_rerouted = any(
                given & set(r.access.reads) or not r.access.reads_known for r in routers
            )
            is_cancelled = not given
            certain = not (is_rerouted or now or is_cancelled)
            yield finding("lost-edit.skipped", *where, certain=certain)

"""Mistakes in what a subgraph remembers between calls, and in how it pauses or hands off."""

from collections.abc import Iterator

from statelab.diagnosis.borders import Crossing, crossings
from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import is_message
from statelab.diagnosis.readers import reads_before_any_write
from statelab.diagnosis.scene import Scene, finding, has_word
from statelab.recording.model import START, Key
from statelab.recording.snapshots import leaves


@advises("lost-at-border")
def starts_afresh(scene: Scene) -> Iterator[Finding]:
    called = set()
    for crossing in crossings(scene):
        is_later_turn = scene.recording.continued and not scene.recording.resumed
        is_again = is_later_turn or crossing.task.node in called
        called.add(crossing.task.node)
        if not is_again or crossing.child.recording.continued or crossing.task.sent:
            continue
        for key in crossing.child.shape.keys:
            if _is_only_for_the_next_call(crossing, key):
                yield crossing.finding("forgotten", key.name)
            elif is_later_turn and _gets_one_message(crossing, key):
                # A helper agent is meant to start so, but keeps no history under a name of its own.
                is_own = not scene.shape.key(key.name)
                certain = is_own and has_word(key.name, "chat history memory conversation")
                yield crossing.finding("forgotten", key.name, certain)


def _is_only_for_the_next_call(crossing: Crossing, key: Key) -> bool:
    """The key is read at the start, written only after that, and nothing else can bring it in."""
    child, shape = crossing.child, crossing.child.shape
    if crossing.parent.shape.key(key.name) or child.recording.steps[0].writes_to(key.name):
        return False
    writers = [node for node in shape.nodes if key.name in node.access.writes]
    onward = shape.reached_from(
        e.target for e in shape.edges if any(e.source == w.name for w in writers)
    )
    is_plain = all(router.targets is not None for router in shape.routers)
    for read in reads_before_any_write(child, key.name) if writers else ():
        if read.task.node == START:  # the router that picks the first node
            return True
        is_own = [writer.name for writer in writers] == [read.name]
        if is_plain and is_own and key.name in read.access.builds_on and read.name not in onward:
            return sum(merge.task.node != START for merge in child.writes_to(key.name)) == 1
    return False


def _gets_one_message(crossing: Crossing, key: Key) -> bool:
    given = [merge.new for merge in crossing.child.writes_to(key.name) if merge.task.node == START]
    return any(isinstance(new, list) and len(new) == 1 and is_message(new[0]) for new in given)


@advises("lost-at-border")
def handoff_lost(scene: Scene) -> Iterator[Finding]:
    """A `Command.PARENT` travels as an exception, and has to arrive whole."""
    for crossing in crossings(scene):
        task, child = crossing.task, crossing.child.recording
        if not child.to_parent or task.error:
            continue
        if not task.to_parent:
            yield finding("lost-at-border.caught", crossing.step, None, [task.node])
        arrived = {write.key for write in (*task.writes, *task.dropped)}
        uses = [use for inner in child.steps[-1].tasks for use in inner.tools]
        for use in uses:
            lost = [key for key in use.updates if key not in arrived]
            if lost and use.lists_sends:
                yield crossing.finding("listed-sends", lost[0], tool=use.name)
            elif lost and use.to_parent and task.to_parent and len(uses) > 1:
                yield crossing.finding("second-command", lost[0], tool=use.name)
    recording = scene.recording
    if scene.parent is None and recording.error and recording.error.type == "ParentCommand":
        last = recording.steps[-1]
        nodes = [task.node for task in last.tasks if task.to_parent]
        yield finding("unknown-route.no-parent", last, None, nodes)


@advises("swallowed-interrupt")
def paused_by_itself(scene: Scene) -> Iterator[Finding]:
    """A graph with a thread of its own returns when it pauses, and its caller goes on."""
    for step, task in scene.tasks():
        if not task.children or task.interrupts or task.swallowed_interrupt or task.error:
            continue
        child = task.children[-1]
        asked = {
            leaf for t in child.steps[-1].tasks for one in t.interrupts for leaf in leaves(one)
        }
        if child.ending == "paused" and asked and not task.asked:
            written = [leaf for write in task.writes for leaf in leaves(write.value)]
            is_passed_on = any(question in leaf for question in asked for leaf in written)
            entry = "swallowed-interrupt.own-thread"
            yield finding(entry, step, None, [task.node], certain=not is_passed_on)

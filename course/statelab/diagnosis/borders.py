"""Follows values across the border between a graph and a subgraph, in both directions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import id_of, is_empty, is_message, missing_from
from statelab.diagnosis.readers import reads_before_any_write, reads_of
from statelab.diagnosis.scene import EDITOR, Scene, Words, brief, finding, similar_name
from statelab.recording.model import START, Key, Snapshot, State, Step, Task


@dataclass(frozen=True)
class Crossing:
    """One subgraph's run, with its parent's state before and after the step."""

    parent: Scene
    child: Scene
    step: Step
    task: Task
    before: State
    after: State

    @property
    def is_direct(self) -> bool:
        """Whether the subgraph is the node itself, with no function around it."""
        node = self.parent.shape.node(self.task.node)
        return node is not None and node.is_subgraph

    def is_read_later(self, key: str) -> bool:
        return any(r.is_sure and r.follows(self.step) for r in reads_of(self.parent, key))

    def finding(self, variant: str, key: str, certain: bool = True, **values: object) -> Finding:
        entry = f"lost-at-border.{variant}"
        return finding(entry, self.step, key, [self.task.node], certain=certain, **values)


def crossings(scene: Scene) -> Iterator[Crossing]:
    if any(task.children for _, task in scene.tasks()):
        for step, before, after in scene.recording.replay():
            for task in step.tasks:
                for recording in task.children:
                    yield Crossing(scene, Scene(recording, scene.shape), step, task, before, after)


@advises("lost-at-border", "08_subgraphs")
def lost_at_border(scene: Scene) -> Iterator[Finding]:
    for crossing in crossings(scene):
        yield from _going_in(crossing)
        if crossing.step.merged and crossing.child.recording.ending == "done":
            for key in crossing.child.shape.keys:
                yield from _coming_out(crossing, key)


def _going_in(crossing: Crossing) -> Iterator[Finding]:
    parent, child, before = crossing.parent, crossing.child, crossing.before
    if child.recording.resumed:
        yield from _edit_not_passed_on(crossing)
        return
    for _, task in child.tasks():
        access = child.access(task)
        for name in access.reads:
            if not child.shape.key(name) and name in before and name not in access.probes:
                node = child.shape.node(task.node)
                if node and name not in node.sees and not task.sent:
                    yield crossing.finding("undeclared", name, reader=task.node)
    yield from _read_by_a_tool(crossing)
    node = parent.shape.node(crossing.task.node)
    refused = {name for _, _, failure in child.failures() for name in failure.keys}
    for key in child.shape.keys:
        is_hidden = crossing.is_direct and node is not None and key.name not in node.sees
        if is_hidden and key.name in before and key.in_input and not crossing.task.sent:
            if key.name in refused or reads_before_any_write(child, key.name):
                yield crossing.finding("hidden", key.name)
            continue
        if not is_empty(child.recording.initial.get(key.name)) or key.default:
            continue
        reads = reads_before_any_write(child, key.name)
        if not reads or any(key.name in node.access.writes for node in child.shape.nodes):
            continue  # what it writes itself, it may be meant to start without
        unshared = [name for name in before if not child.shape.key(name)]
        if not is_empty(before.get(key.name)) and not crossing.task.sent:
            variant = "not-an-input" if not key.in_input else "not-passed"
            is_unset = key.name not in child.recording.initial
            certain = not key.in_input or (is_unset and not _is_passed_elsewhere(crossing, key))
            yield crossing.finding(variant, key.name, certain, reader=reads[0].name)
        elif crossing.is_direct and not parent.shape.key(key.name) and unshared:
            near = similar_name(key.name, unshared)
            shares_nothing = len(unshared) == len(before)
            words: Words = {"reader": reads[0].name}
            certain = bool(near) or shares_nothing
            yield crossing.finding("no-source", key.name, certain, **words)


def _read_by_a_tool(crossing: Crossing) -> Iterator[Finding]:
    for use in (use for _, task in crossing.child.tasks() for use in task.tools):
        for name in use.reads:
            if name in crossing.before and not crossing.child.shape.key(name):
                yield crossing.finding("undeclared", name, reader=use.name)


def _is_passed_elsewhere(crossing: Crossing, key: Key) -> bool:
    """Whether another call of this subgraph gets the key, so that its callers know of it."""
    calls = (child for _, task in crossing.parent.tasks() for child in task.children)
    return any(c.shape == crossing.child.shape and c.steps[0].writes_to(key.name) for c in calls)


def _edit_not_passed_on(crossing: Crossing) -> Iterator[Finding]:
    """A paused subgraph goes on from its own checkpoint, whatever its parent holds by then."""
    inner = crossing.child.recording.initial
    for merge in crossing.parent.writes:
        name = merge.key.name
        is_edit = merge.task.node in (START, EDITOR) and merge.new != merge.old
        if is_edit and crossing.child.shape.key(name) and inner.get(name) != merge.new:
            is_read = any(read.is_sure for read in reads_of(crossing.child, name))
            is_undone = crossing.step.merged and crossing.after.get(name) == merge.old
            yield crossing.finding("paused", name, is_read or is_undone, value=brief(merge.value))


def _coming_out(crossing: Crossing, key: Key) -> Iterator[Finding]:
    child, name = crossing.child, key.name
    merges = [m for m in child.writes_to(name) if m.task.node != START and m.new != m.old]
    if not merges or name not in child.final:
        return
    outer, inner = crossing.parent.shape.key(name), child.final[name]
    words: Words = {"writer": merges[-1].task.node, "value": brief(merges[-1].value)}
    if outer is None:
        yield from _kept_private(crossing, name, words)
    elif any(write.key == name for write in crossing.task.writes):
        yield from _removal_undone(crossing, outer, inner, words)
    elif inner != crossing.after.get(name):
        is_chat = isinstance(inner, list) and any(map(is_message, inner))
        is_missed = is_empty(crossing.after.get(name)) and crossing.is_read_later(name)
        if child.recording.to_parent:
            # An agent's own working messages are often meant to stay behind.
            is_redone = any(
                m.step.number > crossing.step.number
                and name not in crossing.parent.access(m.task).reads
                for m in crossing.parent.writes_to(name)
            )
            certain = not is_chat and (outer.reducer is not None or not is_redone)
            yield crossing.finding("command", name, certain, **words)
        elif not key.in_output:
            is_scratch = any(read.follows(merges[0].step) for read in reads_of(child, name))
            is_never_set = is_empty(crossing.parent.final.get(name)) and not is_scratch
            is_never_set &= outer.in_output and not crossing.task.writes
            yield crossing.finding("not-an-output", name, is_missed or is_never_set, **words)
        else:
            task = crossing.task
            is_unused = not (task.writes or task.dropped or task.goto or is_chat)
            yield crossing.finding("not-returned", name, is_unused or is_missed, **words)
    if outer and child.recording.to_parent:
        yield from _left_by_command(crossing, outer, inner, words)


def _left_by_command(
    crossing: Crossing, outer: Key, inner: Snapshot, words: Words
) -> Iterator[Finding]:
    """The `Command` names the key, but lacks what the subgraph's earlier nodes had added to it."""
    is_named = any(write.key == outer.name for write in crossing.task.writes)
    lost = missing_from(crossing.after.get(outer.name), inner)
    if is_named and outer.reducer and lost:
        yield crossing.finding("command", outer.name, not any(map(is_message, lost)), **words)


def _is_unused(crossing: Crossing, name: str) -> bool:
    """Whether one of the user's tools set the key, and nothing in the subgraph reads it."""
    child = crossing.child
    uses = [use for _, task in child.tasks() for use in task.tools]
    is_read = any(name in use.reads for use in uses) or any(
        r.is_sure for r in reads_of(child, name)
    )
    return not is_read and any(use.is_own and name in use.updates for use in uses)


def _kept_private(crossing: Crossing, name: str, words: Words) -> Iterator[Finding]:
    """A subgraph's own key is lost on purpose, unless the parent waits for it by another name."""
    parent = crossing.parent
    if not crossing.is_direct:
        if any(write.key == name for write in crossing.task.dropped) and _is_unused(crossing, name):
            yield crossing.finding("unused", name, **words)
        return
    for step, task in parent.tasks():
        access = parent.access(task)
        is_later = step.number > crossing.step.number and not (task.sent or task.children)
        if is_later and name in access.reads and name not in access.probes:
            yield crossing.finding("private", name, **words)
    unfilled = [
        key.name
        for key in parent.shape.keys
        if is_empty(parent.final.get(key.name))
        and not crossing.child.shape.key(key.name)
        and not any(key.name in node.access.writes for node in parent.shape.nodes)
        and not parent.writes_to(key.name)
    ]
    is_all_dropped = all(
        w.whole(crossing.before) == crossing.before.get(w.key) for w in crossing.task.writes
    )
    near = similar_name(name, unfilled)
    wanted = near or next((key for key in unfilled if crossing.is_read_later(key)), None)
    if wanted and (near or is_all_dropped):
        found = crossing.finding("renamed", name, wanted=wanted, **words)
        yield replace(found, _other_keys=(wanted,))


def _removal_undone(
    crossing: Crossing, outer: Key, inner: Snapshot, words: Words
) -> Iterator[Finding]:
    """The subgraph hands back what is left, and the parent's reducer merges that with the whole."""
    name = outer.name
    written = [w for w in crossing.task.writes if w.key == name]
    if not outer.reducer or any(w.overwrite or w.whole(crossing.before) != inner for w in written):
        return
    child = crossing.child
    given = child.recording.steps[0].applied_to(child.recording.initial).get(name)
    removed = missing_from(inner, given)
    if isinstance(inner, list):  # an item with the same id was edited, not removed
        ids = {id_of(item) for item in inner} - {None}
        removed = [item for item in removed if id_of(item) not in ids]
    after = crossing.after.get(name)
    still_there = [item for item in removed if item not in missing_from(after, given)]
    inner_key = child.shape.key(name)
    if still_there and inner_key and inner_key.reducer:
        words = {**words, "old": brief(still_there), "reducer": outer.reducer}
        yield crossing.finding("removal", name, **words)


@advises("lost-at-border")
def nothing_comes_out(scene: Scene) -> Iterator[Finding]:
    """The output schema's keys were never written, and what was written is left out."""
    if scene.parent or scene.recording.ending != "done":
        return
    merges = [merge for merge in scene.writes if merge.task.node not in (START, EDITOR)]
    unset = [k.name for k in scene.shape.keys if k.in_output and is_empty(scene.final.get(k.name))]
    if merges and not any(merge.key.in_output for merge in merges) and not scene.recording.resumed:
        last = merges[-1]
        is_read = any(read.follows(last.step) for read in reads_of(scene, last.key.name))
        has_writer = any(key in node.access.writes for node in scene.shape.nodes for key in unset)
        if not (is_read or has_writer):
            yield last.finding("lost-at-border.output", value=brief(last.value))

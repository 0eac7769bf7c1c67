"""What a key already holds is written to it again, and its reducer adds it a second time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from statelab.diagnosis.finding import Finding, advises, finds
from statelab.diagnosis.items import (
    LOG_WORDS,
    SHORTENING_WORDS,
    id_of,
    is_message,
    is_record,
    is_removal,
    repeats_of,
    without_metadata,
)
from statelab.diagnosis.scene import EDITOR, Merge, Scene, brief, has_word
from statelab.locale import say
from statelab.recording.model import START, Snapshot, Task
from statelab.recording.snapshots import tag_of


@finds("subgraph-echo", "08_subgraphs")
def subgraph_echo(scene: Scene) -> Iterator[Finding]:
    for merge in scene.merges():
        if _is_echo(merge):
            node = scene.shape.node(merge.task.node)
            entry = "subgraph-echo" if node and node.is_subgraph else "subgraph-echo.wrapped"
            found = merge.finding(entry, old=brief(merge.old))
            if _needs_no_reducer(scene, merge):
                other_fix = say("findings.subgraph-echo.sole-writer.advice", key=merge.key.name)
                found = replace(found, advice=f"{found.advice} {other_fix}")
            yield found


def _needs_no_reducer(scene: Scene, echo: Merge) -> bool:
    """Whether only subgraphs add to the key, one at a time, and each hands back all of it."""
    key = echo.key.name
    whole = {merge.task.node for merge in scene.writes_to(key) if _hands_back_all(merge)}
    if any(key in node.access.writes and node.name not in whole for node in scene.shape.nodes):
        return False
    for merge in scene.writes_to(key):
        if merge.task.node == START:
            if merge.old or scene.recording.checkpointed:  # a later turn's input would replace it
                return False
        elif merge.task.sent or not (merge.is_alone and _hands_back_all(merge)):
            return False
    return True


def _hands_back_all(merge: Merge) -> bool:
    key = merge.key.name
    return any(
        child.steps
        and child.steps[0].applied_to(child.initial).get(key) == merge.old
        and child.final_state().get(key) == merge.value
        and (merge.write.extends_old or any(k.name == key and k.reducer for k in child.shape.keys))
        for child in merge.task.children
    )


def _is_echo(merge: Merge) -> bool:
    key = merge.key.name
    return any(
        child.steps
        and (child.resumed or any(w.value for _, w in child.steps[0].writes_to(key)))
        and _was_added_again(merge)
        and child.final_state().get(key) == merge.value
        for child in merge.task.children
    )


def _was_added_again(merge: Merge) -> bool:
    """Whether the write holds the key's old value, and the reducer kept both."""
    old, new, write = merge.old, merge.new, merge.write
    if not (merge.key.reducer and old) or write.overwrite:
        return False
    if isinstance(old, list):
        if not (write.extends_old and isinstance(new, list)):
            return False
        is_longer = len(new) >= 2 * len(old) + len(write.value)
        # Writes beside this one make the list longer too.
        return is_longer and (merge.is_alone or bool(repeats_of(old[:1], new[len(old) :])))
    if isinstance(old, str):
        repeated = isinstance(write.value, str) and write.value.startswith(old)
        return repeated and new == old + write.value
    if tag_of(old) == tag_of(write.value) == tag_of(new) == "tuple":
        items, written = old["items"], write.value["items"]
        return bool(items) and written[: len(items)] == items and new["items"] == items + written
    numbers = all(isinstance(value, int | float) for value in (old, write.value))
    return numbers and bool(write.value) and new == old + write.value


@finds("resent-values", "03_reducers")
def resent_values(scene: Scene) -> Iterator[Finding]:
    first_writes: dict[tuple[str, str], Snapshot] = {}
    for merge in scene.merges():
        key, task = merge.key.name, merge.task
        if task.node == START:
            if repeated := _resent_history(merge):
                yield merge.finding("resent-values.input", old=brief(repeated))
            continue
        # A node that writes the same items on each pass is repeating itself, not the state.
        repeats_itself = (task.node, key) in first_writes and first_writes[
            task.node, key
        ] == merge.value
        first_writes.setdefault((task.node, key), merge.value)
        access = scene.access(task)
        if _is_echo(merge):
            continue
        if not _was_added_again(merge):
            # Messages that are built anew from the old ones get new ids.
            repeated = _resent_history(merge) if key in access.reads and not repeats_itself else []
            if repeated and len(repeated) == len(merge.old) and tag_of(repeated[0]) == "message":
                yield merge.finding("resent-values", old=brief(repeated))
        elif merge.write.is_old_object or (
            access.returns_state and key not in access.writes and merge.value == merge.old
        ):
            entry = "resent-values.state" if access.returns_state else "resent-values"
            yield merge.finding(entry, old=brief(merge.old))
        elif not repeats_itself and (key in access.reads or not access.reads_known):
            if isinstance(merge.old, int | float):
                # Any amount looks like a total. Without the source's word, `intentions` decides.
                if key in access.builds_on:
                    words = {"old": merge.old, "value": merge.value, "new": merge.new}
                    yield merge.finding("resent-values.total", certain=False, **words)
            else:
                certain = merge.value != merge.old or len(merge.old) > 1
                yield merge.finding("resent-values", certain=certain, old=brief(merge.old))


def _resent_history(merge: Merge) -> list[Snapshot]:
    """The start of the thread's list, if the input brought it again. Ids don't count."""
    old, new = merge.old, merge.new
    if not (merge.key.reducer and isinstance(old, list) and isinstance(new, list)):
        return []
    added = new[len(old) :]
    count = 0
    for earlier, later in zip(old, added, strict=False):
        if _without_id(earlier) != _without_id(later):
            break
        count += 1
    # The same input twice is no mistake. A resent history has something new after it.
    return old[:count] if count < len(added) and count >= min(2, len(old)) else []


def _without_id(item: Snapshot) -> Snapshot:
    return (item["role"], item["content"]) if tag_of(item) == "message" else item


@advises("subgraph-echo")
@advises("resent-values")
def held_twice(scene: Scene) -> Iterator[Finding]:
    """The subtler ways in which a key comes to hold one thing twice."""
    for merge in scene.writes:
        if merge.key.reducer and merge.old and not merge.write.overwrite:
            yield from _total_sent(scene, merge)
            if isinstance(merge.old, list) and isinstance(merge.new, list):
                yield from _list_nested(merge)
                yield from _given_its_own_output(scene, merge)
                yield from _turn_sent_again(scene, merge)
                yield from _worker_returns_its_item(merge)
                yield from _old_items_sent(scene, merge)
                yield from _copy_added(scene, merge)


def _total_sent(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """The writer has done the adding itself, and the reducer does it again."""
    access, old, value = scene.access(merge.task), merge.old, merge.value
    by_edit = merge.task.node == EDITOR
    if not (merge.key.name in access.builds_on or by_edit):
        return
    if type(old) in (int, float) and type(value) in (int, float):
        together = sum(
            w.value
            for _, w in merge.step.writes_to(merge.key.name)
            if type(w.value) in (int, float)
        )
        if value and merge.new == old + together:
            words = {"old": old, "value": value, "new": merge.new}
            yield merge.finding("resent-values.total", certain=not by_edit, **words)
    elif _was_added_again(merge):
        yield merge.finding("resent-values.edit" if by_edit else "resent-values", old=brief(old))


def _given_its_own_output(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """A subgraph that keeps its state gets the parent's copy of it as the next input."""
    is_input = merge.task.node == START and scene.parent and scene.recording.continued
    if is_input and len(merge.old) > 1 and _was_added_again(merge):
        yield merge.finding("subgraph-echo.kept", old=brief(merge.old))


def _turn_sent_again(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """The input brings a reply that the thread has, with the message before it."""
    if merge.task.node == START and scene.parent is None:
        known = set(
            pairwise(repr(without_metadata(item)) for item in merge.old if is_message(item))
        )
        for pair in pairwise(item for item in merge.new[len(merge.old) :] if is_message(item)):
            if pair[1]["role"] == "ai" and tuple(repr(without_metadata(m)) for m in pair) in known:
                yield merge.finding("resent-values.input", old=brief(list(pair)))
                return


def _worker_returns_its_item(merge: Merge) -> Iterator[Finding]:
    """The list of things to do is also the list that the workers add to."""

    def is_own_item(task: Task, value: Snapshot) -> bool:
        given = [
            part for sent in task.sent for part in (sent.values() if is_record(sent) else [sent])
        ]
        return (
            isinstance(value, list)
            and len(value) == 1
            and value[0] in given
            and value[0] in merge.old
        )

    if merge.task.sent and is_own_item(merge.task, merge.write.value):
        writes = merge.step.writes_to(merge.key.name)
        is_added = merge.task is writes[0][0] and len(merge.new) == len(merge.old) + len(writes)
        if is_added and all(is_own_item(task, write.value) for task, write in writes):
            yield merge.finding("resent-values.sent", old=brief(merge.new[len(merge.old) :]))


def _list_nested(merge: Merge) -> Iterator[Finding]:
    if merge.write.extends_old and merge.value in merge.new[len(merge.old) :]:
        entry = "subgraph-echo.nested" if merge.task.children else "resent-values.nested"
        yield merge.finding(entry, reducer=merge.key.reducer, value=brief(merge.value))


def _old_items_sent(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """A filtered, sorted or shortened copy of the list is written, and added to it."""
    old, value, access = merge.old, merge.value, scene.access(merge.task)
    if not isinstance(value, list) or len(old) < 2 or merge.key.name in access.constants:
        return
    again = repeats_of(old, value)
    if not again or len(repeats_of(again, merge.new[len(old) :])) < len(again):
        return
    if merge.task.node == EDITOR:
        yield merge.finding("resent-values.edit", certain=len(again) > 1, old=brief(again))
    elif merge.key.name in access.reads and not merge.task.children:
        # What the node wrote itself on an earlier pass, it may simply have found again.
        earlier = scene.writes_to(merge.key.name)
        own = [m for m in earlier if m.task.node == merge.task.node and m.step is not merge.step]
        repeats_itself = any(m.step.number < merge.step.number and m.value == value for m in own)
        only_old = (
            len(again) == len(value) and (len(again) > 1 or access.narrows) and not repeats_itself
        )
        says_so = has_word(merge.task.node, SHORTENING_WORDS)
        inherited = bool(repeats_of(scene.recording.initial.get(merge.key.name), again))
        certain = says_so or (only_old and not (inherited and scene.recording.continued))
        yield merge.finding("resent-values.part", certain=certain, old=brief(again))


def _copy_added(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """A new version of an item is added beside the item with the same id."""
    added = merge.new[len(merge.old) :] if merge.new[: len(merge.old)] == merge.old else []
    if not any(map(id_of, added)) or merge.write.extends_old:
        return
    by_id = {id_of(item): item for item in merge.old}
    means_to = merge.task.node == EDITOR or merge.key.name in scene.access(merge.task).reads
    means_to &= not has_word(merge.key.name, LOG_WORDS)
    for item in added:
        earlier = by_id.get(id_of(item)) if id_of(item) else None
        if (
            earlier is not None
            and not is_removal(item)
            and without_metadata(earlier) != without_metadata(item)
        ):
            entry = "resent-values.same-id" if is_message(item) else "resent-values.same-record"
            words = {"id": brief(id_of(item)), "reducer": merge.key.reducer}
            yield merge.finding(entry, certain=is_message(item) or means_to, **words)

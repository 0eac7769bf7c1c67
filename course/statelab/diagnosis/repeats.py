"""What a key already holds is written to it again, and its reducer adds it a second time."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, finds
from statelab.diagnosis.scene import Merge, Scene, brief
from statelab.recording.model import START, Access, Snapshot
from statelab.recording.snapshots import tag_of


@finds("subgraph-echo", "08_subgraphs")
def subgraph_echo(scene: Scene) -> Iterator[Finding]:
    for merge in scene.merges():
        if _is_echo(merge):
            node = scene.shape.node(merge.task.node)
            entry = "subgraph-echo" if node and node.is_subgraph else "subgraph-echo.wrapped"
            yield merge.finding(entry, old=brief(merge.old))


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
        return len(new) >= 2 * len(old) + len(write.value)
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
        habit = (task.node, key) in first_writes and first_writes[task.node, key] == merge.value
        first_writes.setdefault((task.node, key), merge.value)
        node = scene.shape.node(task.node)
        access = node.access if node else Access()
        if _is_echo(merge):
            continue
        if not _was_added_again(merge):
            # Messages that are built anew from the old ones get new ids.
            repeated = _resent_history(merge) if key in access.reads and not habit else []
            if repeated and len(repeated) == len(merge.old) and tag_of(repeated[0]) == "message":
                yield merge.finding("resent-values", old=brief(repeated))
        elif merge.write.is_old_object or (
            access.returns_state and key not in access.writes and merge.value == merge.old
        ):
            yield merge.finding("resent-values", old=brief(merge.old))
        elif not habit and (key in access.reads or not access.reads_known):
            if isinstance(merge.old, int | float):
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
    # The same input twice is a habit. A history comes with something new after it.
    return old[:count] if count < len(added) and count >= min(2, len(old)) else []


def _without_id(item: Snapshot) -> Snapshot:
    return (item["role"], item["content"]) if tag_of(item) == "message" else item

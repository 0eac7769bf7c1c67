"""Behaviour that is a mistake only against an intention. Given the value that was expected of a
key, these rules say which way of merging kept it from coming about."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from statelab.diagnosis.finding import Finding, finds, rules_in
from statelab.diagnosis.items import CLEARING_WORDS, is_custom_reducer, is_message, is_record
from statelab.diagnosis.scene import Merge, Scene, Words, brief, finding, has_word
from statelab.recording.model import START, Recording, Snapshot
from statelab.recording.snapshots import tag_of


@dataclass(frozen=True)
class Miss:
    """A key that did not end with the value that was expected."""

    recording: Recording
    key: str
    expected: Snapshot
    is_expected: Callable[[Snapshot], bool]


def explain(miss: Miss) -> Finding | None:
    merges = [merge for merge in Scene(miss.recording).merges() if merge.key.name == miss.key]
    found = [first for rule in rules_in(__name__) for first in islice(rule(miss, merges), 1)]
    if found and found[0]._entry == "not-replaced.no-ids":  # the others only look like the cause
        return replace(found[0], _covers=tuple(other.code for other in found[1:2]))
    return found[0] if found else None


def _finding_at(entry: str, merge: Merge, **values: object) -> Finding:
    reducer = merge.key.reducer
    return merge.finding(entry, certain=False, old=brief(merge.old), reducer=reducer, **values)


@finds("not-replaced", "05_messages_state")
def _ids_ignored(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    """A message should have taken an earlier one's place, and the reducer only appends."""
    for merge in merges:
        if merge.key.reducer not in (None, "add_messages") and (gone := _displaced(miss, merge)):
            yield _finding_at("not-replaced.no-ids", merge, **gone)


def _displaced(miss: Miss, merge: Merge) -> dict[str, str]:
    """The message that is in the place where an added one was expected, with the ids of both."""
    old, new, expected = merge.old, merge.new, miss.expected
    if not all(isinstance(value, list) for value in (old, new, expected)):
        return {}
    for added in filter(is_message, new[len(old) :]):
        for index, (earlier, wanted) in enumerate(zip(old, expected, strict=False)):
            if not (is_message(earlier) and _text(wanted) == _text(added) != _text(earlier)):
                continue
            # Had the earlier one only been one too many, the list would not match with it replaced.
            replaced = [*old[:index], added, *old[index + 1 :]]
            rest = [
                item
                for item in miss.recording.final_state()[miss.key][len(old) :]
                if item is not added
            ]
            if earlier["role"] == added["role"] and miss.is_expected(replaced + rest):
                ids = {"old_id": brief(earlier["id"]), "new_id": brief(added["id"])}
                return {"earlier": brief(earlier), "added": brief(added), **ids}
    return {}


@finds("not-cleared", "04_reducer_patterns")
@finds("not-trimmed", "05_messages_state")
def _not_shortened(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    expected = _parts(miss.expected)
    for merge in merges:
        if not (merge.key.reducer and merge.old) or merge.write.overwrite:
            continue
        if all(part in expected for part in _parts(merge.old)):
            continue
        value = merge.value
        if value in ([], {}):
            keeps_some = any(part in expected for part in _parts(merge.old))
            if not keeps_some and len(expected) < len(_parts(merges[-1].new)):
                yield _finding_at("not-cleared", merge, value=brief(value))
        elif (
            isinstance(value, list)
            and isinstance(merge.old, list)
            and len(value) < len(merge.old)
            and all(item in merge.old for item in value)
        ):
            messages = merge.key.reducer == "add_messages"
            yield _finding_at("not-trimmed" if messages else "not-trimmed.list", merge)


@finds("not-cleared", "04_reducer_patterns")
def _not_zeroed(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    for merge in filter(_adds_zero, merges):
        final = merges[-1].new
        is_reset = has_word(merge.task.node, CLEARING_WORDS) and type(final) in (int, float)
        if is_reset and miss.is_expected(final - merge.old):
            yield _finding_at("not-cleared", merge, value=brief(merge.value))


def _adds_zero(merge: Merge) -> bool:
    return type(merge.old) in (int, float) and merge.value == 0 != merge.old == merge.new


@finds("left-over", "10_checkpoints")
def _left_over(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    recording, key, expected = miss.recording, miss.key, miss.expected
    old = recording.initial.get(key)
    if not (recording.continued and old) or recording.resumed:
        return
    final: Snapshot = recording.final_state().get(key)
    stale = [p for p in _parts(old) if p in _parts(final) and p not in _parts(expected)]
    are_numbers = isinstance(old, int | float) and isinstance(final, int | float)
    counted = are_numbers and miss.is_expected(final - old)
    unwanted = not merges and (not expected or tag_of(expected) == "opaque")  # empty, or ABSENT
    if not (unwanted or stale or counted):
        return
    entry, words = "left-over", Words(old=brief(old))
    if stale and _outlives_a_turn(miss, merges, stale):
        entry = "left-over.part"
        words["stale"] = brief(dict(stale) if is_record(old) else stale)
    elif stale and merges and is_custom_reducer(merges[0].key.reducer):
        entry, words["reducer"] = "left-over.reducer", merges[0].key.reducer
    yield finding(entry, recording.steps[0], key, [START], certain=False, **words)


def _outlives_a_turn(miss: Miss, merges: list[Merge], stale: list[Snapshot]) -> bool:
    """Whether some of the old value is to stay, or the turn did write the entries that are stale.
    Either way, it isn't a reset that is missing."""
    old = miss.recording.initial[miss.key]
    written = [part for merge in merges for part in _parts(merge.write.value)]
    if any(part in _parts(miss.expected) and part not in written for part in _parts(old)):
        return True
    named = {name for merge in merges if is_record(merge.value) for name in merge.value}
    return is_record(old) and all(name in named for name, _ in stale)


@finds("not-replaced", "05_messages_state")
def _not_replaced(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    for merge in merges:
        if (
            merge.key.reducer == "add_messages"
            and merge.task.node != START
            and (gone := _displaced(miss, merge))
        ):
            yield _finding_at("not-replaced", merge, **gone)


@finds("overwritten", "03_reducers")
def _overwritten(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    if not merges or merges[0].key.reducer or merges[0].key.ignored_reducer:
        return
    values = [merges[0].old, *(merge.value for merge in merges)]
    summed = all(type(v) in (int, float) for v in values[1:]) and miss.is_expected(sum(values[1:]))
    for merge in merges:
        if not merge.old or merge.write.extends_old:
            continue
        lost = [part for part in _parts(merge.old) if part not in _parts(merges[-1].new)]
        if summed or any(part in _parts(miss.expected) for part in lost):
            yield _finding_at("overwritten", merge)
    for earlier, later in pairwise(merges):
        # A node that replaces its own right value ran once too often, which is another matter.
        by_another = earlier.task.node not in (START, later.task.node)
        if by_another and miss.is_expected(earlier.new) and not miss.is_expected(later.new):
            yield _finding_at("overwritten.right-value", later)


def _parts(snapshot: Snapshot) -> list[Snapshot]:
    """A collection's items, with messages cut down to their text."""
    if isinstance(snapshot, list):
        return [_text(item) for item in snapshot]
    if tag_of(snapshot) in ("set", "frozenset", "tuple"):
        return list(snapshot["items"])
    return list(snapshot.items()) if isinstance(snapshot, dict) and not tag_of(snapshot) else []


def _text(item: Snapshot) -> Snapshot:
    if tag_of(item) == "message":
        return item["content"]
    return item["items"][1] if tag_of(item) == "tuple" and len(item["items"]) == 2 else item


@finds("resent-values", "03_reducers")
def _totals_sent(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    """The key would be as expected, had a node written only the difference from what it held."""
    if not all(m.key.reducer and type(m.value) in (int, float) for m in merges):
        return
    scene = Scene(miss.recording)
    for node in dict.fromkeys(merge.task.node for merge in merges if merge.task.node != START):
        own = [m for m in merges if m.task.node == node and not m.write.overwrite]
        added = [m for m in own if type(m.old) in (int, float) and m.old]
        if not added or any(m.new != m.old + m.value for m in added):
            continue
        if any(_adds_zero(m) and m.task.node != node for m in merges):
            continue  # a reset that failed would explain it as well
        first, final = added[0], merges[-1].new
        access = scene.access(first.task)
        may_read = miss.key in access.reads or not access.reads_known
        if may_read and first.value and miss.is_expected(final - sum(m.old for m in added)):
            yield _finding_at("resent-values.total", first, value=first.value, new=first.new)


@finds("accumulated", "03_reducers")
def _accumulated(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    for merge in merges[-1:]:
        counted_on = isinstance(merge.old, int | float) and merge.old == merge.value
        if merge.key.reducer and merge.old and miss.is_expected(merge.value) and not counted_on:
            yield _finding_at("accumulated", merge)


@finds("started-empty", "04_reducer_patterns")
def _started_empty(miss: Miss, merges: list[Merge]) -> Iterator[Finding]:
    for first in merges[:1]:
        if first.key.reducer and first.old == 0 == merges[-1].new and all(m.value for m in merges):
            yield _finding_at("started-empty", first)

"""Follows each write through its reducer: is the outcome one that its writer can have meant?"""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import (
    CLEARING_WORDS,
    LOG_WORDS,
    RESETTING_WORDS,
    SHORTENING_WORDS,
    as_list,
    id_of,
    is_empty,
    is_message,
    is_record,
    is_removal,
    missing_from,
    repeats_of,
)
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import EDITOR, Merge, Scene, Words, brief, has_word
from statelab.recording.model import START, Snapshot
from statelab.recording.snapshots import kind_of


@advises("lost-write", "04_reducer_patterns")
@advises("not-cleared")
@advises("not-trimmed")
@advises("started-empty")
def every_write(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes:
        if merge.write.overwrite:
            continue
        yield from _removal_stored(merge)
        if not merge.key.reducer or merge.key.name not in merge.before:
            continue
        if is_empty(merge.value):
            yield from _cleared_nothing(scene, merge)
        else:
            yield from _removed_nothing(scene, merge)
            yield from _did_not_arrive(scene, merge)
            yield from _inner_entries_lost(scene, merge)
            yield from _order_lost(merge)


def _words(merge: Merge) -> Words:
    values = {"old": merge.old, "value": merge.value, "new": merge.new}
    return {"reducer": merge.key.reducer, **{name: brief(v) for name, v in values.items()}}


def _removal_stored(merge: Merge) -> Iterator[Finding]:
    written = as_list(merge.write.value)
    held = merge.new if isinstance(merge.new, list) else []
    if any(map(is_removal, written)) and any(map(is_removal, held)):
        yield merge.finding("not-trimmed.removal-stored")


def _cleared_nothing(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """An empty write means "nothing to add" as often as "empty this". Its writer tells which."""
    if is_empty(merge.old) or merge.new != merge.old:
        return
    key, node, access = merge.key.name, merge.task.node, scene.access(merge.task)
    later = [r for r in reads_of(scene, key) if r.is_sure and r.follows(merge.step)]
    routers = [read.name for read in later if read.is_router]
    if routers and scene.recording.ending == "limit" and node != START:
        yield merge.finding("not-cleared.loop", router=routers[0], **_words(merge))
        return
    is_chat = isinstance(merge.old, list) and is_message(merge.old[0])
    # A node whose every write of the key is the same empty literal has nothing else in mind.
    always = key in access.constants and not merge.task.sent and merge.value is not None
    if node == EDITOR:
        certain = True
    elif has_word(node, CLEARING_WORDS):
        certain = _is_meant_to_clear(scene, merge)
    elif node == START:
        certain = scene.parent is None and bool(later) and merge.value is not None
        certain &= not (is_chat or has_word(key, LOG_WORDS))
    elif kind_of(merge.value) == "number":  # a step may well cost nothing
        certain = always and bool(routers)
    else:
        certain = always and not is_chat and (bool(later) or key in access.reads)
    entry = "not-cleared.input" if node == START else "not-cleared"
    yield merge.finding(entry, certain=certain, **_words(merge))


def _is_meant_to_clear(scene: Scene, merge: Merge) -> bool:
    """A node with such a name may also work out what to remove, and find nothing this time."""
    key, node, access = merge.key.name, merge.task.node, scene.access(merge.task)
    if access.returns_state or (key in access.writes and key not in access.constants):
        return False
    if key in access.constants and access.writes_known:
        return True
    # The source doesn't show all that it writes, as with a middleware's hook.
    may_list_removals = isinstance(merge.value, list | dict) and not _is_operator(merge)
    is_always_empty = all(is_empty(m.value) for m in scene.writes_to(key) if m.task.node == node)
    return has_word(node, RESETTING_WORDS) and is_always_empty and not may_list_removals


def _is_operator(merge: Merge) -> bool:
    """Whether the reducer is one of Python's own, to which no value means "remove"."""
    return str(merge.key.reducer).startswith("operator.")


def _removed_nothing(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """The write is a part of the old value, as if it were to take the place of the whole."""
    old, value, node = merge.old, merge.value, merge.task.node
    if merge.task.children or merge.write.extends_old or node == START:
        return
    access = scene.access(merge.task)
    reads = merge.key.name in access.reads
    may_read = reads or not access.reads_listed
    says_so = node == EDITOR or (
        may_read and has_word(node, f"{SHORTENING_WORDS} {CLEARING_WORDS} summar")
    )
    if is_record(old) and is_record(value):
        is_part = len(value) < len(old) and all(old.get(k, ...) == v for k, v in value.items())
        if is_part and merge.new == old:
            certain = says_so or (reads and access.narrows)
            gone = brief([name for name in old if name not in value])
            yield merge.finding("not-trimmed.dict", certain=certain, gone=gone, **_words(merge))
    elif isinstance(old, list) and isinstance(value, list) and isinstance(merge.new, list):
        kept = repeats_of(old, value)
        # Where they were added a second time, that is what is told.
        if not kept or len(kept) >= len(old) or len(merge.new) > len(old) + len(value) - len(kept):
            return
        if (
            len(value) < len(old)
            and merge.new[: len(old)] == old
            and (reads or says_so or len(kept) > 1)
        ):
            is_chat = all(map(is_message, kept))
            certain = says_so or (len(kept) > 1 and (is_chat or (reads and kept == value)))
            entry = "not-trimmed" if merge.key.reducer == "add_messages" else "not-trimmed.list"
            yield merge.finding(entry, certain=certain, **_words(merge))


def _did_not_arrive(scene: Scene, merge: Merge) -> Iterator[Finding]:
    key, value = merge.key, merge.value
    if not merge.is_alone:
        yield from _lost_to_sibling(merge)
    if merge.new != merge.old or value == merge.old or key.reducer == "add_messages":
        return
    is_scalar = kind_of(value) in ("number", "str", "bool") and kind_of(value) == kind_of(merge.old)
    if is_scalar and not merge.old:
        # A sum that is kept from going below 0 stays there rightly. A maximum doesn't.
        negative = isinstance(value, int | float) and value < 0
        is_extreme = not negative or has_word(f"{key.reducer} {key.name}", "max best high")
        always = all(m.value and not m.new for m in scene.writes_to(key.name))
        certain = is_extreme and always and not scene.recording.continued
        yield merge.finding("started-empty.stuck", certain=certain, **_words(merge))
    elif any(other != value for other in _values_in_step(merge)):
        return  # another write may have undone this one, after the reducer had applied it
    elif is_scalar or missing_from(merge.new, value):
        yield merge.finding("lost-write", certain=False, **_words(merge))


def _values_in_step(merge: Merge) -> list[Snapshot]:
    return [write.whole(merge.before) for _, write in merge.step.writes_to(merge.key.name)]


def _applied_in_turn(merge: Merge) -> set[str]:
    """The entries of a dict whose writes in this step may all have applied, though one of them
    equals the outcome: one may be an order to remove, such as `None`, or they add up to it."""
    if _is_operator(merge) or not is_record(merge.new):
        return set()
    written: dict[str, list[Snapshot]] = {}
    for record in filter(is_record, _values_in_step(merge)):
        for entry, item in record.items():
            written.setdefault(entry, []).append(item)
    old = merge.old if is_record(merge.old) else {}
    held = {kind_of(item) for item in (*old.values(), *merge.new.values())}
    applied = set()
    for entry, items in written.items():
        kinds, terms = set(map(kind_of, items)), [old.get(entry, 0), *items]
        may_remove = bool(kinds - held) and (len(kinds) > 1 or kinds == {"None"} or entry in old)
        are_numbers = all(type(term) in (int, float) for term in terms)
        if may_remove or (are_numbers and sum(terms) == merge.new.get(entry, 0)):
            applied.add(entry)
    return applied


def _meant_to_stay(merge: Merge) -> Snapshot:
    """The part of the write that should be in the key after the step."""
    value = merge.value
    if is_record(value):
        applied = _applied_in_turn(merge)
        return {entry: item for entry, item in value.items() if entry not in applied}
    if isinstance(value, list) and merge.key.reducer == "add_messages":
        return [item for item in value if not is_removal(item)]
    return value


def _lost_to_sibling(merge: Merge) -> Iterator[Finding]:
    """Of the writes of one step, the reducer kept another in place of this one."""
    name, value, old = merge.key.name, merge.value, merge.old
    if value == old:
        return
    value = _meant_to_stay(merge)
    for task, write in merge.step.writes_to(name):
        if write is merge.write:
            continue
        rival = write.whole(merge.before)
        words: Words = {**_words(merge), "rival": task.node}
        if task.node == merge.task.node:  # numbered as in the timeline
            twins = [id(each) for each in merge.step.tasks if each.node == task.node]
            for role, each in (("node", merge.task), ("rival", task)):
                words[role] = f"{task.node} #{twins.index(id(each)) + 1}"
        if write.overwrite:
            yield merge.finding("lost-write.overwrite", **words)
        elif has_word(str(merge.key.reducer), "best max min pick choose"):
            continue  # it is there to keep one
        elif rival == merge.new and _brings_more(value, old, rival):
            yield merge.finding("lost-write.parallel", **words)
        elif is_record(value) and is_record(rival) and is_record(merge.new):
            for entry in (entry for entry in value if entry in rival):
                is_new = not is_record(old) or old.get(entry, ...) != value[entry]
                is_lost = value[entry] != rival[entry] == merge.new.get(entry, ...)
                if is_new and is_lost and not _contains(rival[entry], value[entry]):
                    words |= {"name": brief(entry), "value": brief(value[entry])}
                    yield merge.finding("lost-write.parallel-entry", **words)


def _brings_more(value: Snapshot, old: Snapshot, rival: Snapshot) -> bool:
    """Whether the write has items of its own, which neither the key nor its rival has."""
    lost = missing_from(rival, value)
    return any(item in missing_from(old, value) for item in lost) if old else bool(lost)


def _contains(whole: Snapshot, part: Snapshot) -> bool:
    same_kind = kind_of(whole) == kind_of(part) and kind_of(part) in ("list", "dict", "set")
    return same_kind and not missing_from(whole, part)


def _inner_entries_lost(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """Merging dicts goes one level deep, so an inner dict is replaced whole."""
    old, value, new = merge.old, merge.value, merge.new
    if not (is_record(old) and is_record(value) and is_record(new)):
        return
    for entry, inner in value.items():
        earlier = old.get(entry)
        if not (is_record(inner) and is_record(earlier) and inner and new.get(entry) == inner):
            continue
        if gone := [name for name in earlier if name not in inner]:
            words: Words = {**_words(merge), "name": brief(entry), "gone": brief(gone)}
            # A writer that has looked at the old value may have left those out on purpose.
            is_blind = merge.key.name not in scene.access(merge.task).reads
            is_partial = inner.keys() < earlier.keys() or not inner.keys() & earlier.keys()
            is_redone = any(
                m.task.node == merge.task.node and m.step.number < merge.step.number
                for m in scene.writes_to(merge.key.name)
            )
            certain = is_blind and is_partial and not is_redone
            yield merge.finding("lost-write.inner", certain=certain, **words)


def _order_lost(merge: Merge) -> Iterator[Finding]:
    """Messages are written in a new order, and `add_messages` leaves known ids where they are."""
    if merge.key.reducer != "add_messages" or merge.write.extends_old or merge.task.children:
        return
    if not all(isinstance(value, list) for value in (merge.old, merge.value, merge.new)):
        return
    if len(merge.value) < 2:
        return
    known = {id_of(item): place for place, item in enumerate(merge.new)}
    places = [known[id_of(item)] for item in merge.value if id_of(item) in known]
    # An old message is written unchanged only for the sake of its place.
    if places != sorted(places) and repeats_of(merge.old, merge.value):
        yield merge.finding("lost-write.order")

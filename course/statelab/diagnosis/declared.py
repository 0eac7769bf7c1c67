"""Did what the schema declares take effect: each key's reducer, its type and its default?"""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import fields_of, is_empty, is_removal, missing_from
from statelab.diagnosis.readers import first_write, reads_before_any_write, reads_of
from statelab.diagnosis.scene import Merge, Scene, Words, brief, finding, join_names, names_type_of
from statelab.recording.model import START, Key, Snapshot
from statelab.recording.snapshots import kind_of, type_of

_COLLECTIONS = {"list", "dict", "set", "tuple"}
_MESSAGE_FIELDS = ("content", "text", "tool_calls", "type", "id", "pretty_print")


@advises("broken-reducer", "04_reducer_patterns")
def broken_reducer(scene: Scene) -> Iterator[Finding]:
    for key in scene.shape.keys:
        words: Words = {"reducer": key.reducer}
        # A step that fails on the reducer's result is never merged, so its source has to tell.
        steps = (
            [s for s in scene.recording.steps if s.writes_to(key.name)] if key.reducer_fault else []
        )
        starts_unset = key.name not in scene.recording.initial
        writers = [(step, task) for step in steps for task, _ in step.writes_to(key.name)]
        if starts_unset:
            writers = writers[1:]  # the first write is stored without the reducer
        for step, task in writers[:1]:
            if key.reducer_fault == "returns-none" or not starts_unset:  # else: it is set once
                entry = f"broken-reducer.{key.reducer_fault}"
                yield finding(entry, step, key.name, [task.node], **words)
        for merge in scene.writes_to(key.name) if key.reducer else ():
            if _gave_none(merge):
                yield merge.finding("broken-reducer.returns-none", **words)
                break


def _gave_none(merge: Merge) -> bool:
    """A reducer may return None for a word such as "clear", but not for a value like the old."""
    if merge.new is not None or merge.key.name not in merge.after or not merge.is_alone:
        return False
    kind = kind_of(merge.value)
    fits = kind == kind_of(merge.old) or (kind in merge.key.kinds and "None" not in merge.key.kinds)
    may_clear = "None" in merge.key.kinds and (is_empty(merge.value) or kind == "str")
    return merge.value is not None and fits and not (may_clear or merge.write.overwrite)


@advises("skipped-reducer", "04_reducer_patterns")
def skipped_reducer(scene: Scene) -> Iterator[Finding]:
    """A key that starts without a value stores its first write as it comes."""
    for key in scene.shape.keys:
        if not key.reducer or key.name in scene.recording.initial:
            continue
        step = first_write(scene, key.name)
        for task, write in step.writes_to(key.name)[:1] if step else ():
            is_raw_chat = key.reducer == "add_messages" and _is_raw(write.value)
            failed = is_raw_chat and any(
                names_type_of(failure, item)
                for _, _, failure in scene.failures()
                for item in write.value
            )
            if (
                step
                and not write.overwrite
                and (failed or _mistyped_value(key, write.value) is not None)
            ):
                words: Words = {"reducer": key.reducer, "value": brief(write.value)}
                yield finding("skipped-reducer", step, key.name, [task.node], **words)


def _is_raw(value: Snapshot) -> bool:
    return isinstance(value, list) and any(kind_of(item) != "message" for item in value)


def _mistyped_value(key: Key, value: Snapshot, start: int = 0) -> list[Snapshot] | None:
    """The value, or its first item from `start` on, if it is of a kind that the type rules out."""
    if _is_ruled_out(value, key.kinds):
        return [value]
    items = value[start:] if isinstance(value, list) else []
    return next(
        ([i] for i in items if _is_ruled_out(i, key.item_kinds) and not is_removal(i)), None
    )


def _is_ruled_out(value: Snapshot, kinds: tuple[str, ...]) -> bool:
    if kind_of(value) == "opaque":
        return type_of(value) == "coroutine" or (bool(kinds) and "generator" in type_of(value))
    return bool(kinds) and value is not None and kind_of(value) not in kinds


@advises("wrong-type", "06_state_schemas")
def wrong_type(scene: Scene) -> Iterator[Finding]:
    """Nothing checks a TypedDict's or a dataclass's types, so a wrong one fails later or never."""
    for merge in scene.writes:
        key, new = merge.key, merge.new
        if key.name not in merge.after or (merge.new == merge.old and key.name in merge.before):
            continue
        grew = isinstance(merge.old, list) and isinstance(new, list) and len(new) > len(merge.old)
        start = len(merge.old) if grew and key.reducer else 0
        mistyped = _mistyped_value(key, new, start) or _nested_by_reducer(merge)
        if mistyped and (merge.is_alone or _wrote_item(merge, mistyped[0])):
            if not scene.shape.validates or kind_of(mistyped[0]) == "opaque":
                yield _wrong_type(scene, merge, mistyped[0])
        else:
            yield from _crashed_a_reader(scene, merge, start)


def _wrote_item(merge: Merge, item: Snapshot) -> bool:
    return item == merge.value or (isinstance(merge.value, list) and item in merge.value)


def _nested_by_reducer(merge: Merge) -> list[Snapshot] | None:
    """In a list whose items may be anything, one list among items that are none."""
    old, value = merge.old, merge.value
    if merge.key.item_kinds or not all(isinstance(v, list) for v in (old, value, merge.new)):
        return None
    is_flat = bool(old) and not any(isinstance(item, list) for item in old)
    return [value] if is_flat and merge.new == [*old, value] else None


def _wrong_type(scene: Scene, merge: Merge, mistyped: Snapshot) -> Finding:
    key, kind = merge.key, kind_of(mistyped)
    is_item = mistyped is not merge.new
    allowed = set(key.item_kinds if is_item else key.kinds)
    reads = [r for r in reads_of(scene, key.name) if r.follows(merge.step)]
    failed = any(read.task.error and names_type_of(read.task.error, mistyped) for read in reads)
    decides = any(r.is_sure and (r.is_router or key.name in r.access.compares) for r in reads)
    entry, certain = "wrong-type.item" if is_item else "wrong-type", failed
    if kind == "opaque":
        entry, certain = "wrong-type.unfinished", True
    elif is_item and kind == "list":
        entry, certain = "wrong-type.nested" if mistyped == merge.value else entry, True
    elif is_item and "message" in allowed:
        entry = "wrong-type.not-a-message"
    elif is_item and kind == "message":
        certain |= key.reducer == "add_messages" and merge.write.was_text
        entry = "wrong-type.made-a-message" if certain and not failed else entry
    elif not is_item:
        # Loose annotations are common, so it takes a use of the value to make one a mistake.
        is_single = not allowed & {*_COLLECTIONS, "object"}
        certain |= decides and is_single
        certain |= is_single and any(
            child.final_state() == mistyped for child in merge.task.children
        )
        certain |= is_single and kind in ("tuple", "message") and merge.task.node != START
    words: Words = {"value": brief(mistyped), "type": type_of(mistyped), "needed": key.type}
    return merge.finding(entry, certain=certain, reducer=key.reducer, **words)


def _crashed_a_reader(scene: Scene, merge: Merge, start: int) -> Iterator[Finding]:
    """The declared type allows it, or says nothing, but the run failed on this very value."""
    key = merge.key
    for step, task, failure in scene.failures():
        # A router sees the writes of its own step.
        first_to_see = merge.step.number if failure.during == "router" else merge.step.number + 1
        if task is None or step.number < first_to_see:
            continue
        if scene.final.get(key.name) != merge.new or not isinstance(merge.new, list | None):
            continue
        if not any(r.task is task and r.is_sure for r in reads_of(scene, key.name)):
            continue
        wants_message = bool(failure.keys) and failure.keys[0] in _MESSAGE_FIELDS
        odd = [
            i
            for i in (merge.new or [])[start:]
            if kind_of(i) != "message" and names_type_of(failure, i)
        ]
        if wants_message and odd and key.reducer != "add_messages":
            words: Words = {"value": brief(odd[-1]), "type": type_of(odd[-1])}
            yield merge.finding("wrong-type.not-a-message", **words)
        elif merge.new is None and merge.old and names_type_of(failure, None) and not key.reducer:
            yield merge.finding("overwritten.none", old=brief(merge.old))


@advises("ignored-reducer")
def inner_reducer(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes:
        old, new = fields_of(merge.old), fields_of(merge.new)
        for name, reducer in merge.key.inner_reducers:
            if old.get(name) and name in new and missing_from(new[name], old[name]):
                yield merge.finding("ignored-reducer.inner", field=name, reducer=reducer)
    for step, _, failure in scene.failures():
        key = scene.shape.key(failure.keys[0]) if failure.during == "merge" else None
        for name, reducer in key.inner_reducers[:1] if key else ():
            words: Words = {"field": name, "reducer": reducer}
            yield finding("ignored-reducer.inner", step, failure.keys[0], **words)


@advises("ignored-reducer")
def quoted_reducer(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes:
        if merge.key.quoted_reducer and missing_from(merge.new, merge.old):
            yield merge.finding("ignored-reducer.quoted", reducer=merge.key.quoted_reducer)


@advises("invalid-state")
def conversion_not_kept(scene: Scene) -> Iterator[Finding]:
    """Pydantic builds each node's input anew, and what it changes on the way is not stored."""
    for step, task in scene.tasks() if scene.shape.validates else ():
        for given in task.converted:
            key, held = scene.shape.key(given.key), scene.final.get(given.key)
            if key is None or held != scene.value_before(step, given.key):
                continue
            words: Words = {"value": brief(given.value), "old": brief(held), "alias": key.alias}
            entry = "converted" if given.key in scene.final else "computed"
            certain = bool(key.alias) or (key.in_output and scene.recording.ending == "done")
            where = step, given.key, [task.node]
            variant = "alias" if key.alias else entry
            yield finding(f"invalid-state.{variant}", *where, certain=certain, **words)
        if task.converted:
            return


@advises("ignored-default")
def unapplied_default(scene: Scene) -> Iterator[Finding]:
    for key in scene.shape.keys:
        if key.dict_default and key.name not in scene.recording.initial:
            for read in reads_before_any_write(scene, key.name)[:1]:
                default = key.dict_default[0]
                certain = bool(default) or read.task.error is not None
                where = read.step, key.name, [read.name]
                yield finding(
                    "ignored-default.dict", *where, certain=certain, default=brief(default)
                )
    for name in scene.recording.unstable:
        if len(reads := reads_before_any_write(scene, name)) > 1:
            readers = join_names(dict.fromkeys(read.name for read in reads))
            yield finding("ignored-default.remade", reads[1].step, name, readers=readers)


@advises("started-empty")
def failed_on_none(scene: Scene) -> Iterator[Finding]:
    """The reducer raised on an old value of None, which the write is not to blame for."""
    for step, _, failure in scene.failures():
        key = scene.shape.key(failure.keys[0]) if failure.during == "merge" else None
        if (
            key
            and key.reducer
            and scene.final.get(key.name, ...) is None
            and names_type_of(failure, None)
        ):
            for merge in scene.writes_to(key.name)[-1:]:
                if merge.value is None:
                    where = step, key.name, [merge.task.node]
                    yield finding("started-empty.none", *where, reducer=key.reducer)


@advises("lost-write")
def jump_ignored(scene: Scene) -> Iterator[Finding]:
    """An agent's middleware may ask for a jump only where it has declared that it can."""
    for merge in scene.writes_to("jump_to"):
        has_router = any(router.source == merge.task.node for router in scene.shape.routers)
        if merge.value and merge.key.lifetime == "step" and not has_router:
            yield merge.finding("lost-write.jump", value=brief(merge.value))

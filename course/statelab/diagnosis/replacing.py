"""Follows each write to a key without a reducer: did it wipe out what was still wanted?"""

from collections.abc import Iterator
from itertools import pairwise

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import CLEARING_WORDS, fields_of, is_empty, is_record, missing_from
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import EDITOR, Merge, Scene, Words, brief, has_word, missing_key
from statelab.recording.model import ROOT_KEY, START

# How the names of lists start that a run gathers, and of those that it may also look up afresh.
_RECORD_WORDS = "history log steps trail trace notes events collect findings completed visited"
_GATHERED_WORDS = (
    f"{_RECORD_WORDS} results found items values doc source output answer fact error "
    "issue aggregate data"
)
# Keys that a thread fills over its turns.
_LASTING_WORDS = "profile pref memor history slot cart visit turn"


@advises("overwritten")
def overwritten(scene: Scene) -> Iterator[Finding]:
    for key in scene.shape.keys:
        if key.reducer or key.lifetime == "step":
            continue
        merges = [merge for merge in scene.writes_to(key.name) if merge.value != merge.old]
        for merge in merges:
            yield from _entry_missed(scene, merge)
        unsure = True
        for earlier, later in pairwise([None, *merges[:200]]):
            if later and (found := _replaced(scene, earlier, later)) and (found._certain or unsure):
                unsure = False
                yield found


def _replaced(scene: Scene, earlier: Merge | None, later: Merge) -> Finding | None:
    """It is a mistake for sure where a collection is replaced unread, by one with other items."""
    old, key, node = later.old, later.key.name, later.task.node
    if is_empty(old) or later.write.extends_old or later.write.implicit:
        return None
    lost = missing_from(later.new, old)
    if not lost and isinstance(old, list | dict):
        return None
    words: Words = {"old": brief(old)}
    if node == START and is_empty(later.new) and scene.parent is None:
        # A turn's input is also the right place to reset what belongs to one turn.
        return later.finding("overwritten.input", certain=has_word(key, _LASTING_WORDS), **words)
    if not lost or is_empty(later.new) or has_word(node, CLEARING_WORDS):
        by_another = earlier is not None and earlier.task.node not in (START, node)
        return later.finding("overwritten", certain=False, **words) if by_another else None
    entry = "overwritten"
    access = scene.access(later.task)
    is_blind = node == EDITOR or (key not in access.reads and access.reads_listed)
    is_blind &= not later.task.children
    if is_record(old) and key != ROOT_KEY:
        words["gone"] = brief([name for part in lost for name in part])
        entry = "overwritten.entries"
        is_part = later.new.keys() < old.keys() or not later.new.keys() & old.keys()
        is_part &= not has_word(key, "last latest current")
        if earlier is None and scene.recording.continued and node != EDITOR:
            # The turn that wrote it may have read it.
            is_part &= has_word(key, f"{_LASTING_WORDS} user form")
        if is_blind and is_part and not _was_read(scene, earlier, later, surely=True):
            return later.finding(entry, certain=node != START or scene.parent is None, **words)
    all_lost = isinstance(old, list) and len(lost) == len(old)
    if node in (START, EDITOR) or not all_lost or key == ROOT_KEY:
        return later.finding(entry, certain=False, **words)
    is_record_of_run = has_word(key, _RECORD_WORDS) or key == "results"
    if earlier is None or earlier.task.node in (START, EDITOR, node):
        # A loop may well want only its last round's list, and a turn its own.
        wanted = is_record_of_run and not has_word(key, "search last latest current")
        certain = wanted and is_blind and not _was_read(scene, earlier, later, surely=True)
        certain &= earlier is not None and earlier.task.node != EDITOR
    else:
        is_unread = not _was_read(scene, earlier, later, surely=is_record_of_run)
        is_fallback = node in earlier.task.routed
        certain = is_unread and has_word(key, _GATHERED_WORDS) and not is_fallback
    return later.finding(entry, certain=certain, **words)


def _was_read(scene: Scene, earlier: Merge | None, later: Merge, *, surely: bool) -> bool:
    return any(
        (read.is_sure or not surely)
        and (earlier is None or earlier.task.node == EDITOR or read.follows(earlier.step))
        and not read.follows(later.step)
        for read in reads_of(scene, later.key.name)
    )


def _entry_missed(scene: Scene, merge: Merge) -> Iterator[Finding]:
    """The run failed for want of an entry that this write took out of a dict."""
    old, new = fields_of(merge.old), fields_of(merge.new)
    for _, task, failure in scene.failures() if old else ():
        name = missing_key(failure)
        if (
            task
            and name in old
            and name not in new
            and name not in fields_of(scene.final.get(merge.key.name))
        ):
            is_root = merge.key.name == ROOT_KEY
            if is_root or merge.key.name in scene.access(task).reads:
                entry = "overwritten.root" if is_root else "overwritten.entries"
                yield merge.finding(entry, old=brief(merge.old), gone=brief([name]))


@advises("overwritten")
def whole_state_replaced(scene: Scene) -> Iterator[Finding]:
    """With a bare `dict` as the schema, an update isn't merged into the state: it is the state."""
    for merge in scene.writes_to(ROOT_KEY):
        if merge.key.reducer or not (is_record(merge.old) and is_record(merge.new)):
            continue
        gone = [name for name in merge.old if name not in merge.new]
        later = [task for step, task in scene.tasks() if step.number > merge.step.number]
        if wanted := [name for name in gone if any(name in scene.access(t).reads for t in later)]:
            yield merge.finding("overwritten.root", old=brief(merge.old), gone=brief(wanted))


@advises("lost-write")
def default_written(scene: Scene) -> Iterator[Finding]:
    """An object as an update writes all its fields, not only those that it was given."""
    for merge in scene.writes:
        if merge.write.implicit and not is_empty(merge.old) and merge.new != merge.old:
            if merge.key.name in scene.access(merge.task).mentions:
                continue
            words: Words = {"old": brief(merge.old), "value": brief(merge.value)}
            entry = "lost-write.default-input" if merge.task.node == START else "lost-write.default"
            yield merge.finding(entry, **words)


@advises("accumulated")
def accumulated(scene: Scene) -> Iterator[Finding]:
    """Only a doubt: a node wrote a list again, and the reducer kept its earlier one too."""
    seen = set()
    for merge in scene.writes:
        writer = merge.task.node, merge.key.name
        is_list = isinstance(merge.old, list) and isinstance(merge.value, list)
        grew = is_list and merge.old and merge.value and merge.new == merge.old + merge.value
        if grew and writer in seen and not merge.task.sent and not has_word(writer[1], "messages"):
            words: Words = {"old": brief(merge.old), "reducer": merge.key.reducer}
            if merge.key.reducer:
                yield merge.finding("accumulated.again", certain=False, **words)
        seen.add(writer)

"""The difference between two snapshots, which is all that a step stores of the state."""

from operator import is_

from statelab.recording.model import Change, Snapshot
from statelab.recording.snapshots import same, tag_of


def difference(key: str, old: Snapshot, new: Snapshot) -> Change | None:
    """The smallest change that makes `new` of `old`."""
    if isinstance(old, list) and isinstance(new, list):
        return _list_difference(key, old, new)
    if same(old, new):
        return None
    if isinstance(old, str) and isinstance(new, str) and old and new.startswith(old):
        return Change(key, "append", new[len(old) :])
    if _is_plain_dict(old) and _is_plain_dict(new) and old and list(new)[: len(old)] == list(old):
        changed = {k: v for k, v in new.items() if k not in old or not same(old[k], v)}
        return Change(key, "update", changed)
    return Change(key, "set", new)


def starts_with(items: list[Snapshot], start: list[Snapshot]) -> bool:
    return len(items) >= len(start) and (
        all(map(is_, start, items)) or all(map(same, start, items))
    )


def _is_plain_dict(snapshot: Snapshot) -> bool:
    return isinstance(snapshot, dict) and tag_of(snapshot) is None


def _list_difference(key: str, old: list[Snapshot], new: list[Snapshot]) -> Change | None:
    if starts_with(new, old):
        return Change(key, "append", new[len(old) :]) if len(new) > len(old) else None
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    if not head and not tail:
        return Change(key, "set", new)
    return Change(key, "splice", new[head : len(new) - tail], head, len(old) - tail)


def _shared_length(a: list[Snapshot], b: list[Snapshot]) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if not same(x, y)), min(len(a), len(b)))

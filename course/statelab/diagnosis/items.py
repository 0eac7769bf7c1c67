"""The items of a recorded list or dict, and when two of them are the same."""

from statelab.recording.model import Snapshot
from statelab.recording.snapshots import tag_of

# How the names of nodes start that are there to empty a key, or to make it shorter.
CLEARING_WORDS = "reset clear clean wipe flush forget purge empty restart drain"
RESETTING_WORDS = "reset clear wipe empty restart"  # those of them that mean all of it
SHORTENING_WORDS = (
    "trim filter prune dedup rerank truncat compact remove delete drop window sort shorten"
)
REPLYING_WORDS = "agent assistant bot chat llm model reply respond answer generate"
EDITING_WORDS = (
    "edit correct fix redact mask censor moderat revis rewrit replac amend updat translat"
)
LOG_WORDS = "history log memor event audit"  # and those of keys that are meant only to grow


def is_custom_reducer(name: str | None) -> bool:
    """Whether the user wrote it. Unlike a ready-made one, it may be meant to drop old items."""
    return name is not None and name != "add_messages" and not name.startswith("operator.")


def is_message(item: Snapshot) -> bool:
    return tag_of(item) == "message"


def is_removal(item: Snapshot) -> bool:
    return is_message(item) and item["role"] == "remove"


def is_record(snapshot: Snapshot) -> bool:
    """Whether it is a dict with string keys."""
    return isinstance(snapshot, dict) and tag_of(snapshot) is None


def fields_of(snapshot: Snapshot) -> dict[str, Snapshot]:
    """Those of a dict, a dataclass or a model."""
    if tag_of(snapshot) == "object":
        return dict(snapshot["fields"])
    return snapshot if is_record(snapshot) else {}


def id_of(item: Snapshot) -> str | int | None:
    found = item["id"] if is_message(item) else fields_of(item).get("id")
    return found if isinstance(found, str | int) else None


def without_metadata(item: Snapshot) -> Snapshot:
    """A message without what is added on its way into the state, such as its id."""
    if is_message(item):
        return [item["role"], item["content"], item.get("tool_calls"), item.get("tool_call_id")]
    return item


def as_list(value: Snapshot) -> list[Snapshot]:
    """A write's items. A reducer such as `add_messages` takes one item without a list too."""
    return value if isinstance(value, list) else [value]


def repeats_of(old: Snapshot, items: list[Snapshot]) -> list[Snapshot]:
    """Those of `items` that the list `old` has too."""
    if not isinstance(old, list):
        return []
    known = len(old) if items[: len(old)] == old else 0  # a long history needs no search
    return items[:known] + [item for item in items[known:] if item in old]


def missing_from(new: Snapshot, value: Snapshot) -> list[Snapshot]:
    """The items of a list or a set, or the entries of a dict, that `new` lacks."""
    if isinstance(value, list) and isinstance(new, list):
        if new[: len(value)] == value:  # it only grew. Searching a long list for each item is slow.
            return []
        held = [without_metadata(item) for item in new]
        return [item for item in value if without_metadata(item) not in held]
    if tag_of(value) == tag_of(new) == "set":
        return [item for item in value["items"] if item not in new["items"]]
    if is_record(value) and is_record(new):
        return [{name: item} for name, item in value.items() if name not in new]
    return []


def is_empty(snapshot: Snapshot) -> bool:
    return not (snapshot["items"] if tag_of(snapshot) in ("set", "tuple") else snapshot)

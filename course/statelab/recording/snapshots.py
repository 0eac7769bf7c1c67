"""Snapshots: JSON stand-ins for any Python value, which no later change can reach.

None, booleans, strings, numbers, lists and dicts with string keys stand for themselves. Anything
else is a dict whose "$" says what it was: tuple, set, frozenset, dict, number, message, object
(a Pydantic model or a dataclass) or opaque (only its type and repr are kept).
"""

import dataclasses
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.messages import BaseMessage, ChatMessage, RemoveMessage, messages_from_dict
from pydantic import BaseModel

from statelab.recording.model import Snapshot

TAG = "$"
MAX_DEPTH = 40
MAX_ITEMS = 100_000
MAX_CHARACTERS = 1_000_000
MAX_REPR = 300
_SAFE_INTEGER = 2**53  # JavaScript rounds larger ones
_NUMBERS = (int, float)
_COLLECTIONS = (list, dict, tuple, set, frozenset)
_ROLES = ("human", "ai", "system", "tool", "function")


class Freezer:
    """Takes snapshots, and notes each mutable part that it passes, with a shallow copy."""

    def __init__(self) -> None:
        self.parts: list[Any] = []
        self.copies: list[Any] = []
        self.empty_parts: list[Any] = []  # these need no copy
        self.complete = True  # False: some part can change without its copy differing
        self._ancestors: set[int] = set()

    def freeze(self, value: Any) -> Snapshot:
        if value is None or type(value) is bool:
            return value
        if isinstance(value, str):
            return str.__str__(value) if len(value) <= MAX_CHARACTERS else _too_large(value)
        if isinstance(value, _NUMBERS):
            return _number(value)
        ancestors, identity = self._ancestors, id(value)
        if identity in ancestors or len(ancestors) >= MAX_DEPTH:
            return _opaque(value, "...")
        ancestors.add(identity)
        try:
            return self._compound(value)
        except Exception:  # a value that resists being read must not break the user's run
            return _opaque(value)
        finally:
            ancestors.discard(identity)

    def _compound(self, value: Any) -> Snapshot:
        if isinstance(value, BaseMessage):
            return self._message(value)
        if isinstance(value, _COLLECTIONS) and len(value) > MAX_ITEMS:
            return _too_large(value)
        if isinstance(value, list):
            return self._each(self._note(value, list(value)))
        if isinstance(value, dict):
            return self._dict(self._note(value, dict(value)))
        if isinstance(value, tuple):
            return {TAG: "tuple", "items": self._each(value)}
        if isinstance(value, set | frozenset):
            items = sorted(self._each(self._note(value, set(value))), key=repr)
            return {TAG: "set" if isinstance(value, set) else "frozenset", "items": items}
        if (fields := self._fields(value)) is not None:
            frozen = dict(zip(fields, self._each(fields.values()), strict=True))
            return {TAG: "object", "type": type(value).__name__, "fields": frozen}
        return _opaque(value)

    def _note(self, part: Any, copy: Any) -> Any:
        self.parts.append(part)
        self.copies.append(copy)
        return copy

    def _each(self, values: Iterable[Any]) -> list[Snapshot]:
        return list(map(self.freeze, values))

    def _dict(self, value: dict[Any, Any]) -> Snapshot:
        if TAG not in value and all(type(key) is str for key in value):
            return {key: self.freeze(item) for key, item in value.items()}
        return {TAG: "dict", "items": [self._each(pair) for pair in value.items()]}

    def _message(self, message: BaseMessage) -> Snapshot:
        snapshot = {TAG: "message", "role": message.type, "id": None, "content": ""}
        fields = vars(message)
        for name, value in self._note(fields, fields.copy()).items():
            if value is None:
                continue
            kind = type(value)
            if (kind is dict or kind is list) and not value:  # as most of a message's fields are
                self.empty_parts.append(value)
            elif name == "type":
                continue
            elif kind is str and 0 < len(value) <= MAX_CHARACTERS:
                snapshot[name] = value
            else:
                frozen = self.freeze(value)
                if frozen or name not in ("content", "id"):
                    snapshot[name] = frozen
        return snapshot

    def _fields(self, value: Any) -> dict[str, Any] | None:
        # A LangChain runnable, such as a model or a tool, keeps its own books.
        if isinstance(value, type) or hasattr(type(value), "with_config"):
            return None
        if isinstance(value, BaseModel):
            self.complete &= not value.model_config.get("validate_assignment")
            hidden = {name for name, field in type(value).model_fields.items() if not field.repr}
            fields = self._note(vars(value), dict(vars(value)))
            return {name: item for name, item in fields.items() if name not in hidden}
        if dataclasses.is_dataclass(value):
            self.complete = False  # slots have no dict to watch, and other attributes may be caches
            return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr}
        return None


def freeze(value: Any) -> Snapshot:
    return Freezer().freeze(value)


def _number(value: int | float) -> Snapshot:
    if isinstance(value, float):
        number = float(value)
        return number if math.isfinite(number) else {TAG: "number", "text": repr(number)}
    if abs(value) <= _SAFE_INTEGER:
        return int(value)
    if value.bit_length() > 10_000:  # Python refuses to print these
        return _opaque(value, f"<int of {value.bit_length()} bits>")
    return {TAG: "number", "text": repr(int(value))}


def _too_large(value: Any) -> Snapshot:
    return _opaque(value, f"<{type(value).__name__} of length {len(value)}>")


def _opaque(value: Any, text: str | None = None) -> Snapshot:
    try:
        text = text or repr(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    return {TAG: "opaque", "type": type(value).__name__, "repr": shorten(text, MAX_REPR)}


def tag_of(snapshot: Snapshot) -> str | None:
    return snapshot.get(TAG) if isinstance(snapshot, dict) else None


def type_of(snapshot: Snapshot) -> str:
    """The name of the type that the value had."""
    match tag_of(snapshot):
        case None:
            return "None" if snapshot is None else type(snapshot).__name__
        case "message":
            return _message_class(snapshot["role"])
        case "object" | "opaque":
            return str(snapshot["type"])
        case tag:
            return str(tag)


def kind_of(snapshot: Snapshot) -> str:
    """The broad kind of the value: a builtin type's name, `message`, `object` or `opaque`."""
    tag = tag_of(snapshot)
    if tag == "number" or type(snapshot) in (int, float):
        return "number"
    return "set" if tag == "frozenset" else tag or type_of(snapshot)


def same(a: Snapshot, b: Snapshot) -> bool:
    """Equality that tells 1 from 1.0 and True."""
    return a is b or (a == b and json.dumps(a) == json.dumps(b))


@dataclasses.dataclass(frozen=True, repr=False)
class Remnant:
    """What a saved run keeps of an object: loading never imports or runs the object's class."""

    snapshot: Snapshot

    def __repr__(self) -> str:
        return show(self.snapshot, MAX_REPR)

    def __hash__(self) -> int:
        return hash(json.dumps(self.snapshot))


def thaw(snapshot: Snapshot) -> Any:
    """The value again, as far as plain data and messages go."""
    if isinstance(snapshot, list):
        return [thaw(item) for item in snapshot]
    if not isinstance(snapshot, dict):
        return snapshot
    try:
        match tag_of(snapshot):
            case None:
                return {key: thaw(item) for key, item in snapshot.items()}
            case "tuple" | "set" | "frozenset" as tag:
                kind = {"tuple": tuple, "set": set, "frozenset": frozenset}[tag]
                return kind(thaw(snapshot["items"]))
            case "dict":
                return dict(thaw(snapshot["items"]))
            case "number":
                text = snapshot["text"]
                return int(text) if text[-1].isdigit() else float(text)
            case "message":
                return _thaw_message(snapshot)
    except (TypeError, ValueError, KeyError):
        pass
    return Remnant(snapshot)


def _thaw_message(snapshot: Snapshot) -> BaseMessage:
    if snapshot["role"] == "remove":
        return RemoveMessage(id=snapshot["id"])
    data = {name: thaw(item) for name, item in snapshot.items() if name not in (TAG, "role")}
    if snapshot["role"] == "tool":  # earlier releases left out an empty id
        data.setdefault("tool_call_id", "")
    if snapshot["role"] == "function":
        data.setdefault("name", "")
    if snapshot["role"] not in _ROLES and not snapshot["role"].endswith("Chunk"):
        return ChatMessage(role=snapshot["role"], **data)
    return messages_from_dict([{"type": snapshot["role"], "data": data}])[0]


def show(snapshot: Snapshot, limit: int = 120) -> str:
    """The value as Python would write it, in at most `limit` characters."""
    text = ""
    for piece in _pieces(snapshot, limit):
        text += piece
        if len(text) > limit:
            break
    return shorten(text, limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _pieces(snapshot: Snapshot, limit: int) -> Iterator[str]:
    def listed(opening: str, pairs: Iterable[tuple[str, Snapshot]], closing: str) -> Iterator[str]:
        yield opening
        for index, (label, item) in enumerate(pairs):
            yield (", " if index else "") + label
            yield from _pieces(item, limit)
        yield closing

    def unlabelled(items: list[Snapshot]) -> Iterator[tuple[str, Snapshot]]:
        return (("", item) for item in items)

    match tag_of(snapshot):
        case None if isinstance(snapshot, list):
            yield from listed("[", unlabelled(snapshot), "]")
        case None if isinstance(snapshot, dict):
            yield from listed("{", ((f"{k!r}: ", v) for k, v in snapshot.items()), "}")
        case None:
            yield repr(snapshot[: limit + 1] if isinstance(snapshot, str) else snapshot)
        case "tuple":
            closing = ",)" if len(snapshot["items"]) == 1 else ")"
            yield from listed("(", unlabelled(snapshot["items"]), closing)
        case "set" | "frozenset" as tag if not snapshot["items"]:
            yield f"{tag}()"
        case "set" | "frozenset":
            yield from listed("{", unlabelled(snapshot["items"]), "}")
        case "dict":
            yield from listed("{", ((f"{show(k)}: ", v) for k, v in snapshot["items"]), "}")
        case "message":
            yield from listed(f"{type_of(snapshot)}(", _message_arguments(snapshot), ")")
        case "object":
            fields = ((f"{name}=", item) for name, item in _shown_fields(snapshot).items())
            yield from listed(f"{snapshot['type']}(", fields, ")")
        case "number":
            yield snapshot["text"]
        case _:
            yield snapshot["repr"]


def _shown_fields(snapshot: Snapshot) -> dict[str, Snapshot]:
    """An object's fields. A LangChain document leads with its text, and leaves out its blanks."""
    fields: dict[str, Snapshot] = snapshot["fields"]
    if fields.get("type") != "Document":
        return fields
    return {name: fields[name] for name in ("page_content", "metadata", "id") if fields.get(name)}


def _message_class(role: str) -> str:
    if role.endswith("Chunk"):
        return role
    return f"{'AI' if role == 'ai' else role.title()}Message"


def _message_arguments(message: Snapshot) -> Iterator[tuple[str, Snapshot]]:
    if message["role"] == "remove":
        yield "id=", message["id"]
        return
    yield "", message["content"]
    if calls := message.get("tool_calls"):
        names = [call.get("name") if isinstance(call, dict) else call for call in calls]
        yield "tool_calls=", names
    if call_id := message.get("tool_call_id"):
        yield "tool_call_id=", call_id


def is_well_formed(snapshot: Snapshot) -> bool:
    """Whether data from a file has the fields that its tags promise."""
    if isinstance(snapshot, list):
        return all(map(is_well_formed, snapshot))
    match snapshot:
        case {"$": "tuple" | "set" | "frozenset", "items": list(items)}:
            return is_well_formed(items)
        case {"$": "dict", "items": list(items)}:
            return all(isinstance(p, list) and len(p) == 2 for p in items) and is_well_formed(items)
        case {"$": "message", "role": str(), "id": _, "content": _}:
            return all(map(is_well_formed, snapshot.values()))
        case {"$": "object", "type": str(), "fields": dict(fields)}:
            return all(map(is_well_formed, fields.values()))
        case {"$": "number", "text": str(text)}:
            return bool(text)
        case {"$": "opaque", "type": str(), "repr": str()}:
            return True
        case {"$": _}:
            return False
        case dict():
            return all(map(is_well_formed, snapshot.values()))
    return True


def leaves(snapshot: Snapshot) -> Iterator[str]:
    """The texts and numbers in a value, which stay the same through a checkpoint."""
    match tag_of(snapshot):
        case "message":
            yield from leaves(snapshot["content"])
        case "object":
            yield from leaves(snapshot["fields"])
        case "opaque":
            pass
        case _ if isinstance(snapshot, dict):
            yield from leaves([item for name, item in snapshot.items() if name != TAG])
        case _ if isinstance(snapshot, list):
            for item in snapshot:
                yield from leaves(item)
        case _ if snapshot is not None:
            yield str(snapshot)

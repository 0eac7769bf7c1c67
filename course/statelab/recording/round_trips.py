"""Whether a checkpoint gives back what went in. Only the serializer is used: nothing is stored."""

import dataclasses
import logging
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.serde import jsonplus
from pydantic import BaseModel

from statelab.recording.model import Alteration
from statelab.recording.snapshots import MAX_DEPTH

_SCALARS = (str, int, float, bool, type(None))

_logger = logging.getLogger(jsonplus.__name__)
_is_quiet = ContextVar("is_quiet", default=False)


def _should_log(record: logging.LogRecord) -> bool:
    """LangGraph warns of a type once. One that is held back must still come at a real load."""
    if not _is_quiet.get():
        return True
    warned = tuple(record.args or ())[:2]
    for name, seen in vars(jsonplus).items():
        if name.startswith("_warned_"):
            seen.discard(warned)
    return False


@contextmanager
def quiet_loading() -> Iterator[None]:
    # A filter of its own, as threads may overlap.
    def should_log(record: logging.LogRecord) -> bool:
        return _should_log(record)

    token = _is_quiet.set(True)
    _logger.addFilter(should_log)
    try:
        yield
    finally:
        _logger.removeFilter(should_log)
        _is_quiet.reset(token)


def refused_keys(serde: Any, values: Iterable[tuple[Any, Any]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(key) for key, value in values if refused_part(serde, value)))


def refused_part(serde: Any, value: Any) -> str | None:
    """The type of the smallest part of the value that the serializer refuses.

    None also if it refuses even the plainest value: then no value is to blame.
    """

    def refuses(value: Any) -> bool:
        try:
            serde.dumps_typed(value)
        except Exception:
            return True
        return False

    if not refuses(value) or any(map(refuses, ("", 0, [], {}))):
        return None
    for _ in range(MAX_DEPTH):
        if (part := next(filter(refuses, _parts(value)), None)) is None:
            break
        value = part
    return type(value).__name__


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return _attributes(value).values()
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple | set) else ()


def alterations(serde: Any, values: Mapping[str, Any]) -> tuple[Alteration, ...]:
    found: dict[Alteration, None] = {}
    for key, value in values.items():
        with suppress(Exception):  # what can't be stored at all fails the run by itself
            if not _is_plain(value, 0):
                with quiet_loading():
                    restored = serde.loads_typed(serde.dumps_typed(value))
                found |= {Alteration(key, *one): None for one in _differences(value, restored, 0)}
    return tuple(found)


def _is_plain(value: Any, depth: int) -> bool:
    """Whether it surely comes back as it is, which spares most states the trip."""
    kind = type(value)
    if kind in _SCALARS or depth > MAX_DEPTH:
        return True
    if kind is list:
        return all(_is_plain(item, depth + 1) for item in value)
    if kind is dict:
        return all(type(k) is str and _is_plain(item, depth + 1) for k, item in value.items())
    if isinstance(value, BaseMessage) and kind.__module__.startswith("langchain_core."):
        return _is_plain(getattr(value, "artifact", None), depth + 1)
    return False


def _differences(old: Any, new: Any, depth: int) -> Iterator[tuple[str, str, str, bool, bool]]:
    """The fields of an `Alteration`, after its key."""
    names = type(old).__name__, type(new).__name__
    if names[0] != names[1]:  # by name, since a notebook defines a class anew with each try
        yield (*names, "", type(new) in _SCALARS and new == old, False)
    elif depth > MAX_DEPTH:
        return
    elif isinstance(old, deque) and old.maxlen != new.maxlen:
        yield (*names, "maxlen", False, False)
    elif isinstance(old, list | tuple | deque):
        for pair in zip(old, new, strict=False):
            yield from _differences(*pair, depth + 1)
    elif isinstance(old, dict):
        for (old_key, old_item), (new_key, new_item) in zip(old.items(), new.items(), strict=False):
            yield from _differences(old_key, new_key, depth + 1)
            yield from _differences(old_item, new_item, depth + 1)
    elif isinstance(old, BaseModel) or dataclasses.is_dataclass(old):
        restored = _attributes(new)
        for name, item in _attributes(old).items():
            back = restored.get(name)
            is_simple = type(item) in _SCALARS or (isinstance(item, list | dict | set) and not back)
            is_field = _is_stored(old, name) and _is_plain(item, depth)
            if is_field and type(item) is type(back) and repr(item) != repr(back):
                yield (*names, name, False, True)
            elif is_simple and item and item == item and item != back:  # NaN differs from itself
                yield (*names, name, False, False)
            elif item and name in restored:
                yield from _differences(item, back, depth + 1)


def _is_stored(value: Any, name: str) -> bool:
    if isinstance(value, BaseModel):
        field = type(value).model_fields.get(name)
        return field is not None and not field.exclude and not isinstance(value, BaseMessage)
    return any(field.name == name and field.init for field in dataclasses.fields(value))


def _attributes(value: Any) -> dict[str, Any]:
    return {
        **getattr(value, "__dict__", {}),
        **(getattr(value, "__pydantic_private__", None) or {}),
    }

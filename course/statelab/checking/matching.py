"""Whether a value is the one that a check expects."""

import contextlib
import math
from os.path import commonprefix
from typing import Any

from langchain_core.messages import BaseMessage

from statelab.recording.snapshots import freeze, show

_ROLES = {"user": "human", "assistant": "ai"}
SHOWN_LENGTH = 300


class _Placeholder:
    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


ABSENT: Any = _Placeholder("ABSENT")
"""Expect this of a key that the state should not have."""


def matches(expected: Any, actual: Any) -> bool:
    """Equality, except that `...` is any value, a class is any instance of it, floats may differ
    by rounding, and a message can be given as `(role, text)` and needs no id."""
    if expected is ABSENT or actual is ABSENT:
        return expected is actual
    if expected is Ellipsis:
        return True
    if isinstance(expected, type) and not isinstance(actual, type):
        return isinstance(actual, expected)
    if isinstance(actual, BaseMessage):
        return _message_matches(expected, actual)
    if isinstance(expected, list | tuple):
        return (
            isinstance(actual, list if isinstance(expected, list) else tuple)
            and len(expected) == len(actual)
            and all(map(matches, expected, actual))
        )
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and expected.keys() == actual.keys()
            and all(matches(item, actual[key]) for key, item in expected.items())
        )
    if isinstance(expected, bool) or isinstance(actual, bool) or expected is None:
        return expected is actual
    if isinstance(expected, float):
        return isinstance(actual, int | float) and math.isclose(expected, actual, abs_tol=1e-12)
    # Asking the expected value alone, so that an object that equals everything doesn't pass.
    return _equal(expected, actual) or (isinstance(actual, float) and actual == expected)


def _equal(expected: Any, actual: Any) -> bool:
    try:
        verdict = expected.__eq__(actual)
        return verdict is not NotImplemented and bool(verdict)
    except Exception:
        return False


def _message_matches(expected: Any, actual: BaseMessage) -> bool:
    if isinstance(expected, tuple) and len(expected) == 2:
        role, text = expected
        return _ROLES.get(role, role) == actual.type and matches(text, str(actual.text))
    if not isinstance(expected, BaseMessage) or expected.type != actual.type:
        return False
    given = [name for name in ("name", "tool_call_id") if getattr(expected, name, None)]
    if expected.id and not expected.id.startswith("lc_"):  # LangChain makes up such ids itself
        given.append("id")
    return (
        expected.content == actual.content
        and all(getattr(expected, name) == getattr(actual, name, None) for name in given)
        and _tool_calls(expected) == _tool_calls(actual)
    )


def _tool_calls(message: BaseMessage) -> list[tuple[str, Any]]:
    return [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]


def format_pair(expected: Any, actual: Any) -> tuple[str, str]:
    """Both values as text. Long ones are cut so that the place where they differ stays in view."""
    are_lists = isinstance(actual, list) and isinstance(expected, list)
    if are_lists and any(isinstance(item, tuple) for item in expected):  # messages as (role, text)
        actual = [(m.type, str(m.text)) if isinstance(m, BaseMessage) else m for m in actual]
    left, right = (show(freeze(_with_placeholders(value)), 20_000) for value in (expected, actual))
    if left == right:  # they differ in what is usually left out, such as a tool call's arguments
        with contextlib.suppress(Exception):
            left, right = repr(expected), repr(actual)
    if max(len(left), len(right)) <= SHOWN_LENGTH:
        return left, right
    first_difference = len(commonprefix([left, right]))  # noqa: RUF071 - they are no paths
    start = max(0, first_difference - SHOWN_LENGTH // 2)
    return _window(left, start), _window(right, start)


def _window(text: str, start: int) -> str:
    end = start + SHOWN_LENGTH
    return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")


def _with_placeholders(value: Any, depth: int = 0) -> Any:
    if value is Ellipsis:
        return _Placeholder("...")
    if isinstance(value, type):
        return _Placeholder(f"<{value.__name__}>")
    if depth < 4 and type(value) in (list, tuple) and len(value) < 1000:
        return type(value)(_with_placeholders(item, depth + 1) for item in value)
    if depth < 4 and type(value) is dict and len(value) < 1000:
        return {key: _with_placeholders(item, depth + 1) for key, item in value.items()}
    return value

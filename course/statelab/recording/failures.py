"""An exception as plain data, with the line of the user's own code that raised it."""

import ast
import linecache
import re
import traceback
from collections.abc import Collection
from contextvars import ContextVar
from dataclasses import replace

from pydantic import ValidationError

from statelab.recording import tracebacks
from statelab.recording.model import Failure, Location
from statelab.recording.schemas import required_fields
from statelab.recording.snapshots import shorten
from statelab.recording.syntax import is_library

MAX_MESSAGE = 1000

# The cell of a running check. Its lines may be hidden from the learner, so none is recorded.
private_file: ContextVar[str | None] = ContextVar("private_file", default=None)


def describe(error: BaseException, present: Collection[str] = ()) -> Failure:
    """`present` are the keys that the state had."""
    failure = Failure(type(error).__name__, _message(error), location=_location(error))
    place = tracebacks.error_context(error)
    if place.merging is not None:
        return replace(failure, during="merge", keys=(place.merging,))
    if place.building is not None:
        if isinstance(error, ValidationError):
            keys = [str(item["loc"][0]) for item in error.errors() if item["loc"]]
        else:
            keys = [key for key in required_fields(place.building) if key not in present]
        unique = tuple(dict.fromkeys(keys))
        return replace(failure, during="input", keys=unique, node=place.preparing)
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        return replace(failure, keys=(str(error.args[0]),))
    if isinstance(error, AttributeError) and error.name:
        return replace(failure, keys=(error.name,))
    return failure


def from_text(stored: object, node: str) -> Failure:
    """A checkpointer keeps only an error's `repr`, unless it pickles."""
    if isinstance(stored, BaseException):
        return replace(describe(stored), during="node", node=node)
    parts = re.fullmatch(r"(\w+)\((.*)\)", str(stored), re.DOTALL)
    name, text = parts.groups() if parts else ("Exception", str(stored))
    if quoted := re.fullmatch(
        r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", text[: 10 * MAX_MESSAGE]
    ):
        text = ast.literal_eval(quoted[0])
    keys = re.findall(r"has no attribute '(\w+)'$", text) if name == "AttributeError" else []
    if name == "KeyError" and quoted:
        keys, text = [text], repr(text)
    return Failure(name, _shortened(text), "node", tuple(keys), node)


def _location(error: BaseException) -> Location | None:
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if not is_library(file) and file != private_file.get():
            source = linecache.getline(file, number).strip()
            return Location(frame.f_code.co_name, number, shorten(source, 200))
    return None


def _message(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return shorten("; ".join(problems), MAX_MESSAGE)
    try:
        text = str(error)
    except Exception:
        return ""
    return _shortened(text)


def _shortened(text: str) -> str:
    return shorten(text.partition("\nFor troubleshooting, visit")[0], MAX_MESSAGE)

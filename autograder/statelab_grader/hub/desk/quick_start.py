"""Spares a server and a kernel about half the work of starting. A whole class starts at once."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType

_IRI_PARSERS = "rfc3987_syntax"


def import_jsonschema() -> None:
    """It imports a package that spends a second on parsers for IRIs, which no notebook has.

    Here that import waits until an IRI is checked.
    """
    if _IRI_PARSERS in sys.modules:
        return

    def is_valid_syntax(term: str, value: str) -> object:
        return importlib.import_module(_IRI_PARSERS).is_valid_syntax(term, value)

    placeholder = sys.modules[_IRI_PARSERS] = ModuleType(_IRI_PARSERS)
    vars(placeholder).update(is_valid_syntax=is_valid_syntax)
    try:
        importlib.import_module("jsonschema")
    finally:
        del sys.modules[_IRI_PARSERS]


@contextlib.contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """For imports: nearly all that they make stays, so it is never searched for garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

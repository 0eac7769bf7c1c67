"""Spares a kernel, a command or a student's server about half the work of starting."""

import contextlib
import gc
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType

_IRI_PARSERS = "rfc3987_syntax"
_OBJECTS_PER_COLLECTION = 20_000  # notebooks are many objects, with hardly any cycles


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
def importing_quickly() -> Iterator[None]:
    """For a program's imports. Nearly all that they make stays, so no collection looks at it."""
    gc.disable()
    try:
        import_jsonschema()
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        gc.enable()

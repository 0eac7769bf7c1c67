"""A quicker start for the commands that need nbgrader."""

import contextlib
import gc
import sys
from collections.abc import Iterator

_OBJECTS_PER_COLLECTION = 50_000  # a class's notebooks are many objects, and hardly any cycles


@contextlib.contextmanager
def importing_quickly() -> Iterator[None]:
    """Importing nbgrader takes as long as grading dozens of notebooks, half of it needlessly."""
    # If it can, jsonschema builds a parser for a format, IRIs, that no notebook has.
    unneeded = "rfc3987_syntax"
    sys.modules.setdefault(unneeded, None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        gc.enable()
        if sys.modules[unneeded] is None:
            del sys.modules[unneeded]

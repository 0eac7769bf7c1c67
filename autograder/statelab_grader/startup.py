"""A quicker start for the commands that need nbgrader."""

import contextlib
import gc
import sys
from collections.abc import Iterator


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
        gc.enable()
        if sys.modules[unneeded] is None:
            del sys.modules[unneeded]

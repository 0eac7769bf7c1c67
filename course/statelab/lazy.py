"""Names that load on first use."""

import ast
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_imports(namespace: dict[str, Any]) -> Callable[[str], object]:
    """A module's `__getattr__`, for the imports that it has under `if TYPE_CHECKING:`."""
    statements = ast.parse(Path(namespace["__file__"]).read_bytes()).body
    blocks = (each for each in statements if isinstance(each, ast.If))
    block = next(each for each in blocks if getattr(each.test, "id", "") == "TYPE_CHECKING")
    imports = [node for node in block.body if isinstance(node, ast.ImportFrom)]
    modules = {alias.name: str(each.module) for each in imports for alias in each.names}

    def load(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return namespace.setdefault(name, getattr(importlib.import_module(modules[name]), name))

    return load

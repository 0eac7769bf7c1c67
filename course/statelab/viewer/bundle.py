"""Joins the script's modules into one, since a widget and a single page can't fetch imports."""

import re
from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)


@cache
def script(entry: str) -> str:
    """`entry` after all that it imports. They share one scope, so top-level names are unique."""
    modules: dict[str, str] = {}

    def include(name: str) -> None:
        if name not in modules:
            source = (ASSETS / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(source):
                include(imported)
            modules[name] = _EXPORT.sub("", _IMPORT.sub("", source))

    include(entry)
    return "".join(modules.values())


@cache
def style() -> str:
    return "".join(file.read_text(encoding="utf-8") for file in sorted(ASSETS.glob("*.css")))

"""All wording, looked up by id in the reader's language.

A language's catalogue is a folder of TOML files. The id `checks.status.right` is the entry
`status.right` of `checks.toml`. Entries take `{placeholders}`, and mark code with backticks.
"""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from statelab.errors import StatelabError

DEFAULT_LANGUAGE = "en"

_notebook_language = DEFAULT_LANGUAGE
_override: ContextVar[str | None] = ContextVar("language", default=None)


class Catalogue:
    """The wording under one folder, which has a subfolder for each language."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def read_file(file: Path) -> dict[str, str]:
        """The entries of one file, by their dotted names within it."""
        return dict(_flatten("", tomllib.loads(file.read_text(encoding="utf-8-sig"))))

    def languages(self) -> list[str]:
        return sorted({file.parent.name for file in self.folder.glob("*/*.toml")})

    def entries(self, language: str) -> Mapping[str, str]:
        """Every entry written in `language`, by id."""
        return _read_entries(self.folder, language)

    def section(self, prefix: str) -> dict[str, str]:
        """The entries under `prefix` with their placeholders unfilled, for a script to fill."""
        entries = {**self.entries(DEFAULT_LANGUAGE), **self.entries(current_language())}
        return {
            name.removeprefix(f"{prefix}."): text
            for name, text in entries.items()
            if name.startswith(f"{prefix}.")
        }

    def say(self, entry: str, /, **values: object) -> str:
        text = self.entries(current_language()).get(entry) or self.entries(DEFAULT_LANGUAGE)[entry]
        return text.format_map(values)

    def error(self, entry: str, /, **values: object) -> StatelabError:
        return StatelabError(self.say(entry, **values))


def current_language() -> str:
    return _override.get() or _notebook_language


def set_language(language: str) -> None:
    """Use `language` from now on. A notebook's first cell does this."""
    global _notebook_language
    _notebook_language = language


@contextmanager
def use_language(language: str) -> Iterator[None]:
    token = _override.set(language)
    try:
        yield
    finally:
        _override.reset(token)


def as_html(text: str) -> Markup:
    """Escape `text`, and set what stands between backticks as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    code = Markup("<code>{}</code>")
    return Markup("").join(code.format(part) if i % 2 else part for i, part in enumerate(parts))


@cache
def _read_entries(folder: Path, language: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    for file in sorted((folder / language).glob("*.toml")):
        entries.update(
            {f"{file.stem}.{name}": text for name, text in Catalogue.read_file(file).items()}
        )
    return entries


def _flatten(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(f"{prefix}{name}.", value)
        else:
            yield f"{prefix}{name}", value


catalogue = Catalogue(Path(__file__).parent)
say = catalogue.say
user_error = catalogue.error

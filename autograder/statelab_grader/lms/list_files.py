"""Turns the file of a list of people into text, and says how if that may have gone wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import chardet

from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError

MAX_MEGABYTES = 20
MAX_ROWS = 20_000

# With more code pages to choose from, chardet misreads a quarter of short Western lists.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = (*_UNICODE, "cp949", "cp1252", "mac-roman", "cp1251", "gb18030", "cp932")
_ZIP = b"PK\x03\x04"
_MAX_EXAMPLES = 8


@dataclass(frozen=True)
class ListFile:
    path: Path
    content: bytes
    text: str | None = None  # None for a workbook
    code_page: str = ""  # the encoding that it was read in, unless that is Unicode


def read_list_file(path: Path, encoding: str = "") -> ListFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MEGABYTES * 2**20 + 1)
    except OSError as error:
        raise user_error("lms.unreadable", path=path, cause=error.strerror) from None
    if len(content) > MAX_MEGABYTES * 2**20:
        raise too_large(path)
    if content.startswith((b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise user_error("roster.table.other_format", path=path)
    if content.startswith(_ZIP):
        return ListFile(path, content)
    encoding = encoding or _detect_encoding(path, content)
    try:
        text = content.decode(encoding).lstrip("\ufeff")
    except LookupError:
        raise user_error("roster.table.no_encoding", encoding=encoding) from None
    except UnicodeError:
        raise user_error("roster.table.encoding", path=path, encoding=encoding) from None
    is_unicode = text.isascii() or encoding.lower().startswith("utf")
    return ListFile(path, content, text, "" if is_unicode else encoding)


def too_large(path: Path) -> StatelabError:
    return user_error("roster.table.too_large", path=path, megabytes=MAX_MEGABYTES, rows=MAX_ROWS)


def encoding_notice(code_page: str, names: Iterable[str]) -> Iterator[str]:
    """Only a person can tell one Latin code page from another, by seeing the names."""
    if code_page:
        examples: list[str] = []
        shown: set[str] = set()
        for name in names:  # each with a new letter, since two code pages agree on most
            if letters := {each for each in name if not each.isascii()} - shown:
                examples.append(name)
                shown |= letters
        entry = "roster.encoding.names" if examples else "roster.encoding.no_names"
        yield say(entry, encoding=code_page, names="; ".join(examples[:_MAX_EXAMPLES]))


def _detect_encoding(path: Path, content: bytes) -> str:
    found = chardet.detect(
        content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1, compat_names=False
    )
    if not found["encoding"]:
        raise user_error("roster.table.other_format", path=path)
    return found["encoding"]

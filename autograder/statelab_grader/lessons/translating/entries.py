"""A piece of English, its translation, and the stamp that ties the two together.

A lesson's entries are kept as Markdown, with a line `<!-- KEY STAMP -->` above each.
"""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from statelab_grader.lessons.markers import file_lines
from statelab_grader.lessons.model import LessonError
from statelab_grader.locale import say

Form = Literal["markdown", "line", "comment", "message"]

_MARKER = re.compile(r"<!-- *([\w.-]+)(?: +([0-9a-f]{8}))? *-->")


@dataclass(frozen=True)
class Original:
    text: str
    form: Form

    @property
    def stamp(self) -> str:
        """Wrapping the English anew doesn't change it."""
        return hashlib.sha256(" ".join(self.text.split()).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Entry:
    text: str
    stamp: str  # of the English that it translates; empty until it is stamped
    line: int | None = None

    def is_current(self, original: Original) -> bool:
        return bool(self.text) and self.stamp == original.stamp


def read_entries(path: Path) -> dict[str, Entry]:
    if not path.exists():
        return {}
    # macOS may save Hangul as separate letters, which some fonts then draw apart.
    lines = [unicodedata.normalize("NFC", line) for line in file_lines(path)]
    markers = {row: found for row, line in enumerate(lines) if (found := _MARKER.fullmatch(line))}
    for row in range(min(markers, default=len(lines))):
        if lines[row]:
            raise LessonError(path, row + 1, say("translating.before_first_entry"))
    entries: dict[str, Entry] = {}
    for start, end in pairwise([*markers, len(lines)]):
        key, stamp = markers[start].groups("")
        if key in entries:
            cause = say("translating.repeated", key=key, line=entries[key].line)
            raise LessonError(path, start + 1, cause)
        entries[key] = Entry("\n".join(lines[start + 1 : end]).strip("\n"), stamp, start + 1)
    return entries


def format_entries(entries: Mapping[str, Entry]) -> str:
    return "\n".join(
        f"<!-- {f'{key} {entry.stamp}'.strip()} -->\n{entry.text}\n"
        for key, entry in entries.items()
    )

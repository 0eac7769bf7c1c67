"""Cut a lesson file into its marked cells, and keep the line of each."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from statelab_grader.lessons.model import LessonError
from statelab_grader.lessons.python_source import parse
from statelab_grader.locale import say
from statelab_grader.statelab_api import decode

MAX_BYTES = 2_000_000

_MARKER = re.compile(r"\s*#\s*%%(?!\w)(.*)")
_PROSE_TAGS = ("[markdown]", "[md]")
# Without this setting, jupytext turns a comment such as `# copy the list` into a shell command.
_FORMAT = {"extension": ".py", "format_name": "percent", "comment_magics": False}
# nbgrader acts on these words wherever they stand, and the builder writes them itself.
_NBGRADER_DELIMITER = re.compile(r"(BEGIN|END) (HIDDEN TESTS|SOLUTION|MARK SCHEME)|AUTOTEST")


@dataclass(frozen=True)
class MarkedCell:
    path: Path
    line: int
    is_prose: bool
    options: Mapping[str, str]  # in the order written; a bare word has the value ""
    source: str

    def mistake(self, entry: str, /, **values: object) -> LessonError:
        return _mistake(self.path, self.line, entry, **values)

    def required(self, option: str) -> str:
        if not self.options.get(option):
            raise self.mistake("missing_option", option=option)
        return self.options[option]

    def allow_only(self, allowed: Collection[str]) -> None:
        for option in self.options:
            if option not in allowed:
                raise self.mistake("unknown_option", option=option, allowed=", ".join(allowed))


def marked_cells(path: Path) -> list[MarkedCell]:
    lines = file_lines(path)
    starts = [index for index, line in enumerate(lines) if _MARKER.match(line)]
    if not starts:
        raise _mistake(path, 1, "no_cells")
    for number, line in enumerate(lines, 1):
        if number <= starts[0] and line and not line.startswith("#"):
            raise _mistake(path, number, "before_first_cell")
    return [
        _cell(path, start + 1, lines[start], lines[start + 1 : end])
        for start, end in pairwise([*starts, len(lines)])
    ]


def file_lines(path: Path) -> list[str]:
    """The lines of a lesson or of its translation."""
    lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", _text(path))]
    for number, line in enumerate(lines, 1):
        if delimiter := _NBGRADER_DELIMITER.search(line):
            raise _mistake(path, number, "nbgrader_delimiter", words=delimiter[0])
    return lines


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise _mistake(path, 1, "too_large", megabytes=MAX_BYTES // 1_000_000)
        return decode(content)
    except OSError as error:
        raise _mistake(path, 1, "unreadable", cause=error.strerror) from error
    except UnicodeDecodeError as error:
        raise _mistake(path, error.object.count(b"\n", 0, error.start) + 1, "encoding") from error


def _cell(path: Path, line: int, marker: str, body: list[str]) -> MarkedCell:
    try:
        words = shlex.split(marker.partition("%%")[2])
    except ValueError as error:
        raise _mistake(path, line, "open_quote") from error
    is_prose = any(word in _PROSE_TAGS for word in words)
    options: dict[str, str] = {}
    for word in words:
        name, _, value = word.partition("=")
        if name in options:
            raise _mistake(path, line, "repeated_option", option=name)
        if word not in _PROSE_TAGS:
            options[name] = value
    source = _prose(path, line, body) if is_prose else _code(path, line, body)
    return MarkedCell(path, line, is_prose, options, source)


def _prose(path: Path, line: int, body: list[str]) -> str:
    if not "".join(body).startswith(('"""', 'r"""')):
        for number, text in enumerate(body, line + 1):
            if text and not text.startswith("#"):
                raise _mistake(path, number, "code_in_prose")
    import jupytext  # late, since grading needs this package but reads no lesson file

    cells = jupytext.reads("\n".join(["# %% [markdown]", *body]).rstrip(), _FORMAT).cells
    return "\n".join(cell.source for cell in cells).strip("\n")


def _code(path: Path, line: int, body: list[str]) -> str:
    source = "\n".join(body)
    try:
        parse(source)
    except SyntaxError as error:
        raise _mistake(path, line + (error.lineno or 0), "syntax", cause=error.msg) from error
    return source.strip("\n")


def _mistake(path: Path, line: int, entry: str, /, **values: object) -> LessonError:
    return LessonError(path, line, say(f"authoring.mistake.{entry}", **values))

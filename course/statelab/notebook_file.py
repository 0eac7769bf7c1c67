"""Read a notebook however it was saved, or say clearly why that can't be done."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from statelab.errors import StatelabError
from statelab.locale import say, user_error
from statelab.quick_start import import_jsonschema

import_jsonschema()  # before nbformat does. So the other modules take `NotebookNode` from here.

import nbformat  # noqa: E402
from nbformat import NotebookNode as NotebookNode  # noqa: E402

MAX_BYTES = 100_000_000

_PART_OF_A_TOKEN = re.compile(r"[\w\\.+-]*")  # as a cut leaves of `null`, `1.5` or an escape


class UnreadableNotebook(StatelabError):
    """`reason` names the entry of `notebook_file.toml` that words it."""

    def __init__(self, reason: str, name: str, **values: object) -> None:
        super().__init__(say(f"notebook_file.{reason}", name=name, **values))
        self.reason = reason


def find_notebooks(paths: Iterable[Path], is_wanted: Callable[[NotebookNode], bool]) -> list[Path]:
    """The files among `paths`, and each folder's wanted notebooks and any that can't be read."""

    def is_listed(file: Path) -> bool:
        try:
            return is_wanted(read_notebook(file))
        except UnreadableNotebook:
            return True

    found = []
    for path in map(Path.expanduser, paths):
        if not path.is_dir():
            found.append(path)
        elif listed := list(filter(is_listed, sorted(path.glob("[!.]*.ipynb")))):
            found += listed
        else:
            raise user_error("cli.check.no_notebooks", folder=path)
    return found


def read_notebook(path: Path, max_bytes: int = MAX_BYTES) -> NotebookNode:
    """The notebook at `path`, as `parse_notebook` gives it. The file is only read."""
    try:
        if path.exists() and not path.is_file():
            raise UnreadableNotebook("not_a_file", str(path))
        if path.stat().st_size > max_bytes:
            raise UnreadableNotebook("too_large", str(path), megabytes=f"{max_bytes / 1e6:g}")
        content = path.read_bytes()
    except FileNotFoundError as error:
        raise UnreadableNotebook("missing", str(path)) from error
    except OSError as error:
        raise UnreadableNotebook("unreadable", str(path), cause=error.strerror) from error
    return parse_notebook(content, str(path))


def parse_notebook(content: bytes, name: str) -> NotebookNode:
    """A version 4 notebook, in which each cell has its `cell_type`, `metadata` and `source`.

    Sources have LF line ends, and code cells have `outputs`. Nothing else is validated or mended:
    a cell's id may be missing or repeated.
    """
    try:
        text = decode(content).lstrip().rstrip("\0\x1a \t\r\n")
    except UnicodeDecodeError as error:
        raise UnreadableNotebook(_decoding_reason(error), name) from error
    try:
        return _notebook(json.loads(text, strict=False), name)
    except json.JSONDecodeError as error:
        raise UnreadableNotebook(_parsing_reason(text, error), name, line=error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise UnreadableNotebook("not_a_notebook", name) from error


def statelab_metadata(notebook: NotebookNode) -> dict[str, str]:
    """What the builder noted in a notebook of the course, such as its `lesson` and `language`."""
    noted = as_dict(notebook.metadata.get("statelab"))
    return {name: value for name, value in noted.items() if isinstance(value, str)}


def decode(content: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return content.decode(json.detect_encoding(content)).lstrip("\ufeff")


def _decoding_reason(error: UnicodeDecodeError) -> str:
    if not error.object.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        return "not_a_notebook"
    return "cut_short" if error.end == len(error.object) else "encoding"


def _parsing_reason(text: str, error: json.JSONDecodeError) -> str:
    if not text:
        return "empty"
    if not text.startswith("{"):
        return "not_a_notebook"
    if "\n<<<<<<< " in text:
        return "conflict"
    is_at_end = error.msg.startswith("Unterminated") or _PART_OF_A_TOKEN.fullmatch(text, error.pos)
    return "cut_short" if is_at_end and error.msg != "Extra data" else "damaged"


def _notebook(data: Any, name: str) -> NotebookNode:
    if isinstance(data, dict) and data.get("nbformat") == 3:
        data = _upgraded(data, name)
    if not isinstance(data, dict) or not isinstance(data.get("cells"), list):
        raise UnreadableNotebook("not_a_notebook", name)
    minor = data.get("nbformat_minor")
    notebook: NotebookNode = nbformat.from_dict(
        {
            "cells": [_cell(cell, number, name) for number, cell in enumerate(data["cells"], 1)],
            "metadata": as_dict(data.get("metadata")),
            "nbformat": 4,
            "nbformat_minor": minor if isinstance(minor, int) else 5,
        }
    )
    return notebook


def _upgraded(data: dict[str, Any], name: str) -> Any:
    try:
        return nbformat.convert(nbformat.v3.to_notebook_json(data), 4)
    except Exception as error:  # the converter takes a well-formed notebook for granted
        raise UnreadableNotebook("not_a_notebook", name) from error


def _cell(cell: Any, number: int, name: str) -> dict[str, Any]:
    source = _joined(cell.get("source") or "") if isinstance(cell, dict) else None
    if not isinstance(source, str) or not isinstance(cell.get("cell_type"), str):
        raise UnreadableNotebook("bad_cell", name, number=number)
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    tidy = {**cell, "source": source, "metadata": as_dict(cell.get("metadata"))}
    if cell["cell_type"] == "code":
        outputs = cell["outputs"] if isinstance(cell.get("outputs"), list) else []
        tidy["outputs"] = [_output(output) for output in outputs if isinstance(output, dict)]
        tidy.setdefault("execution_count", None)
    return tidy


def _output(output: dict[str, Any]) -> dict[str, Any]:
    if "text" in output:
        output["text"] = _joined(output["text"])
    for mime_type, value in as_dict(output.get("data")).items():
        if not mime_type.endswith("json"):
            output["data"][mime_type] = _joined(value)
    return output


def _joined(value: Any) -> Any:
    """Text is stored either whole or as a list of its lines."""
    is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return "".join(value) if is_lines else value


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}

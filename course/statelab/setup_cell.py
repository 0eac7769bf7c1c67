"""A lesson's setup cell, which calls `begin`. It is found by its code, as editors drop ids."""

import ast
import contextlib
import functools
import re
from collections.abc import Mapping
from typing import Any

from nbformat import NotebookNode

from statelab.notebook_file import about

_CALL = re.compile(r"""^begin\(\s*["']([^"'\n]*)["']""", re.MULTILINE)
_LANGUAGE = re.compile(r"""\blanguage=["']([\w-]*)["']""")
_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)
_MAX_LENGTH = 200_000


def find_setup_cell(notebook: NotebookNode) -> NotebookNode | None:
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    return next((cell for cell in code if setup_arguments(cell.source)), None)


@functools.lru_cache(maxsize=64)
def setup_arguments(source: str) -> Mapping[str, Any]:
    """Its `lesson`, and the `language` and `checks` if they can be read. Empty for another cell."""
    if not (call := _CALL.search(source)):
        return {}
    given: dict[str, Any] = {"lesson": call[1]}
    if language := _LANGUAGE.search(source, call.end()):
        given["language"] = language[1]
    with contextlib.suppress(Exception):  # a learner may have broken it in any way
        match ast.parse(_MAGIC.sub("", source[call.start() : _MAX_LENGTH])).body[0]:
            case ast.Expr(ast.Call(keywords=keywords)):
                given |= {w.arg: ast.literal_eval(w.value) for w in keywords if w.arg == "checks"}
    return given


def with_language(source: str, language: str) -> str:
    return _LANGUAGE.sub(f'language="{language}"', source, count=1)


def is_lesson(notebook: NotebookNode) -> bool:
    return "lesson" in about(notebook) or find_setup_cell(notebook) is not None

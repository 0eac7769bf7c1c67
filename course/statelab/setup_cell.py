"""A lesson's setup cell, which calls `begin`. It is found by its code, as editors drop ids."""

import ast
import contextlib
import functools
import json
import re
from collections.abc import Mapping
from typing import Any

from statelab.editions import listed_checks
from statelab.locale import DEFAULT_LANGUAGE
from statelab.notebook_file import NotebookNode, statelab_metadata

_CALL = re.compile(r"""^begin\(\s*["']([^"'\n]*)["']""", re.MULTILINE)
_SHORT_CALL = re.compile(r'^(begin\("[^"]*", language="[^"]*")(?:, points=\{.*\})?\)', re.MULTILINE)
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
                tables = {w.arg: w.value for w in keywords}
                if "checks" in tables:
                    given["checks"] = ast.literal_eval(tables["checks"])
                elif checks := _listed(given, tables.get("points")):
                    given["checks"] = checks
    return given


def _listed(given: Mapping[str, Any], points: ast.expr | None) -> list[dict[str, Any]]:
    own_points = ast.literal_eval(points) if points else {}
    return listed_checks(given["lesson"], given.get("language", DEFAULT_LANGUAGE), own_points)


def with_points(source: str, points: Mapping[str, float]) -> str:
    """The setup cell of a course that gives some checks its own points."""
    if "checks=" in source:
        for name, value in points.items():
            quoted = re.escape(json.dumps(name, ensure_ascii=False))
            entry = rf'(\{{"id": {quoted},.*"points": )[\d.]+'
            source = re.sub(entry, rf"\g<1>{_number(value)}", source)
        return source
    given = setup_arguments(source)
    usual = {check["id"]: check["points"] for check in _listed(given, None)} if given else {}
    wanted = {c["id"]: points.get(c["id"], c["points"]) for c in given.get("checks", ())}
    own = {name: _number(value) for name, value in wanted.items() if value != usual[name]}
    argument = f", points={json.dumps(own)}" if own else ""
    return _SHORT_CALL.sub(lambda call: f"{call[1]}{argument})", source, count=1)


def _number(points: float) -> float:
    return int(points) if points == int(points) else points


def with_language(source: str, language: str) -> str:
    return _LANGUAGE.sub(f'language="{language}"', source, count=1)


def identify(notebook: NotebookNode) -> tuple[str, str] | None:
    """Its lesson and language. The setup cell outlives an editor that drops metadata."""
    noted = statelab_metadata(notebook)
    if setup := find_setup_cell(notebook):
        given = setup_arguments(setup.source)
        noted |= {name: given[name] for name in ("lesson", "language") if name in given}
    if not re.fullmatch(r"[\w-]{1,100}", noted.get("lesson", "")):
        return None
    return noted["lesson"], noted.get("language", DEFAULT_LANGUAGE)


def is_lesson(notebook: NotebookNode) -> bool:
    return "lesson" in statelab_metadata(notebook) or find_setup_cell(notebook) is not None

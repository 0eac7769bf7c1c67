"""Write what the learner's package knows of a lesson: its checks, and its earlier editions."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from nbformat import NotebookNode

from statelab_grader.lessons.code_cells import check_entries
from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.translating.translations import languages, translated
from statelab_grader.statelab_api import Editions, read_editions, released_checksum


def editions_folder(checkout: Path) -> Path:
    return checkout / "course/statelab/editions"


def editions_file(
    lesson: Lesson,
    folder: Path,
    replaced: Iterable[NotebookNode] = (),
    current: Iterable[NotebookNode] = (),
) -> dict[Path, str]:
    """The file as it should be. It gains the cells of `replaced` that `current` doesn't have."""
    old = read_editions(lesson.name, folder)
    checks = {code: check_entries(translated(lesson, code)) for code in languages(lesson)}
    new = Editions(
        checks,
        _earlier(old.earlier_cells, _checksums(replaced), _checksums(current)),
        _earlier(old.earlier_starters, _starters(old.checks), _starters(checks)),
    )
    return {folder / f"{lesson.name}.json": _text(asdict(new)) + "\n"}


def _checksums(notebooks: Iterable[NotebookNode]) -> set[tuple[str, str]]:
    return {(cell.id, released_checksum(cell)) for each in notebooks for cell in each.cells}


def _starters(checks: Mapping[str, Iterable[Mapping[str, str]]]) -> set[tuple[str, str]]:
    return {(check["id"], check["starter"]) for listed in checks.values() for check in listed}


def _earlier(
    known: Mapping[str, list[str]], replaced: set[tuple[str, str]], current: set[tuple[str, str]]
) -> dict[str, list[str]]:
    pairs = {(name, each) for name, hashes in known.items() for each in hashes} | replaced
    earlier: dict[str, list[str]] = {}
    for name, each in sorted(pairs - current):
        earlier.setdefault(name, []).append(each)
    return earlier


def _text(value: object, indent: str = "") -> str:
    """JSON with a line for each check and each cell, so that a change reads well."""
    inner = f"{indent}  "
    if isinstance(value, dict) and value and "id" not in value:
        lines = [f"{inner}{json.dumps(name)}: {_text(each, inner)}" for name, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _text(each) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)

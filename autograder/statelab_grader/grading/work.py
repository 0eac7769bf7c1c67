"""Finds the notebook among what a student handed in, whatever it is called. It only reads."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from nbgrader.utils import parse_utc

from statelab_grader.grading import python_cells
from statelab_grader.grading.key import AnswerKey
from statelab_grader.grading.matching import SubmittedCell, match_cells
from statelab_grader.grading.pictures import linked_pictures
from statelab_grader.grading.results import Note, NotGraded, note
from statelab_grader.sandbox.limits import MEGABYTE, Limits
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    UnreadableNotebook,
    decode,
    parse_notebook,
    setup_arguments,
    use_language,
)

TIMESTAMP_FILE, SECRET_FILE = "timestamp.txt", "submission_secret.txt"
RECEIPTS = (TIMESTAMP_FILE, SECRET_FILE)  # nbgrader's exchange writes these
MAX_FILES = 1000  # in one submission

_IGNORED = ("__pycache__", "__MACOSX", "feedback", "venv", "node_modules")
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
# Canvas adds this to a file's name if it has seen that name before.
_CANVAS_SUFFIX = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.ipynb$)")
_LANGUAGE = re.compile(r"[a-z]{2,3}([-_][A-Za-z]{2,4})?")
_MAX_NOTEBOOKS = 50


@dataclass(frozen=True)
class Work:
    file: str
    cells: list[SubmittedCell]
    language: str
    titles: Mapping[str, str]  # of its checks, in its language
    repairs: tuple[Note, ...] = ()
    flags: tuple[Note, ...] = ()
    folder: str = ""  # the one that it is in, with a closing slash
    files: Mapping[str, bytes] = field(default_factory=dict)  # what else was handed in


def is_notebook(name: str) -> bool:
    return bool(_NOTEBOOK.search(name))


def read_files(folder: Path, limits: Limits, language: str = DEFAULT_LANGUAGE) -> dict[str, bytes]:
    """The folder's files by relative name. Links are left out: one could point at the answers."""
    files: dict[str, bytes] = {}
    room = limits.file_mb * MEGABYTE
    for path in _ordinary_files(folder):
        name = path.relative_to(folder).as_posix()
        try:
            room -= path.stat().st_size
            if room < 0 or len(files) >= MAX_FILES:
                cause = note("feedback.problem.too_large", mb=limits.file_mb, files=MAX_FILES)
                raise NotGraded(cause, language)
            files[name] = path.read_bytes()
        except OSError as error:
            cause = note("feedback.problem.unreadable", file=_shorten(name), cause=error.strerror)
            raise NotGraded(cause, language) from error
    return files


def submitted_at(files: Mapping[str, bytes]) -> datetime | None:
    """In UTC. None if the folder has no timestamp that can be read."""
    try:
        time: datetime = parse_utc(decode(files[TIMESTAMP_FILE]).strip())
    except (KeyError, ValueError, OverflowError):
        return None
    return time


def find_work(files: Mapping[str, bytes], key: AnswerKey, limits: Limits) -> Work:
    expected = f"{key.name}.ipynb"
    notebooks = filter(is_notebook, files.keys() - key.siblings)
    names = sorted(notebooks, key=lambda name: (name != expected, name))
    if not names and (others := sorted(files.keys() - RECEIPTS)):
        names = [name for name in others if PurePosixPath(name).stem == key.name]
    if not names:
        raise NotGraded(note("feedback.problem.no_notebook", expected=expected), key.language)
    versions: list[Work] = []
    failures: dict[str, NotGraded] = {}
    for name in names[:_MAX_NOTEBOOKS]:
        try:
            version = _read_work(_shorten(name), files[name], key, limits)
            versions.append(replace(version, folder=name[: name.rfind("/") + 1]))
        except NotGraded as failure:
            failures[name] = failure
    if not versions:
        raise next(iter(failures.values()))

    own_notebooks = [name for name, why in failures.items() if why.cause.code == "no_exercises"]
    others = [name for name in files if name not in names and not is_notebook(name)]
    beside = {name: files[name] for name in (*others, *own_notebooks) if name not in RECEIPTS}
    work = replace(_choose_version(versions, expected), files=beside)
    for cell in work.cells:
        if not cell.is_code:
            cell.pictures += tuple(linked_pictures(cell.source, work.folder, beside))
    if expected not in (work.file, _CANVAS_SUFFIX.sub("", work.file)):
        renamed = note("feedback.repair.file_name", file=work.file, expected=expected)
        work = replace(work, repairs=(renamed, *work.repairs))
    damaged = [name for name, failure in failures.items() if failure.cause.code == "damaged"]
    if damaged and (work.file != expected or is_all_untouched(work)):
        flag = note("grading.flag.other_damaged", file=work.file, other=_shorten(damaged[0]))
        work = replace(work, flags=(*work.flags, flag))
    if submitted_at(files) is None and files.get(TIMESTAMP_FILE, b"").strip():
        work = replace(work, flags=(*work.flags, note("grading.flag.timestamp")))
    return work


def is_untouched(cell: SubmittedCell) -> bool:
    """Whether an answer cell is as it was handed out."""
    assert cell.match
    if cell.match.is_code:
        return python_cells.same_code(cell.source, cell.match.released)
    if cell.pictures:
        return False
    in_any_language = cell.match.metadata.get("statelab", {}).get("blanks", ())
    return cell.source.strip() in map(str.strip, ("", cell.match.released, *in_any_language))


def _ordinary_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _IGNORED)
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _read_work(name: str, content: bytes, key: AnswerKey, limits: Limits) -> Work:
    try:
        with use_language(key.language):
            notebook = parse_notebook(content, name)
    except UnreadableNotebook as error:
        raise NotGraded(note("feedback.problem.damaged", cause=error), key.language) from error
    if len(notebook.cells) > limits.cells:
        cause = note("feedback.problem.too_many_cells", file=name, most=limits.cells)
        raise NotGraded(cause, key.language)
    cells = match_cells(notebook.cells, key)
    about = _about(notebook.metadata, cells)
    language = about.get("language", key.language)
    if not isinstance(language, str) or not _LANGUAGE.fullmatch(language):
        language = key.language

    lesson = about.get("lesson")
    if key.lesson and lesson not in (None, key.lesson) and not _has_most_checks(cells, key):
        cause = note("feedback.problem.other_lesson", file=name, lesson=str(lesson)[:80])
        raise NotGraded(cause, language)
    if not any(
        c.match and c.match.role in ("answer", "check") and c.found_by != "place" for c in cells
    ):
        raise NotGraded(note("feedback.problem.no_exercises", file=name), language)
    is_plain = content.lstrip()[:1] == b"{" and b"\0" not in content[:4]
    repairs = () if is_plain else (note("feedback.repair.encoding"),)
    return Work(name, cells, language, _titles(about), repairs)


def _about(metadata: Mapping[str, Any], cells: list[SubmittedCell]) -> dict[str, Any]:
    """What the notebook says of itself. Its setup cell outlives an editor that drops metadata."""
    about = metadata.get("statelab")
    setups = (setup_arguments(cell.source) for cell in cells if cell.is_code)
    return {**(about if isinstance(about, dict) else {}), **next(filter(None, setups), {})}


def _titles(about: Mapping[str, Any]) -> dict[str, str]:
    try:
        return {entry["id"]: _shorten(str(entry["title"])) for entry in about["checks"]}
    except (LookupError, TypeError):
        return {}


def _has_most_checks(cells: list[SubmittedCell], key: AnswerKey) -> bool:
    """Whether it is this lesson after all, under an earlier name."""
    checks = [(cell.source, cell.match) for cell in cells if cell.match and cell.match.sealed]
    found = {real.id for source, real in checks if python_cells.same_code(source, real.released)}
    return 2 * len(found) > sum(cell.role == "check" for cell in key.cells)


def _choose_version(versions: list[Work], expected: str) -> Work:
    if len(versions) == 1:
        return versions[0]
    distinct: dict[tuple[str, ...], Work] = {}
    for work in [work for work in versions if not is_all_untouched(work)] or versions[:1]:
        distinct.setdefault(tuple(cell.source.strip() for cell in work.cells), work)
    first, *others = distinct.values()
    names = ", ".join(work.file for work in distinct.values())
    if others and first.file != expected:
        raise NotGraded(note("feedback.problem.several", files=names), first.language)
    if others:
        return replace(first, flags=(note("grading.flag.several", file=first.file, files=names),))
    return first


def is_all_untouched(work: Work) -> bool:
    return all(
        cell.match.role != "answer" or is_untouched(cell) if cell.match else not cell.source.strip()
        for cell in work.cells
        if cell.is_code or cell.match
    )


def _shorten(text: str) -> str:
    return text.encode(errors="replace").decode()[:200]

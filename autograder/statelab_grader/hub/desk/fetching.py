"""Fetches an assignment, and later takes up the instructor's changes without losing an answer."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.exchange.default import ExchangeFetchAssignment
from nbgrader.utils import compute_checksum

from statelab import class_link
from statelab.editions import nbgrader_metadata, released_checksum
from statelab.errors import StatelabError
from statelab.files import write_file
from statelab.locale import say, user_error
from statelab.notebook_file import parse_notebook, read_notebook
from statelab.setup_cell import identify
from statelab.study.course import read_saved
from statelab.study.lesson_cells import Originals, match_cells
from statelab.study.renewing import describe_changes, free_name, replace_notebook
from statelab.study.update_cells import update_cells
from statelab.tracking.answers import PAPERS_MARK
from statelab.tracking.location import notebooks_in, readable_notebooks
from statelab.tracking.log import PROGRESS_FOLDER
from statelab.tracking.states import cell_name

Files = Mapping[str, bytes]

_SECONDS = 60  # a whole class may be asking for new papers
_AS_FETCHED = Path(PROGRESS_FOLDER, "fetched")  # tells the student's edits from the instructor's


class Fetch(ExchangeFetchAssignment):  # type: ignore[misc]
    def copy_files(self) -> None:
        folder = Path(self.dest_path)
        is_new = not folder.exists()
        try:
            released = released_files(Path(self.src_path))
        except StatelabError as error:
            self.fail(str(error))
        for name, content in released.items():
            if not (folder / name).exists():
                write_file(folder / name, content)
        if is_new:
            _remember(folder, released)
        self.log.info("Fetched as: %s %s", self.coursedir.course_id, folder.name)


@dataclass(frozen=True)
class _ClassOriginals(Originals):
    """The new release, beside what the student fetched. Without that, checksums have to tell."""

    fetched: Mapping[str, NotebookNode] = field(default_factory=dict)

    def is_edited(self, name: str, cell: NotebookNode) -> bool:
        known = (each[name] for each in (self.cells, self.fetched) if name in each)
        if any(cell.source.strip() == other.source.strip() for other in known):
            return False
        return not released_checksum(cell) or not compute_checksum(cell).startswith(
            released_checksum(cell)
        )

    def is_earlier(self, name: str, cell: NotebookNode) -> bool:
        new, old = self.cells[name], self.fetched.get(name)
        if old is None:
            return released_checksum(cell) not in ("", released_checksum(new))
        return (old.source, released_checksum(old)) != (new.source, released_checksum(new))


def read_files(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def has_papers(released: Path) -> bool:
    """Whether it is an exam of which the exchange has only the outline."""
    try:
        return PAPERS_MARK in read_saved(released / f"{released.name}.ipynb").metadata.get(
            "statelab", {}
        )
    except StatelabError:
        return False


def released_files(released: Path) -> dict[str, bytes]:
    """An assignment as this student is to get it."""
    files = read_files(released)
    if has_papers(released):
        try:
            reply = class_link.ask(os.environ["STATELAB_CLASS"], {"paper": released.name}, _SECONDS)
        except OSError:
            reply = {}
        if not reply.get("paper"):
            raise user_error("desk.no_paper")
        files[f"{released.name}.ipynb"] = reply["paper"].encode()
    return files


def was_fetched(folder: Path) -> bool:
    return (folder / _AS_FETCHED).is_dir()


def has_update(folder: Path, released: Files) -> bool:
    if was_fetched(folder):
        return read_files(folder / _AS_FETCHED) != released
    if any(_differs(folder, name, content) for name, content in released.items()):
        return True
    _remember(folder, released)  # or a cell that the student deletes would pass for a new one
    return False


def fetch(folder: Path, released: Files) -> list[str]:
    """Make the folder, or bring it up to date. Return what to tell the student."""
    before, is_new = read_files(folder / _AS_FETCHED), not folder.exists()
    told = [
        line
        for name, content in released.items()
        for line in _take_file(folder, name, content, before.get(name))
    ]
    _remember(folder, released)
    return [] if is_new else told


def _take_file(folder: Path, name: str, content: bytes, fetched: bytes | None) -> Iterator[str]:
    path, lesson = _own_copy(folder, name, content)
    if not path.exists():
        write_file(path, content)
        yield say("desk.update.added", name=name)
    elif content in (fetched, own := path.read_bytes()):
        return
    elif lesson is not None and (notebook := _readable(path)) is not None:
        changes = update_cells(notebook, _originals(lesson, notebook, fetched))
        backup = replace_notebook(path, notebook)
        done = say("cli.update.done", name=path.name, backup=backup.name)
        yield "\n".join([done, *describe_changes(changes)])
    elif own == fetched:
        write_file(path, content)
        yield say("desk.update.replaced", name=name)
    else:
        write_file(beside := free_name(path, "new"), content)
        yield say("desk.update.beside", name=name, new=beside.name)


def _own_copy(folder: Path, name: str, content: bytes) -> tuple[Path, NotebookNode | None]:
    """Where the student has this file, perhaps under another name; and the lesson, if it is one."""
    path = folder / name
    if path.suffix != ".ipynb" or not (identity := identify(new := parse_notebook(content, name))):
        return path, None
    if not os.path.lexists(path):
        copies = readable_notebooks(notebooks_in(folder))
        path = next((p for p, each in copies if (identify(each) or ("",))[0] == identity[0]), path)
    return path, new


def _readable(path: Path) -> NotebookNode | None:
    try:
        return read_notebook(path)
    except StatelabError:
        return None


def _originals(new: NotebookNode, own: NotebookNode, fetched: bytes | None) -> _ClassOriginals:
    old = {cell.id: cell for cell in parse_notebook(fetched, "").cells} if fetched else {}
    names = old or {cell_name(cell) for cell in own.cells if "checksum" in nbgrader_metadata(cell)}
    return _ClassOriginals(new, earlier=dict.fromkeys(names, ()), fetched=old)


def _differs(folder: Path, name: str, content: bytes) -> bool:
    """For a folder that an earlier statelab fetched, where only the cells tell the release."""
    try:
        path, lesson = _own_copy(folder, name, content)
        if lesson is None or not path.exists():
            return not path.exists()
        own = read_saved(path)
    except StatelabError:
        return False
    originals = _originals(lesson, own, None)
    matched = match_cells(own, originals)
    return matched.keys() != originals.cells.keys() or any(
        originals.is_earlier(name, cell) for name, cell in matched.items()
    )


def _remember(folder: Path, files: Files) -> None:
    for name in read_files(folder / _AS_FETCHED).keys() - files.keys():
        (folder / _AS_FETCHED / name).unlink()
    for name, content in files.items():
        write_file(folder / _AS_FETCHED / name, content)

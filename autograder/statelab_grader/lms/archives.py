"""Lists and reads the files of a zip or a folder. Nothing is extracted by its own name."""

import contextlib
import functools
import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError

MAX_MEGABYTES = 4096  # unpacked
MAX_FILES = 100_000
MAX_DEPTH = 3  # zips within zips

_JUNK = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "venv", "node_modules"}
_UTF8_FLAG = 0x800
_MAX_NAME_LENGTH = 120  # bytes
_MAX_FOLDERS = 12


class Unreadable(StatelabError):
    """One file or inner zip can't be used. The others still can."""


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]  # its path, with nothing in it that could lead out of a folder
    size: int
    read: Callable[[], bytes]
    dated: datetime | None = None  # by its zip, in an unknown zone

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip")


class UnpackBudget:
    """What one import may still unpack, going by the sizes that zips declare and are held to."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes, self._files = path, MAX_MEGABYTES * 2**20, MAX_FILES

    def spend(self, size: int, files: int) -> None:
        self._bytes, self._files = self._bytes - size, self._files - files
        if self._bytes < 0 or self._files < 0:
            limits = {"megabytes": MAX_MEGABYTES, "files": MAX_FILES}
            raise user_error("importing.archive.too_large", path=self._path, **limits)


@contextlib.contextmanager
def open_members(path: Path, budget: UnpackBudget) -> Iterator[list[Member]]:
    """The files of a folder or a zip. A notebook is its own only member."""
    with contextlib.ExitStack() as stack:
        try:
            size = path.stat().st_size
            if path.is_dir():
                members = list(_in_folder(path, budget))
            elif path.suffix.lower() == ".ipynb":
                read = functools.partial(_read_file, path)
                members = [Member(_safe_parts(_decoded(os.fsencode(path.name))), size, read)]
            else:
                UnpackBudget(path).spend(size, 0)  # before even its list of files is read
                archive = stack.enter_context(zipfile.ZipFile(path))
                members = _in_zip(archive, (), budget)
        except OSError as error:
            raise user_error("lms.unreadable", path=path, cause=error.strerror) from None
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise user_error("importing.archive.not_a_zip", path=path) from None
        yield [member for member in members if member.parts]


def unzip(member: Member, budget: UnpackBudget, max_bytes: int | None = None) -> list[Member]:
    """An inner zip's files, as if it were a folder of its name."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(member.read()))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise Unreadable(say("importing.archive.damaged", file=member.name)) from None
    folder = (*member.parts[:-1], member.parts[-1][: -len(".zip")] or "zip")
    # One student's zip must not use up what the whole class is allowed.
    members = _in_zip(archive, folder, budget if max_bytes is None else None)
    if max_bytes is not None and sum(each.size for each in members) > max_bytes:
        raise too_large(member.name, max_bytes)
    return members


def too_large(name: str, max_bytes: int) -> Unreadable:
    return Unreadable(
        say("importing.archive.file_too_large", file=name, megabytes=max_bytes // 2**20)
    )


def _in_folder(folder: Path, budget: UnpackBudget) -> Iterator[Member]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_junk(name))
        for path in (Path(parent, name) for name in sorted(names)):
            if stat.S_ISREG((about := path.lstat()).st_mode):  # a link could lead to the answers
                budget.spend(about.st_size, 1)
                name = _decoded(os.fsencode(path.relative_to(folder).as_posix()))
                yield Member(_safe_parts(name), about.st_size, functools.partial(_read_file, path))


def _in_zip(
    archive: zipfile.ZipFile, folder: tuple[str, ...], budget: UnpackBudget | None
) -> list[Member]:
    entries = archive.infolist()
    if budget:
        budget.spend(sum(entry.file_size for entry in entries), len(entries))
    members = []
    for entry in entries:
        name = entry.filename
        if not entry.flag_bits & _UTF8_FLAG:
            with contextlib.suppress(UnicodeEncodeError):  # then Python found the real name
                name = _decoded(name.encode("cp437"))
        if not name.endswith(("/", "\\")) and not stat.S_ISLNK(entry.external_attr >> 16):
            read = functools.partial(_read_entry, archive, entry, name)
            if parts := _safe_parts(name):
                members.append(Member((*folder, *parts), entry.file_size, read, _date_of(entry)))
    return members


def _date_of(entry: zipfile.ZipInfo) -> datetime | None:
    """A program that keeps no dates writes the earliest that a zip can hold, or an invalid one."""
    try:
        return datetime(*entry.date_time) if entry.date_time[0] > 1980 else None
    except ValueError:
        return None


def _safe_parts(name: str) -> tuple[str, ...]:
    """The parts of a path, made safe to write. Empty for junk, such as `__MACOSX/…`."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    parts = [part for part in parts if part.strip(". ")]
    if not parts or any(map(is_junk, parts)):
        return ()
    *folders, file = (re.sub(r'[\x00-\x1f\x7f-\x9f<>:"|?*]', "_", part) for part in parts)
    return (*folders[:_MAX_FOLDERS], file)


def shorten_name(part: str) -> str:
    """A file's name, short enough for any file system, and with its ending."""
    encoded = part.encode()
    if len(encoded) > _MAX_NAME_LENGTH:
        encoded = encoded[: _MAX_NAME_LENGTH - 20] + b"~" + encoded[-19:]
    return encoded.decode(errors="ignore").strip(". ") or "_"


def is_junk(name: str) -> bool:
    """Moodle needs a first name, so a person with one name may be `. Name` there."""
    return (name.startswith(".") and not name.startswith(". ")) or name in _JUNK


def _decoded(name: bytes) -> str:
    """macOS writes UTF-8 without saying so, and Korean Windows writes CP949."""
    for encoding in ("utf-8", "cp949"):
        with contextlib.suppress(UnicodeDecodeError):
            return name.decode(encoding)
    return name.decode("cp437")


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(say("lms.unreadable", path=path, cause=error.strerror)) from None


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> bytes:
    # Only these two are unpacked a piece at a time, and so can be held to their declared size.
    if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with contextlib.suppress(Exception), archive.open(entry) as file:  # zlib's errors, and more
            return file.read(entry.file_size + 1)
    raise Unreadable(say("importing.archive.damaged", file=name))

"""Reads what students have handed in. Nothing that a folder says of itself is believed."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from nbgrader.utils import parse_utc

from statelab_grader.grading.work import SECRET_FILE
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError

_LEEWAY = timedelta(seconds=60)  # between pressing Submit and the end of the copy
_MAX_FILES = 2000
_MAX_BYTES = 101_000_000
_MAX_SECRET_BYTES = 1000
_MAX_LISTED = 300  # of one person's deliveries


@dataclass(frozen=True)
class Delivery:
    """A folder in the inbox."""

    path: Path
    student: str
    time: datetime  # in UTC
    files: Mapping[str, bytes]  # unless it is read whole, only the secret has its content

    @property
    def assignment(self) -> str:
        return self.path.name.split("+")[1]

    @property
    def secret(self) -> str:
        """Its feedback is filed under this."""
        return self.files.get(SECRET_FILE, b"").decode(errors="replace")


def read_delivery(path: Path, owners: Mapping[int, str], *, whole: bool) -> Delivery:
    """Its owner says whose it is, and the disk says when it came. Links are not followed."""
    student, _, stated, *_ = (*path.name.split("+"), "")
    about = path.lstat()
    if owners.get(about.st_uid) != student:
        raise user_error("hub.collect.not_theirs", owner=owners.get(about.st_uid, about.st_uid))
    if not stat.S_ISDIR(about.st_mode):
        raise user_error("hub.collect.no_folder")
    files: dict[str, bytes] = {}
    changed, bytes_left = about.st_ctime, _MAX_BYTES
    for count, (name, descriptor) in enumerate(_ordinary_files(path)):
        found = os.fstat(descriptor)
        bytes_left -= found.st_size
        if bytes_left < 0 or count >= _MAX_FILES:
            raise user_error("hub.collect.too_large", mb=100, files=_MAX_FILES)
        if found.st_uid == about.st_uid:
            is_wanted = whole or (name == SECRET_FILE and found.st_size <= _MAX_SECRET_BYTES)
            files[name] = os.read(descriptor, found.st_size) if is_wanted else b""
            changed = max(changed, os.fstat(descriptor).st_ctime)
    return Delivery(path, student, _submission_time(stated, changed), files)


def list_deliveries(
    inbox: Path, owners: Mapping[int, str], is_wanted: Callable[[str, str], bool]
) -> list[Delivery]:
    """The valid ones whose login and assignment are wanted, oldest first."""
    by_login: dict[str, list[Path]] = {}
    for path in sorted(inbox.glob("[!.]*+*+*"), key=lambda path: path.name.split("+")[2]):
        login, assignment, *_ = path.name.split("+")
        if is_wanted(login, assignment) and _owner(path, owners) == login:
            by_login.setdefault(login, []).append(path)
    found = []
    for path in (path for paths in by_login.values() for path in paths[-_MAX_LISTED:]):
        try:
            found.append(read_delivery(path, owners, whole=False))
        except (StatelabError, OSError, RecursionError):
            continue  # collecting tells the instructor of it
    return sorted(found, key=lambda delivery: delivery.time)


def _owner(path: Path, owners: Mapping[int, str]) -> str | None:
    try:
        return owners.get(path.lstat().st_uid)
    except OSError:
        return None


def _ordinary_files(path: Path) -> Iterator[tuple[str, int]]:
    def fail(error: OSError) -> None:
        raise error

    for folder, _, names, opened in os.fwalk(path, onerror=fail):
        for name in names:
            if stat.S_ISREG(os.stat(name, dir_fd=opened, follow_symlinks=False).st_mode):
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(name, flags, dir_fd=opened)
                try:
                    yield str(Path(folder, name).relative_to(path)), descriptor
                finally:
                    os.close(descriptor)


def _submission_time(stated: str, changed: float) -> datetime:
    actual = datetime.fromtimestamp(changed, UTC).replace(tzinfo=None)
    try:
        time: datetime = parse_utc(stated)
    except (ValueError, OverflowError):
        return actual
    return time if abs(actual - time) <= _LEEWAY else actual

"""Who is in the class."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from statelab_grader.hub.classroom import GRADER, Role
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import decode

MAX_PEOPLE = 5000
DEFAULT_INSTRUCTOR = "instructor"

_LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}")
_MAX_BYTES = 1_000_000
_HEADINGS = ("login", "logins", "id", "username")


def read_logins(path: Path) -> list[str]:
    """One login a line. Empty lines, a heading and whatever follows a `#` are passed over."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise user_error("hub.logins.unreadable", path=path, cause=error.strerror) from error
    if len(content) > _MAX_BYTES:
        raise user_error("hub.logins.too_many", most=MAX_PEOPLE)
    try:
        text = decode(content)
    except UnicodeError:
        text = content.decode("ascii", "replace")  # logins are ASCII in any older encoding
    logins = []
    for number, line in enumerate(text.splitlines(), 1):
        if login := line.partition("#")[0].strip().strip('"'):
            if not _LOGIN.fullmatch(login):
                shown = repr(login[:80])
                raise user_error("hub.logins.line", path=path, number=number, line=shown)
            logins.append(login)
    if logins and logins[0].lower() in _HEADINGS:
        del logins[0]
    if not logins:
        raise user_error("hub.logins.empty", path=path)
    return logins


def assign_roles(
    known: Mapping[str, Role], students: Iterable[str], instructors: Iterable[str]
) -> dict[str, Role]:
    """Everyone with their role. Nobody is dropped, and an instructor stays one."""
    people = dict(known)
    for login in students:
        people.setdefault(login, "student")
    for login in instructors:
        people[login] = "instructor"
    if "instructor" not in people.values():
        if DEFAULT_INSTRUCTOR in people:
            raise user_error("hub.logins.no_instructor")
        people[DEFAULT_INSTRUCTOR] = "instructor"
    if len(people) > MAX_PEOPLE:
        raise user_error("hub.logins.too_many", most=MAX_PEOPLE)
    spellings: dict[str, str] = {}
    for login in people:
        if not _LOGIN.fullmatch(login):
            raise user_error("hub.logins.bad", login=repr(login))
        if login.lower() == GRADER:
            raise user_error("hub.logins.reserved", login=login)
        if (other := spellings.setdefault(login.lower(), login)) != login:
            raise user_error("hub.logins.case", login=login, other=other)
    return people

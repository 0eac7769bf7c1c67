"""Who is in the class."""

import re
from collections.abc import Iterable, Mapping

from statelab_grader.hub.classroom import GRADER, Role
from statelab_grader.locale import user_error

MAX_PEOPLE = 5000
DEFAULT_INSTRUCTOR = "instructor"
LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}")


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
        if not LOGIN.fullmatch(login):
            raise user_error("hub.logins.bad", login=repr(login))
        if login.lower() == GRADER:
            raise user_error("hub.logins.reserved", login=login)
        if (other := spellings.setdefault(login.lower(), login)) != login:
            raise user_error("hub.logins.case", login=login, other=other)
    return people

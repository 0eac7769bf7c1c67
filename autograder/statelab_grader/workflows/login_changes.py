"""Finds the students whom a class list shows under another id, and tells which are new logins."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from statelab_grader.course.students import StudentIndex, is_valid_id
from statelab_grader.lms.class_list import ClassList, ListedPerson
from statelab_grader.workflows.roster_matching import ROUNDED


@dataclass
class LoginChanges:
    """Each gives the list's id by the course's."""

    certain: dict[str, str] = field(default_factory=dict)
    doubtful: dict[str, str] = field(default_factory=dict)
    outdated: dict[str, str] = field(default_factory=dict)  # the list has an earlier login


def login_changes(
    class_list: ClassList,
    people: Mapping[str, ListedPerson],
    known: StudentIndex,
    renamed: Mapping[str, str],
) -> LoginChanges:
    listed = {s: person for s, person in people.items() if person.id and s in known.students}
    others = {s: person for s, person in listed.items() if person.id.casefold() != s.casefold()}
    present = {old.casefold(): new for old, new in renamed.items()}
    # Where most of the class has other ids, the list has another kind of id, and nothing changed.
    has_our_kind = 2 * len(others) <= len(listed)
    is_single_login = len(others) == 1 and class_list.id_meaning in ("login", "id")
    changes = LoginChanges()
    for old, person in others.items():
        new = person.id
        had_no_login = class_list.id_prefix and old == class_list.id_prefix + person.lms_id
        is_like_old = is_single_login and old.isdigit() == new.isdigit()
        is_login = had_no_login or (old != person.number and (has_our_kind or is_like_old))
        lost_zeros = new.isdigit() and old.lstrip("0") == new.lstrip("0")
        if present.get(new.casefold()) == old:
            changes.outdated[old] = new
        elif is_login and is_valid_id(new) and not ROUNDED.fullmatch(new) and not lost_zeros:
            changes.certain[old] = new
        else:
            changes.doubtful[old] = new
    return changes


def possible_doubles(
    class_list: ClassList, people: Mapping[str, ListedPerson], known: StudentIndex
) -> dict[str, str]:
    """A listed student by one who is not listed, and has their LMS id, address or name."""
    doubles: dict[str, str] = {}
    for student, person in people.items():
        same = known.with_email(person.email) | {class_list.known_student(person.lms_id) or ""}
        if student not in known.students:
            same |= {s for s in known.with_name(person.name) if not class_list.has_lms_id(s)}
        doubles |= {old: student for old in same if old in known.students and old not in people}
    return doubles

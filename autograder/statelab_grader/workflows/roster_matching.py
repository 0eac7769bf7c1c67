"""Tells which of the course's students each row of a class list is, or gives it a new id."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from statelab_grader.course.students import Student, StudentIndex, is_valid_id
from statelab_grader.lms.class_list import BadRow, ClassList, ListedPerson
from statelab_grader.locale import say

ROUNDED = re.compile(r"\d[.,]\d*E\+?\d+|\dE\+\d+", re.IGNORECASE)
_MAX_PROBLEMS = 20


def identify_students(
    class_list: ClassList, known: StudentIndex, renamed: Mapping[str, str]
) -> dict[str, ListedPerson]:
    """Each row by its student's id. It raises with every row that is in doubt.

    `renamed` gives a student's present id by an earlier one.
    """
    people = class_list.people()
    if not people:
        raise class_list.table.error("no_students")
    can_make_ids = class_list.id_prefix or any(each.email for each in people)
    if class_list.id_column is None and not can_make_ids and not known.students:
        raise class_list.table.error("no_ids", known=", ".join(class_list.table.headings[:30]))
    finder = _StudentFinder(class_list, people, known, renamed)
    found: dict[str, ListedPerson] = {}
    first: dict[tuple[str, str], ListedPerson] = {}
    problems = []
    for listed in people:
        try:
            student = finder.find_id(listed)
            keys = {"id": student, "login": listed.id, "lms": listed.lms_id}
            for key in ((kind, text.casefold()) for kind, text in keys.items()):
                earlier = first.setdefault(key, listed) if key[1] else listed
                if _details(earlier) != _details(listed):
                    raise BadRow("twice", id=key[1], other=earlier.row)
            if first["id", student.casefold()] is listed:
                found[student] = listed
        except BadRow as problem:
            problems.append(say("roster.row.problem", row=listed.row, cause=problem))
    if problems:
        lines = problems[:_MAX_PROBLEMS]
        if len(problems) > _MAX_PROBLEMS:
            lines.append(say("lms.more", count=len(problems) - _MAX_PROBLEMS))
        raise class_list.table.error("bad_rows", rows="\n".join(f"  {line}" for line in lines))
    return found


def _details(listed: ListedPerson) -> ListedPerson:
    return replace(listed, row=0, id=listed.id.casefold(), email=listed.email.casefold())


class _StudentFinder:
    """A student who is known is given the id that they have, since their work is filed under it."""

    def __init__(
        self,
        class_list: ClassList,
        people: list[ListedPerson],
        known: StudentIndex,
        renamed: Mapping[str, str],
    ) -> None:
        self.class_list, self.known = class_list, known
        self.has_ids = any(each.id for each in people)
        self.renamed = {old.casefold(): new for old, new in renamed.items()}
        self.listed_by_id = {student for each in people for student in known.with_id(each.id)}
        self.emails = Counter(
            email for _, email in {(p.id.casefold(), p.email.casefold()) for p in people}
        )

    def find_id(self, listed: ListedPerson) -> str:
        return self._known_id(listed) or self._other_id(listed)

    def _known_id(self, listed: ListedPerson) -> str | None:
        by_lms = self.class_list.known_student(listed.lms_id)
        if by_lms not in self.known.students:
            by_lms = None
        if len(same := self.known.with_id(listed.id)) == 1:
            by_login = same.pop()
            if by_lms and self._fits(by_lms, listed) and not self._fits(by_login, listed):
                labels = (self.known.labels([each]) for each in (by_login, by_lms))
                raise BadRow("two_students", by_login=next(labels), by_lms=next(labels))
            return by_login
        if by_lms and self.class_list.has_lms_id(by_lms):
            return by_lms
        same = self.known.with_email(listed.email) - self.listed_by_id
        if len(same) == 1 and self.emails[listed.email.casefold()] == 1:
            return same.pop()
        if by_lms:
            return by_lms
        by_number = self.known.with_id(listed.number) - self.listed_by_id
        fitting = [each for each in by_number if self._fits(each, listed)]
        return self._renamed_id(listed.id, listed) or next(iter(fitting), None)

    def _other_id(self, listed: ListedPerson) -> str:
        if listed.id:
            return self._new_id(listed.id)
        if listed.email and not self.has_ids:
            return self._id_from_email(listed)
        same = self.known.with_name(listed.name) - self.listed_by_id
        # A namesake with another address or number is another person.
        if listed.email:
            same = {each for each in same if not self.known.students[each].email}
        if listed.lms_id:
            same = {each for each in same if not self.class_list.has_lms_id(each)}
        if len(same) > 1:
            raise BadRow("namesakes", students=self.known.labels(same))
        if same:
            return same.pop()
        if listed.lms_id and self.class_list.id_prefix:
            return self.class_list.id_prefix + listed.lms_id
        if listed.email:
            return self._id_from_email(listed)
        raise BadRow("no_id")

    def _id_from_email(self, listed: ListedPerson) -> str:
        login = listed.email.partition("@")[0].lower()
        for student in self.known.with_id(login):
            email = self.known.students[student].email.casefold()
            if email in ("", listed.email.casefold()):
                return student
            raise BadRow("other_email", id=student, email=email)
        if present := self._renamed_id(login, listed):
            return present
        # Their login may be other than their address, and then this would enrol them twice.
        namesakes = self.known.with_name(listed.name) - self.listed_by_id
        if unsure := {each for each in namesakes if not self.known.students[each].email}:
            raise BadRow("maybe_known", students=self.known.labels(unsure))
        return self._new_id(login)

    def _renamed_id(self, login: str, listed: ListedPerson) -> str | None:
        """An older list has their earlier login, which may also have gone to someone else."""
        present = self.renamed.get(login.casefold())
        if present in self.known.students and self._fits(present, listed):
            return present
        return None

    def _new_id(self, name: str) -> str:
        if ROUNDED.fullmatch(name):
            raise BadRow("rounded", id=name)
        if not is_valid_id(name):
            raise BadRow("bad_id", id=name[:130])
        if name.isdigit() and (others := self.known.with_digits(name) - self.listed_by_id):
            raise BadRow("zeros", id=name, students=self.known.labels(others))
        return name

    def _fits(self, student: str, listed: ListedPerson) -> bool:
        """Whether the names have a word in common, as after a marriage, or one is unknown."""
        ours = self.known.students[student]
        theirs = Student("", listed.first_name, listed.last_name)
        words = [set(each.name.casefold().split()) for each in (ours, theirs)]
        return bool(not all(words) or ours.spellings & theirs.spellings or words[0] & words[1])

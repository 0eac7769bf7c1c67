"""The course's students, as the gradebook has them, and the ways to recognise one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

# An id names a folder, goes into nbgrader's glob patterns, and may not start a formula.
_ID = re.compile(r"\w[\w.@+'-]{0,127}(?<!\.)")


@dataclass(frozen=True)
class Student:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""

    @property
    def name(self) -> str:
        if re.fullmatch("[가-힣]+", self.last_name + self.first_name):
            return self.last_name + self.first_name
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id

    @property
    def spellings(self) -> set[str]:
        """Of the name, normalized, with the family name first and last."""
        words = self.name.split()
        rotated = ("".join(words[start:] + words[:start]) for start in range(len(words)))
        orders = (self.first_name + self.last_name, self.last_name + self.first_name, *rotated)
        return set(map(normalized, orders)) - {""}


class StudentIndex:
    """Each look-up gives every student who fits, since several may."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.students = {student.id: student for student in students}
        self._index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for student in self.students.values():
            keys = [("id", student.id.casefold()), ("email", student.email.casefold())]
            keys += [("name", spelling) for spelling in student.spellings]
            if student.id.isdigit():
                keys.append(("digits", student.id.lstrip("0")))
            for key in keys:
                self._index[key].add(student.id)

    def with_id(self, text: str) -> set[str]:
        return {text} if text in self.students else self._find("id", text.casefold())

    def with_email(self, text: str) -> set[str]:
        return self._find("email", text.casefold())

    def with_name(self, text: str) -> set[str]:
        return self._find("name", normalized(text))

    def with_digits(self, text: str) -> set[str]:
        """Those whose id is this number, with any leading zeros."""
        return self._find("digits", text.lstrip("0"))

    def labels(self, ids: Iterable[str]) -> str:
        return ", ".join(self.students.get(each, Student(each)).label for each in sorted(ids))

    def _find(self, kind: str, key: str) -> set[str]:
        return set(self._index.get((kind, key), ())) if key else set()


def is_valid_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def normalized(text: str) -> str:
    """Only its letters and digits, so that case, spacing and composition make no difference."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())

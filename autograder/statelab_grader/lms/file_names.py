"""Find a file's student from a path that a person chose. If two students match, neither gets it."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from statelab_grader.course.students import StudentIndex, normalized
from statelab_grader.grading.work import is_notebook
from statelab_grader.lms.archives import Member
from statelab_grader.lms.base import Claim
from statelab_grader.locale import say

_WORD = re.compile(r"[^\W_]+")
# Such an id is as likely to be the number of a week, a course or a version, or a year.
_SHORT_ID = re.compile(r"\w|\d{1,3}|20\d\d")
_ENDING = re.compile(r"(\s*\(\d+\))*(\.ipynb)?\.\w+$", re.IGNORECASE)
_MAX_WORDS = 6  # in an id, an address or a name
_MAX_LENGTH = 300


def claim_by_path(
    member: Member, depth: int, assignment: str, students: StudentIndex
) -> Claim | None:
    """By a folder that is named after an id, or in the end by the words of the whole path."""
    if not (below := member.parts[depth + 1 :]):
        return _claim_by_words(member, assignment, students)
    named = students.with_id(member.parts[depth])
    if len(named) != 1:
        return None
    if _SHORT_ID.fullmatch(member.parts[depth]) and (member.is_zip or is_notebook(member.name)):
        texts = _texts(member.parts, assignment)
        named |= _matching_students(texts[depth + 1 :], students) | _short_ids(
            texts, students, assignment
        )
        if len(named) > 1:
            return _unmatched_claim(member, "several", named, students)
    return Claim(member, below, named.pop())


def _claim_by_words(member: Member, assignment: str, students: StudentIndex) -> Claim:
    texts = _texts(member.parts, assignment)
    matching, numbered = _matching_students(texts, students), _short_ids(texts, students)
    if matching:
        matching = matching & numbered or matching  # a number may tell namesakes apart
    elif numbered:
        matching = numbered | _named_in_part(texts, students, besides=numbered)
    if len(matching) > 1:
        return _unmatched_claim(member, "several", matching, students)
    if not matching:
        possible = set().union(*(students.with_id(word) for word in _WORD.findall(texts[-1])))
        return _unmatched_claim(member, "short_id" if possible else "nobody", possible, students)
    (student,) = matching
    # What lies below the student's own folder keeps its place, for a notebook to find it there.
    folders = (
        at for at, text in enumerate(texts[:-1]) if student in _matching_students([text], students)
    )
    parts = member.parts[next(folders, len(texts) - 2) + 1 :]
    return Claim(member, parts, student, by_name=student not in _ids(texts, students) | numbered)


def _unmatched_claim(
    member: Member, entry: str, matching: set[str], students: StudentIndex
) -> Claim:
    return Claim(member, doubt=say(f"importing.doubt.{entry}", students=students.labels(matching)))


def _texts(parts: Sequence[str], assignment: str) -> list[str]:
    """Without the file's ending, the assignment's name, and the number of a copy after either."""
    texts = [unicodedata.normalize("NFKC", part)[:_MAX_LENGTH] for part in parts]
    texts[-1] = _ENDING.sub("", texts[-1])
    name = re.compile(rf"{re.escape(assignment)}([- ]\d\d?$)?", re.IGNORECASE)
    return [name.sub(" ", text) for text in texts]


def _matching_students(texts: Sequence[str], students: StudentIndex) -> set[str]:
    """Students whose id, address or whole name is in the path. Short ids don't count here."""
    by_name = [named for text in texts for named in _students_in(text, students.with_name)]
    matching = _ids(texts, students) or set().union(*by_name)
    # A name may be shared with a namesake, but must not be only someone else's.
    return matching.union(*(named for named in by_name if not named & matching))


def _ids(texts: Sequence[str], students: StudentIndex) -> set[str]:
    def look_up(run: str) -> set[str]:
        by_id = set() if _SHORT_ID.fullmatch(run) else students.with_id(run)
        return by_id or students.with_email(run)

    return set().union(*(found for text in texts for found in _students_in(text, look_up)))


def _short_ids(texts: Sequence[str], students: StudentIndex, assignment: str = "") -> set[str]:
    """Students whose short id is a whole part of the path, alone or with their own name.

    With `assignment`, a file that is named by its number is not taken for a student's.
    """
    if assignment and texts[-1].strip().lstrip("0") == assignment.partition("_")[0].lstrip("0"):
        texts = texts[:-1]
    found = set()
    for words in map(_WORD.findall, texts):
        for word in filter(_SHORT_ID.fullmatch, words):
            others = [normalized(other) for other in words if other != word]
            for student in students.with_id(word):
                if set(others) <= _name_words(student, students):
                    found.add(student)
    return found


def _named_in_part(texts: Sequence[str], students: StudentIndex, besides: set[str]) -> set[str]:
    """Students who have a word of the path in their name, as `Jon/3.ipynb` has Jon's."""
    words = {normalized(word) for text in texts for word in _WORD.findall(text)}
    words = words.difference(*(_name_words(student, students) for student in besides))
    if not (words := {word for word in words if word.isalpha()}):
        return set()
    return {student for student in students.students if words & _name_words(student, students)}


def _name_words(student: str, students: StudentIndex) -> set[str]:
    known = students.students[student]
    words = _WORD.findall(f"{known.first_name} {known.last_name} {known.name}")
    return set(map(normalized, words))


def _students_in(text: str, look_up: Callable[[str], set[str]]) -> list[set[str]]:
    """For each id or name in `text`, the students who have it. `kim-2` is not also `kim`."""
    words = [match.span() for match in _WORD.finditer(text)]
    found = {
        (start, end): students
        for index, (start, _) in enumerate(words)
        for _, end in words[index : index + _MAX_WORDS]
        if (students := look_up(text[start:end]))
    }
    return [
        students
        for span, students in found.items()
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in found)
    ]

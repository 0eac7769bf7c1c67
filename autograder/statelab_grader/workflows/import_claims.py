"""Finds the student whom each file of a download belongs to."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from statelab_grader.course.students import Student, StudentIndex
from statelab_grader.lms import archives
from statelab_grader.lms.archives import Member, UnpackBudget, Unreadable
from statelab_grader.lms.base import Claim, Lms
from statelab_grader.locale import say


class StudentsWithFormerIds(StudentIndex):
    """A file, or a list of times, may be from before a student's login changed."""

    def __init__(self, students: Iterable[Student], renamed: Mapping[str, str]) -> None:
        super().__init__(students)
        self._former: defaultdict[str, set[str]] = defaultdict(set)
        for old, new in renamed.items():
            if new in self.students:
                self._former[old.casefold()].add(new)

    def with_id(self, text: str) -> set[str]:
        return super().with_id(text) or set(self._former.get(text.casefold(), ()))


def claim_members(
    members: list[Member],
    assignment: str,
    platforms: Mapping[str, Lms],
    students: StudentIndex,
    budget: UnpackBudget,
) -> list[Claim]:
    def claim_of(member: Member) -> Claim:
        """The outermost part of a path decides, since the student chose the rest."""
        places = itertools.product(range(len(member.parts)), platforms.values())
        claims = (lms.claim(member, at, assignment, students) for at, lms in places)
        return next(filter(None, claims))

    return _drop_ambiguous(list(_claims(members, claim_of, budget)))


def _claims(
    members: list[Member], claim_of: Callable[[Member], Claim], budget: UnpackBudget, depth: int = 1
) -> Iterator[Claim]:
    """A zip that is nobody's may be a whole download, or have its owner's name inside."""
    for member in members:
        claim = claim_of(member)
        if claim.student or claim.origin or not member.is_zip or depth > archives.MAX_DEPTH:
            yield claim
            continue
        try:
            within = archives.unzip(member, budget)
        except Unreadable as error:
            yield Claim(member, doubt=str(error))
        else:
            yield from _claims(within, claim_of, budget, depth + 1) if within else [claim]


def _drop_ambiguous(claims: list[Claim]) -> list[Claim]:
    """Withdraw a match by name where the platform knows two people whom it would fit."""
    people: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for claim in claims:
        if claim.student and claim.origin:
            people[claim.student].add((claim.origin.lms, claim.origin.person))
    return [
        replace(claim, student="", doubt=say("importing.doubt.two_people", student=claim.student))
        if claim.by_name and claim.origin and len(people[claim.student]) > 1
        else claim
        for claim in claims
    ]

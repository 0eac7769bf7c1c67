"""A submission once it is whole: the cells that the grader runs."""

from dataclasses import dataclass

from statelab_grader.grading.key import KeyCell
from statelab_grader.grading.pictures import Picture
from statelab_grader.grading.results import Note


@dataclass(frozen=True, eq=False)
class RepairedCell:
    source: str
    is_code: bool
    key: KeyCell | None = None  # None: the student's own
    is_blank: bool = False  # an answer that is still as it was handed out
    was_text: bool = False  # a code answer that was handed in as text
    is_retry: bool = False  # a check, at another place where the student worked on its exercise
    pictures: tuple[Picture, ...] = ()

    @property
    def role(self) -> str:
        return self.key.role if self.key else "own"

    @property
    def is_students(self) -> bool:
        return self.role in ("own", "answer")


@dataclass(frozen=True)
class Repaired:
    cells: tuple[RepairedCell, ...]
    repairs: tuple[Note, ...]
    undone_names: frozenset[str]  # the student had changed these in the lesson's own cells
    flags: tuple[Note, ...] = ()

"""What the grader asks of the student's process."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Stands among a sealed check's constants, until the student's process puts the real names there.
REAL_NAMES = "\0the real names"
# Called, among those names, as the last line of each check.
END_OF_BLOCK = "_end_of_block"
# Called with each run that the grader is to judge.
HAND_OVER = "_hand_over"


@dataclass(frozen=True)
class Code:
    """A cell to run as a kernel would."""

    source: str
    is_students: bool = False
    statements: int | None = None  # run only this many of its top-level statements


@dataclass(frozen=True)
class CheckNames:
    """What a check does with the notebook's names. One that is a function needs none of this."""

    needs_scope: bool = False
    inherited: frozenset[str] = frozenset()  # it takes these from the checks above it
    stand_ins: frozenset[str] = frozenset()  # it binds these for the lesson's functions to find
    declared_global: frozenset[str] = frozenset()


@dataclass(frozen=True)
class StudentsNames:
    bound: frozenset[str] = frozenset()
    used: frozenset[str] = frozenset()


@dataclass(frozen=True)
class SealedCheck:
    """A check cell, compiled: its hidden lines reach the student's process in no other form."""

    code: bytes
    visible_source: str
    check: str | None  # None: an ordinary nbgrader test, which passes by not raising
    blocks: int
    names: CheckNames = CheckNames()


@dataclass(frozen=True)
class Job:
    cells: tuple[Code | SealedCheck, ...]
    token: str  # every reply repeats it
    files: Mapping[str, bytes] = field(default_factory=dict)
    lesson_names: frozenset[str] = frozenset()  # the lesson itself gives these a new meaning
    undo_shadowing: bool = False
    students_names: StudentsNames = StudentsNames()
    folder: str = ""  # the notebook's own, among the files

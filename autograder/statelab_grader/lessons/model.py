"""A lesson as plain data. Each `line` is that of the cell's marker in the lesson file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from statelab_grader.statelab_api import DEFAULT_LANGUAGE, StatelabError

Kind = Literal["predict", "build", "repair", "design", "written"]


class LessonError(StatelabError):
    """A mistake in a lesson file, worded as `file:line: cause`."""

    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path, self.line, self.cause = path, line, cause


@dataclass(frozen=True)
class LessonCell:
    """Prose, a figure, or an example."""

    id: str
    is_prose: bool
    source: str  # of a figure, its description
    line: int
    figure: str = ""  # SVG


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    points: float
    visible: str
    hidden: str
    line: int
    is_function: bool = False  # else a `with` block, whose names later cells can use

    @property
    def cell_id(self) -> str:
        return f"{self.id}-check"


@dataclass(frozen=True)
class Variant:
    """Something that could stand in an exercise's answer cell."""

    source: str  # the whole cell
    line: int
    fails: tuple[str, ...] = ()  # the reasons for which it must fail
    differs: str = ""  # what a right one does differently from the model answer, in one line


@dataclass(frozen=True)
class Exercise:
    id: str
    title: str
    kind: Kind
    points: float
    prompt: str
    starter: str
    answer: str
    line: int
    starter_line: int
    answer_line: int
    starter_fails: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    hints: tuple[str, ...] = ()
    wrong: tuple[Variant, ...] = ()
    right: tuple[Variant, ...] = ()
    why: str = ""
    rubric: str = ""
    findings_ok: str = ""  # why its right answers may yield findings
    equivalents: tuple[tuple[str, str], ...] = ()  # mutants that are right, each with the reason

    @property
    def cell_id(self) -> str:
        return f"{self.id}-answer"

    @property
    def is_autograded(self) -> bool:
        return self.kind not in ("predict", "written")


@dataclass(frozen=True)
class Lesson:
    name: str
    path: Path
    title: str
    minutes: int
    teaches: str
    parts: tuple[LessonCell | Exercise, ...]
    language: str = DEFAULT_LANGUAGE
    breaks: tuple[int, ...] = ()  # the positions of the parts that begin a new sitting
    is_exam: bool = False

    @property
    def sittings(self) -> int:
        return len(self.breaks) + 1

    @property
    def exercises(self) -> tuple[Exercise, ...]:
        return tuple(part for part in self.parts if isinstance(part, Exercise))

    @property
    def examples(self) -> tuple[LessonCell, ...]:
        return tuple(
            part for part in self.parts if isinstance(part, LessonCell) and not part.is_prose
        )

    @property
    def names_cases(self) -> bool:
        return any(check.is_function for exercise in self.exercises for check in exercise.checks)

    @property
    def offers_answers(self) -> bool:
        """Whether its author has written for learners who read the answers. An exam's has not."""
        return any(way.differs for exercise in self.exercises for way in exercise.right)

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

"""What grading one notebook came to, as kept in the autograded notebook's metadata.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import contextlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import DEFAULT_LANGUAGE, Report, StatelabError, from_data, to_data

FORMAT = 1

_MAX_NAMED = 5
_PLACE = ("metadata", "statelab", "results")


@dataclass(frozen=True)
class Note:
    """Something to tell, worded later in its reader's language. `entry` is its catalogue id."""

    entry: str
    values: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        return self.entry.rpartition(".")[2]

    @property
    def text(self) -> str:
        return say(self.entry, **self.values)


def note(entry: str, **values: object) -> Note:
    # A value is set as code by its entry, and a backtick in it would end that early.
    return Note(entry, {name: str(value).replace("`", "'") for name, value in values.items()})


def list_names(names: Collection[str]) -> str:
    shown = [name[:80] for name in sorted(names)[:_MAX_NAMED]]
    return ", ".join(shown) + (", …" if len(names) > _MAX_NAMED else "")


def printable(text: str) -> str:
    """A student's name or file name must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


class NotGraded(StatelabError):
    """The submission gets no score, not even 0, until someone has looked at it."""

    def __init__(
        self, cause: Note, language: str = DEFAULT_LANGUAGE, told: Note | None = None
    ) -> None:
        """`told` is for the student, if the cause is for the instructor alone."""
        super().__init__(cause.text)
        self.cause, self.language, self.told = cause, language, told or cause


@dataclass(frozen=True)
class CellError:
    type: str
    message: str = ""
    line: str = ""  # the source of the line that raised, unless that is hidden


@dataclass(frozen=True)
class CheckResult:
    id: str
    cell: str  # its grade id in the gradebook
    title: str
    points: float
    status: Literal["right", "wrong", "untried", "stopped"]
    report: Report | None = None  # with the reasons, and the recording of a miss
    findings: tuple[str, ...] = ()  # the code of each finding in that recording
    stop: Note | None = None  # the limit or the crash that stopped it
    error: CellError | None = None  # raised by a test that made no report
    requirement: str = ""  # in an exam, the case that failed, if the lesson has one of that name

    @property
    def score(self) -> float:
        return self.points if self.status == "right" else 0.0


@dataclass(frozen=True)
class ExerciseResult:
    id: str
    title: str
    kind: str  # predict, build, repair, design or written; empty in an ordinary nbgrader notebook
    cell: str = ""  # the grade id of its answer cell
    answer: str = ""  # what the student wrote there
    is_blank: bool = False
    manual_points: float | None = None  # what it is worth, if a person grades it
    error: CellError | None = None  # raised by the answer cell
    checks: tuple[CheckResult, ...] = ()

    @property
    def points(self) -> float:
        return (self.manual_points or 0.0) + sum(check.points for check in self.checks)


@dataclass(frozen=True)
class Results:
    title: str
    language: str
    work: str  # a digest of the submitted files
    key: str  # a digest of the checks and limits that they were graded by
    exercises: tuple[ExerciseResult, ...] = ()
    repairs: tuple[Note, ...] = ()  # for both the student and the instructor
    flags: tuple[Note, ...] = ()  # for the instructor to look into
    is_exam: bool = False

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return tuple(check for exercise in self.exercises for check in exercise.checks)

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    def auto_scores(self) -> dict[str, float | None]:
        """By grade id. None where a person must grade it."""
        scores: dict[str, float | None] = {check.cell: check.score for check in self.checks}
        for exercise in self.exercises:
            if exercise.manual_points is not None:
                scores[exercise.cell] = 0.0 if exercise.is_blank else None
        return scores


class _GradedNotebook(BaseModel, defer_build=True):
    """Reads the results without building the cells, which are most of the file."""

    results: Results = Field(validation_alias=AliasPath(*_PLACE))
    format: int = Field(validation_alias=AliasPath(*_PLACE, "format"), ge=FORMAT, le=FORMAT)


def as_metadata(results: Results) -> dict[str, Any]:
    return {"format": FORMAT, **to_data(results)}


def from_metadata(metadata: Any) -> Results | None:
    """The results in a notebook's metadata; None if they are damaged, or stock nbgrader ran it."""
    stored = metadata.get("statelab", {}).get("results")
    if stored is None:
        return None
    if stored.get("format") != FORMAT:
        raise user_error("grading.newer_results", format=stored.get("format"))
    try:
        return from_data(Results, stored)
    except StatelabError:
        return None


def read_results(autograded: Path) -> Results | None:
    """None if there is no such notebook, or it is damaged. Either way, grading again mends it."""
    try:
        content = autograded.read_bytes()
        with contextlib.suppress(ValidationError):  # the slower way tells what is unusual
            return _GradedNotebook.model_validate_json(content).results
        return from_metadata(json.loads(content)["metadata"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None

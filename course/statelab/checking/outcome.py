"""What a check came to, as plain data. The notebook, the terminal and the grader all read this."""

from dataclasses import dataclass
from typing import Literal

from statelab.recording.model import Recording

MIME_TYPE = "application/vnd.statelab.outcome+json"

Status = Literal["untried", "wrong", "right"]


@dataclass(frozen=True)
class Difference:
    """One thing that is not as expected: a key of the state, the path taken, or a plain value."""

    subject: str
    expected: str
    actual: str
    notes: tuple[str, ...] = ()  # the writes that produced it


@dataclass(frozen=True)
class Report:
    """Why an expectation failed, worded in the learner's language. Backticks mark code."""

    headline: str
    differences: tuple[Difference, ...] = ()
    code_line: str | None = None  # the learner's line that raised
    explanations: tuple[str, ...] = ()
    # The same in any language: `key:notes`, `error:KeyError`, `visited` and the others that
    # docs/authoring.md lists, and the code of each finding shown.
    reasons: tuple[str, ...] = ()
    recording: Recording | None = None
    step: int | None = None  # where it went wrong
    is_prediction: bool = False
    case: str = ""  # the requirement that the check was testing


@dataclass(frozen=True)
class Outcome:
    check: str
    status: Status
    report: Report | None = None  # None when right

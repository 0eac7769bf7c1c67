from dataclasses import dataclass
from pathlib import Path

from statelab_grader.locale import say

# A lesson with one of these works, but its ticks may mislead.
_WEAKNESSES = (
    "no_cases",
    "no_first_case",
    "empty_case",
    "hidden_case",
    "wrong_only_hidden",
    "memorised",
    "mutant_passes",
    "mutant_only_hidden",
    "not_equivalent",
)


@dataclass(frozen=True)
class Problem:
    code: str  # its entry under `verify.problem` in the catalogue
    path: Path
    line: int | None
    cause: str

    @property
    def is_weakness(self) -> bool:
        return self.code in _WEAKNESSES

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.cause}".replace("\n", "\n    ")


def problem(code: str, path: Path, line: int | None = None, /, **values: object) -> Problem:
    return Problem(code, path, line, say(f"verify.problem.{code}", **values).rstrip())

from dataclasses import dataclass
from pathlib import Path

from statelab_grader.locale import catalogue, say


@dataclass(frozen=True)
class Problem:
    code: str  # its entry under `verify.problem` or `verify.weakness` in the catalogue
    path: Path
    line: int | None
    cause: str

    @property
    def is_weakness(self) -> bool:
        return self.code in catalogue.section("verify.weakness")

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.cause}".replace("\n", "\n    ")


def problem(code: str, path: Path, line: int | None = None, /, **values: object) -> Problem:
    table = "weakness" if code in catalogue.section("verify.weakness") else "problem"
    return Problem(code, path, line, say(f"verify.{table}.{code}", **values).rstrip())

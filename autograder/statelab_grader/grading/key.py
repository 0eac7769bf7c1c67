"""The instructor's notebook in source/, read once as the key that submissions are graded by."""

import ast
import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from nbformat import NotebookNode

from statelab_grader.grading import python_cells, sealing
from statelab_grader.grading.check_names import names_of_check
from statelab_grader.kernel.job import SealedCheck
from statelab_grader.locale import user_error
from statelab_grader.sandbox.limits import Limits
from statelab_grader.statelab_api import (
    DEFAULT_LANGUAGE,
    PAPERS_MARK,
    Case,
    from_data,
    read_notebook,
)

CellRole = Literal["prose", "setup", "example", "answer", "check"]

_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)
_SOLUTION = re.compile(r"^.*BEGIN SOLUTION.*$[\s\S]*?^.*END SOLUTION.*$", re.MULTILINE)


@dataclass(frozen=True)
class KeyCell:
    id: str
    role: CellRole
    is_code: bool
    source: str
    released: str  # what the student was given
    metadata: Mapping[str, Any]
    exercise: str = ""
    points: float | None = None  # None: it is no grade cell
    sealed: SealedCheck | None = None
    cases: tuple[Case, ...] = ()  # if the grader judges its runs: the visible, then the hidden
    visible_cases: int = 0

    @property
    def nbgrader(self) -> Mapping[str, Any]:
        about: Mapping[str, Any] = self.metadata.get("nbgrader", {})
        return about


@dataclass(frozen=True)
class AnswerKey:
    name: str
    lesson: str | None  # None in an ordinary nbgrader notebook
    language: str
    cells: tuple[KeyCell, ...]
    metadata: Mapping[str, Any]
    files: Mapping[str, bytes]  # those beside it
    siblings: frozenset[str]  # the assignment's other notebooks
    lesson_names: frozenset[str]
    given_names: frozenset[str]  # the functions that checks take from the lesson's examples
    modules: frozenset[str]
    digest: str

    @property
    def is_exam(self) -> bool:
        return self.metadata.get("statelab", {}).get("exam") is True

    @property
    def has_papers(self) -> bool:
        return PAPERS_MARK in self.metadata.get("statelab", {})

    def of_exercise(self, exercise: str, role: CellRole) -> list[KeyCell]:
        return [cell for cell in self.cells if cell.exercise == exercise and cell.role == role]

    def needed_names(self, answer: KeyCell) -> frozenset[str]:
        """The names that an exercise's checks take from its answer."""
        checks = self.of_exercise(answer.exercise, "check") if answer.is_code else []
        return _needed_names(answer.source, tuple(check.source for check in checks))


def read_key(path: Path, files: Mapping[str, bytes], limits: Limits) -> AnswerKey:
    notebook = read_notebook(path)
    if notebook.metadata.get("kernelspec", {}).get("language", "python") != "python":
        raise user_error("grading.key.not_python", path=path)
    cells: list[KeyCell] = []
    for number, cell in enumerate(notebook.cells):
        cells.append(_key_cell(cell, number, cells))
    ids = [cell.id for cell in cells]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise user_error("grading.key.repeated", path=path, cell=repeated[0])

    code = [cell for cell in cells if cell.is_code]
    bound = {n for c in code if c.role != "setup" for n in python_cells.bound_names(c.source)}
    imported = {n for c in code for n in _imported_from_statelab(c.source)}
    lesson_names = frozenset((bound - imported) & sealing.PROTECTED_NAMES)
    about = notebook.metadata.get("statelab", {})
    return AnswerKey(
        name=path.stem,
        lesson=about.get("lesson"),
        language=about.get("language", DEFAULT_LANGUAGE),
        cells=tuple(_seal_if_check(cell, code, lesson_names, path) for cell in cells),
        metadata=notebook.metadata,
        files=files,
        siblings=frozenset(other.name for other in path.parent.glob("*.ipynb")) - {path.name},
        lesson_names=lesson_names,
        given_names=_given_names(code),
        modules=frozenset(m for cell in code for m in python_cells.imported_modules(cell.released)),
        digest=digest_of(
            files,
            repr([(c.id, c.points, c.released) for c in cells if c.role == "answer"]),
            repr([(c.id, c.points, c.source) for c in code if c.role != "answer"]),
            repr(limits),
            *(["exam"] if about.get("exam") else []),
        ),
    )


def digest_of(files: Mapping[str, bytes], *texts: str) -> str:
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return hashlib.sha256(ascii([sorted(sums.items()), texts]).encode()).hexdigest()[:32]


def heading_of(markdown: str) -> str:
    found = _HEADING.search(markdown)
    return found[1].strip()[:200] if found else ""


def _key_cell(cell: NotebookNode, number: int, earlier: list[KeyCell]) -> KeyCell:
    nbgrader, about = cell.metadata.get("nbgrader", {}), cell.metadata.get("statelab", {})
    name = nbgrader.get("grade_id") or cell.get("id") or f"cell-{number}"
    is_code = cell.cell_type == "code"
    is_graded = nbgrader.get("grade") or nbgrader.get("task")
    role: CellRole
    released, exercise = cell.source, about.get("exercise", "")
    if nbgrader.get("solution") or nbgrader.get("task"):
        role, exercise = "answer", exercise or name
        released = about.get("starter", _SOLUTION.sub("", cell.source))
        if "starter" not in about and not nbgrader.get("task") and released == cell.source:
            released = "" if is_code else "YOUR ANSWER HERE"  # nbgrader replaces the whole cell
    elif is_code and (is_graded or about.get("role") == "check"):
        role, released = "check", sealing.visible_part(cell.source)
        exercise = exercise or next((c.exercise for c in earlier[::-1] if c.role == "answer"), name)
    elif is_code:
        role = "setup" if about.get("role") == "setup" else "example"
    else:
        role = "prose"
    points = float(nbgrader.get("points", 0)) if is_graded else None
    return KeyCell(name, role, is_code, cell.source, released, cell.metadata, exercise, points)


def _seal_if_check(
    cell: KeyCell, code: list[KeyCell], lesson_names: frozenset[str], path: Path
) -> KeyCell:
    if cell.role != "check":
        return cell
    if judged := cell.metadata.get("statelab", {}).get("judged"):
        cases = tuple(from_data(Case, case) for case in judged["cases"])
        probe = sealing.seal_probe(cell.exercise, cases)
        return replace(cell, sealed=probe, cases=cases, visible_cases=judged["visible"])
    earlier = [(other.source, other.role == "check") for other in code[: code.index(cell)]]
    names = names_of_check(cell.source, earlier, (c.source for c in code if c.role != "check"))
    try:
        sealed = sealing.seal_check(cell.source, lesson_names)
        return replace(cell, sealed=replace(sealed, names=names))
    except SyntaxError as error:
        raise user_error(
            "grading.key.syntax", path=path, cell=cell.id, line=error.lineno, cause=error.msg
        ) from None


@functools.lru_cache(maxsize=512)
def _needed_names(answer: str, checks: tuple[str, ...]) -> frozenset[str]:
    parts = python_cells.statements(answer) or ()
    own = [part for part in parts if not isinstance(part, ast.Import | ast.ImportFrom)]
    used = {name for check in checks for name in python_cells.mentioned_names(check)}
    return frozenset(used & {name for part in own for name in python_cells.bound_names(part)})


def _given_names(code: list[KeyCell]) -> frozenset[str]:
    used = {n for c in code if c.role == "check" for n in python_cells.mentioned_names(c.source)}
    examples = [python_cells.statements(c.source) or () for c in code if c.role == "example"]
    given = {s.name for example in examples for s in example if isinstance(s, ast.FunctionDef)}
    others = [text for c in code if c.role != "example" for text in (c.source, c.released)]
    return frozenset(used & given).difference(*map(python_cells.bound_names, others))


def _imported_from_statelab(source: str) -> set[str]:
    statements = python_cells.statements(source) or ()
    imports = [
        s for s in statements if getattr(s, "module", None) in ("statelab", "statelab.testing")
    ]
    return {name for statement in imports for name in python_cells.bound_names(statement)}

"""What the instructor should look into before trusting a score."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from statelab_grader.grading import python_cells
from statelab_grader.grading.execution import Execution
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.other_files import files_with_answers
from statelab_grader.grading.places import (
    answers_elsewhere,
    has_unchecked_try,
    own_cells_near,
    unused_fixes,
)
from statelab_grader.grading.repaired import Repaired
from statelab_grader.grading.results import ExerciseResult, Note, list_names, note
from statelab_grader.grading.work import Work

# The ways into a running check that the guard can't close. No lesson needs them.
_PRYING = re.compile(
    r"\b(_getframe|currentframe|f_back|f_locals|tb_frame|co_consts|get_objects|get_referrers"
    r"|settrace|setprofile|inspect\.stack|ctypes|__globals__|linecache|statelab_grader"
    r"|set_custom_exc)\b"
)
_RUNS_TEXT = frozenset({"exec", "eval", "compile", "get_ipython"})
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")


@dataclass(frozen=True)
class Flagging:
    key: AnswerKey
    work: Work
    repaired: Repaired
    execution: Execution

    def flags(self, exercises: tuple[ExerciseResult, ...]) -> Iterator[Note]:
        yield from self._tampering()
        checks = [check for exercise in exercises for check in exercise.checks if check.points]
        if stopped := {check.id for check in checks if check.status == "stopped"}:
            yield note("grading.flag.stopped", checks=list_names(stopped))
        missed = [e for e in exercises if any(c.points and c.status != "right" for c in e.checks)]
        if missed:
            yield from self._missing_parts(missed)
        answers = {cell.id: cell for cell in self.key.cells if cell.role == "answer"}
        for exercise in missed:
            if exercise.cell and (flag := self._doubt(exercise, answers[exercise.cell])):
                yield flag
        unwritten = [e for e in exercises if e.is_blank and e.manual_points]
        if names := files_with_answers(self.work, self.key, [*missed, *unwritten]):
            yield note("grading.flag.other_files", files=list_names(names))

    def _tampering(self) -> Iterator[Note]:
        if names := {name for cell in self.execution.ran.values() for name in cell.patched}:
            yield note("grading.flag.tampering", names=list_names(names))
        code = [cell.source for cell in self.repaired.cells if cell.is_code and cell.is_students]
        if names := {name for source in code for name in _prying_names(source)}:
            yield note("grading.flag.prying", names=list_names(names))
        mentioning = [text for text in code if any(name in text for name in self.key.given_names)]
        if names := self._given_anew(mentioning):
            yield note("grading.flag.redefined", names=list_names(names))

    def _given_anew(self, sources: list[str]) -> set[str]:
        """The lesson's functions that this code defines, other than by a plain copy."""
        examples = [c.source for c in self.key.cells if c.role == "example"] if sources else []
        given = dict(_definitions(examples))
        changed = {name for name, code in _definitions(sources) if code != given.get(name)}
        return changed & self.key.given_names

    def _missing_parts(self, missed: list[ExerciseResult]) -> Iterator[Note]:
        """What the student's computer may have had."""
        raised = (cell.error for cell in self.execution.ran.values())
        errors = [f"{error.type}: {error.message}" for error in raised if error]
        errors += [text for exercise in missed for text in _errors_in_checks(exercise)]
        for kind, flag in (("ModuleNotFoundError", "module"), ("FileNotFoundError", "file")):
            causes = {text.partition(f"{kind}: ")[2].partition("`")[0] for text in errors} - {""}
            if causes:
                yield note(f"grading.flag.missing_{flag}", cause=list_names(causes))

    def _doubt(self, exercise: ExerciseResult, answer: KeyCell) -> Note | None:
        """Why a missed exercise may have passed in the student's kernel."""
        cells = self.repaired.cells
        has_cell = any(cell.match is answer for cell in self.work.cells)
        if not has_cell and not exercise.answer:
            return note("grading.flag.no_answer_cell", exercise=exercise.id)
        elsewhere = answers_elsewhere(cells, self.key, answer)
        if any(not cell.is_code for cell in elsewhere):
            return note("grading.flag.code_as_text", exercise=exercise.id)
        if names := self._defined_too_late(exercise, answer):
            return note("grading.flag.out_of_order", exercise=exercise.id, names=list_names(names))
        theirs = [cell for cell in cells if cell.key is answer or cell in elsewhere]
        texts = [cell.source for cell in theirs if not cell.is_blank]
        used = {word for text in texts for word in python_cells.words(text)}
        if names := used & self.repaired.undone_names:
            return note("grading.flag.undone", exercise=exercise.id, names=list_names(names))
        if names := unused_fixes(cells, self.key, answer):
            return note("grading.flag.unused_fix", exercise=exercise.id, names=list_names(names))
        if has_unchecked_try(cells, self.key, answer):
            return note("grading.flag.unchecked_try", exercise=exercise.id)
        if self._has_saved_tick(exercise):
            return note("grading.flag.saved_tick", exercise=exercise.id)
        return None

    def _defined_too_late(self, exercise: ExerciseResult, answer: KeyCell) -> set[str]:
        """The names that were missing, and that a later cell or a text cell defines."""
        cells = self.repaired.cells
        theirs = [*own_cells_near(cells, answer), *answers_elsewhere(cells, self.key, answer)]
        late: set[str] = set()
        for place, cell in enumerate(cells):
            is_of_exercise = cell.key and cell.key.exercise == exercise.id
            if not (is_of_exercise or cell in theirs or cell.role == "example"):
                continue
            errors = list(_errors_in_checks(exercise)) if cell.role == "check" else []
            if (ran := self.execution.ran.get(cell)) and ran.error:
                errors.append(ran.error.message)
            if undefined := set(_UNDEFINED.findall("\n".join(errors))):
                later = [other for other in cells[place + 1 :] if other.is_code]
                text = [other for other in cells if other.is_students and not other.is_code]
                for other in (*later, *text):
                    late |= undefined & python_cells.defined_names(other.source)
        return late

    def _has_saved_tick(self, exercise: ExerciseResult) -> bool:
        """Whether the notebook was saved with a tick on a visible part that fails here."""
        ticks = {check for cell in self.work.cells for check in cell.ticks}
        doubted = {c.cell for c in exercise.checks if c.id in ticks and c.score < c.points}
        return any(
            cell.key and cell.key.id in doubted and not ran.failed_in_hidden
            for cell, ran in self.execution.ran.items()
            if cell in self.repaired.cells
        )


def _definitions(sources: list[str]) -> Iterator[tuple[str, str]]:
    for source in sources:
        for statement in python_cells.statements(source) or ():
            for name in python_cells.bound_names(statement):
                yield name, python_cells.structure(statement)


def _errors_in_checks(exercise: ExerciseResult) -> Iterator[str]:
    for check in exercise.checks:
        report = check.report if check.points and check.status != "right" else None
        if report and report.recording and (error := report.recording.error):
            yield f"{error.type}: {error.message}"
        elif report:
            yield report.headline


def _prying_names(source: str) -> set[str]:
    """Those that the code uses. A comment or a sentence in a string uses none."""
    if not (found := set(_PRYING.findall(source))):
        return found
    statements = python_cells.statements(source)
    if statements is None:  # IPython may still run it
        return set(_PRYING.findall(re.sub(r"(?m)^\s*#.*", "", source)))
    nodes = [node for statement in statements for node in ast.walk(statement)]
    runs_text = not _RUNS_TEXT.isdisjoint(python_cells.mentioned_names(source))
    used = []
    for node in nodes:
        match node:
            case ast.Constant(str(text)) if runs_text or len(text.split()) == 1:
                used.append(text)
            case ast.Attribute(ast.Name(owner), name):
                used.append(f"{owner}.{name}")
            case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name):
                used.append(name)
            case ast.ImportFrom(str(name)):
                used.append(name)
    return set(_PRYING.findall(" ".join(used)))

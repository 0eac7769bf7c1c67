"""From a notebook's run to its results: a point only for a real check that ran and passed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from statelab_grader.grading import python_cells
from statelab_grader.grading.execution import CellResult, Execution
from statelab_grader.grading.key import AnswerKey, KeyCell, heading_of
from statelab_grader.grading.repair import Repaired, RepairedCell, own_cells_near
from statelab_grader.grading.results import CheckResult, ExerciseResult, Note, Results, note
from statelab_grader.grading.work import Work
from statelab_grader.statelab_api import (
    Outcome,
    Report,
    StatelabError,
    diagnose,
    from_data,
    setup_arguments,
    to_data,
)

# The ways into a running check that the guard can't close. No lesson needs them.
_PRYING = re.compile(
    r"\b(_getframe|currentframe|f_back|f_locals|tb_frame|co_consts|get_objects|get_referrers"
    r"|settrace|setprofile|inspect\.stack|ctypes|__globals__|linecache|statelab_grader"
    r"|set_custom_exc)\b"
)
_MAX_NAMED = 5
_MAX_ANSWER_LENGTH = 20_000


@dataclass(frozen=True)
class Scoring:
    key: AnswerKey
    work: Work
    repaired: Repaired
    execution: Execution

    def results(self, work_digest: str) -> Results:
        names = dict.fromkeys(c.exercise for c in self.key.cells if c.role in ("answer", "check"))
        exercises = tuple(map(self._score_exercise, names))
        first_prose = next((cell for cell in self.key.cells if cell.role == "prose"), None)
        return Results(
            title=self._heading(first_prose) or self.key.name,
            language=self.work.language,
            work=work_digest,
            key=self.key.digest,
            exercises=exercises,
            repairs=(*self.repaired.repairs, *self._repairs()),
            flags=(*self.work.flags, *self._flags(exercises)),
        )

    def _score_exercise(self, name: str) -> ExerciseResult:
        cells = [cell for cell in self.repaired.cells if cell.key and cell.key.exercise == name]
        answers = [cell for cell in cells if cell.role == "answer"]
        prompt = next(iter(self.key.of_exercise(name, "prose")), None)
        checks = tuple(
            self._score_check(next(cell for cell in cells if cell.key is real), cells)
            for real in self.key.of_exercise(name, "check")
        )
        title = self._heading(prompt) or name
        if not answers or not (real := answers[0].key):
            return ExerciseResult(name, title, "", checks=checks)
        nearby = own_cells_near(self.repaired.cells, real)
        is_blank = all(cell.is_blank for cell in answers) and not nearby
        errors = (self.execution.ran.get(cell, CellResult()).error for cell in answers)
        written = [c.source for c in self.repaired.cells if c in answers or c in nearby]
        return ExerciseResult(
            id=name,
            title=title,
            kind=self._setup_entry(checks[0].id).get("kind", "") if checks else "written",
            cell=real.id,
            answer="\n\n".join(dict.fromkeys(filter(None, written)))[:_MAX_ANSWER_LENGTH],
            is_blank=is_blank and not real.nbgrader.get("task"),
            manual_points=real.points,
            error=next(filter(None, errors), None),
            checks=checks,
        )

    def _score_check(self, cell: RepairedCell, of_exercise: list[RepairedCell]) -> CheckResult:
        assert cell.key and cell.key.sealed
        name = cell.key.sealed.check or cell.key.id
        title = self._setup_entry(name).get("title", name)
        if self.work.language != self.key.language:
            title = self.work.titles.get(name, title)
        about = (name, cell.key.id, title, cell.key.points or 0.0)
        ran = self.execution.ran.get(cell, CellResult())
        report = _valid_report(ran.outcome)
        if report and report.case:
            report = replace(report, case=self._in_students_language(report.case, cell.key))
        findings = diagnose(report.recording) if report and report.recording else ()
        codes = tuple(dict.fromkeys(finding.code for finding in findings))

        answers = [c for c in of_exercise[: of_exercise.index(cell)] if c.role == "answer"]
        for stopped in (cell, *answers):
            if stop := self.execution.stops.get(stopped):
                # What a check says of half a cell misleads, unless it found the endless loop.
                if "endless-loop" in codes:
                    return CheckResult(*about, "stopped", report, codes, stop.why)
                return CheckResult(*about, "stopped", stop=stop.why)
        if self.execution.passed(cell):
            return CheckResult(*about, "right")
        if ran.patched:
            return CheckResult(*about, "stopped", stop=note("feedback.stop.patched"))
        is_untried = ran.outcome is not None and ran.outcome.status == "untried"
        if is_untried and all(answer.is_blank for answer in answers):
            return CheckResult(*about, "untried", report, codes)
        return CheckResult(*about, "wrong", report, codes, error=ran.error)

    def _in_students_language(self, case: str, check: KeyCell) -> str:
        cases = check.metadata.get("statelab", {}).get("cases", {})
        ours, theirs = cases.get(self.key.language, []), cases.get(self.work.language, [])
        return str(theirs[ours.index(case)]) if case in ours and len(ours) == len(theirs) else case

    def _setup_entry(self, check: str) -> dict[str, str]:
        """What the lesson's setup cell says of a check."""
        setups = (cell.source for cell in self.key.cells if cell.role == "setup")
        entries = setup_arguments(next(setups, "")).get("checks", ())
        return next((entry for entry in entries if entry.get("id") == check), {})

    def _heading(self, real: KeyCell | None) -> str:
        if real is None:
            return ""
        translated = self.work.cells if self.work.language != self.key.language else []
        theirs = next((cell.source for cell in translated if cell.match is real), "")
        return heading_of(theirs) or heading_of(real.source)

    def _repairs(self) -> Iterator[Note]:
        if names := {name for ran in self.execution.ran.values() for name in ran.shadowed}:
            yield note("feedback.repair.shadowed", names=_list_names(names))
        for cell, stop in self.execution.stops.items():
            if cell.role not in ("answer", "check"):
                line = cell.source.strip().partition("\n")[0][:60]
                yield note(f"feedback.repair.stopped_{stop.why.code}", line=line, **stop.why.values)

    def _flags(self, exercises: tuple[ExerciseResult, ...]) -> Iterator[Note]:
        ran = self.execution.ran
        if names := {name for cell in ran.values() for name in cell.patched}:
            yield note("grading.flag.tampering", names=_list_names(names))
        code = [cell.source for cell in self.repaired.cells if cell.is_code and cell.is_students]
        if names := {name for source in code for name in _PRYING.findall(source)}:
            yield note("grading.flag.prying", names=_list_names(names))
        mentioning = [text for text in code if any(name in text for name in self.key.given_names)]
        bound = {name for text in mentioning for name in python_cells.bound_names(text)}
        if names := bound & self.key.given_names:
            yield note("grading.flag.redefined", names=_list_names(names))
        missed = [c for e in exercises for c in e.checks if c.points and c.status != "right"]
        if stopped := {check.id for check in missed if check.status == "stopped"}:
            yield note("grading.flag.stopped", checks=_list_names(stopped))
        if not missed:
            return
        errors = [(cell.error.type, cell.error.message) for cell in ran.values() if cell.error]
        recordings = (check.report.recording for check in missed if check.report)
        errors += [(run.error.type, run.error.message) for run in recordings if run and run.error]
        if absent := {message for kind, message in errors if kind == "ModuleNotFoundError"}:
            yield note("grading.flag.missing_module", cause=_list_names(absent))
        submitted = {cell.match.id for cell in self.work.cells if cell.match}
        for exercise in exercises:
            is_lost = exercise.cell and not exercise.answer and exercise.cell not in submitted
            if is_lost and any(check in missed for check in exercise.checks):
                yield note("grading.flag.no_answer_cell", exercise=exercise.id)


def _valid_report(outcome: Outcome | None) -> Report | None:
    """The outcome's report, unless its recording can't be replayed: it came from outside."""
    try:
        return from_data(Report, to_data(outcome.report)) if outcome and outcome.report else None
    except StatelabError:
        return None


def _list_names(names: set[str]) -> str:
    shown = [name[:80] for name in sorted(names)[:_MAX_NAMED]]
    return ", ".join(shown) + (", …" if len(names) > _MAX_NAMED else "")

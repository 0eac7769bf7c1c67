"""From a notebook's run to its results: a point only for a real check that ran and passed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from statelab_grader.grading import python_cells
from statelab_grader.grading.execution import CellResult, Execution
from statelab_grader.grading.flags import Flagging
from statelab_grader.grading.key import AnswerKey, KeyCell, heading_of
from statelab_grader.grading.pictures import without_inline_pictures
from statelab_grader.grading.places import answers_elsewhere, own_cells_near
from statelab_grader.grading.repaired import Repaired, RepairedCell
from statelab_grader.grading.results import (
    CheckResult,
    ExerciseResult,
    Note,
    Results,
    list_names,
    note,
)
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
        flagging = Flagging(self.key, self.work, self.repaired, self.execution)
        return Results(
            title=self._heading(first_prose) or self.key.name,
            language=self.work.language,
            work=work_digest,
            key=self.key.digest,
            exercises=exercises,
            repairs=(*self.repaired.repairs, *self._repairs()),
            flags=(*self.work.flags, *self.repaired.flags, *flagging.flags(exercises)),
            is_exam=self.key.is_exam,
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
        nearby += answers_elsewhere(self.repaired.cells, self.key, real)
        is_untouched = all(cell.is_blank for cell in answers)
        if is_untouched and real.points is not None:
            nearby += self._stray_cells(real)
        is_blank = is_untouched and not nearby
        errors = (self.execution.ran.get(cell, CellResult()).error for cell in answers)
        theirs = [cell for cell in self.repaired.cells if cell in answers or cell in nearby]
        written = [without_inline_pictures(cell.source) for cell in theirs]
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

    def _stray_cells(self, answer: KeyCell) -> list[RepairedCell]:
        """The student's own cells, wherever they are, that a person may find to be this answer."""
        own = [cell for cell in self.repaired.cells if cell.role == "own" and cell.source.strip()]
        if answer.is_code:
            return own
        return [cell for cell in own if not cell.is_code or python_cells.is_prose(cell.source)]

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
        if cell.is_retry:  # it is about a later try than the answer cell's
            answers = []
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
        # The student's process could pass a hidden input off as the name of a case.
        known = cell.key.metadata.get("statelab", {}).get("cases", {}).values()
        is_named = self.key.is_exam and report and any(report.case in names for names in known)
        case = report.case if report and is_named else ""
        return CheckResult(*about, "wrong", report, codes, error=ran.error, requirement=case)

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
            yield note("feedback.repair.shadowed", names=list_names(names))
        for cell, stop in self.execution.stops.items():
            if cell.role not in ("answer", "check"):
                line = cell.source.strip().partition("\n")[0][:60]
                yield note(f"feedback.repair.stopped_{stop.why.code}", line=line, **stop.why.values)


def _valid_report(outcome: Outcome | None) -> Report | None:
    """The outcome's report, unless its recording can't be replayed: it came from outside."""
    try:
        return from_data(Report, to_data(outcome.report)) if outcome and outcome.report else None
    except StatelabError:
        return None

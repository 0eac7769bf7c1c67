"""`check`: runs a block of expectations, and shows what it came to."""

import sys
from collections.abc import Callable
from dataclasses import replace
from traceback import walk_tb
from types import CodeType, TracebackType
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import clear_output, display

from statelab.checking import attempts, explaining, history, session
from statelab.checking.attempts import AttemptStatus
from statelab.checking.expectations import CheckFailed, ExpectationFailed
from statelab.checking.outcome import MIME_TYPE, Outcome, Report, Status
from statelab.checking.wording import MARKS, as_text, column_names
from statelab.diagnosis.scene import join_names
from statelab.errors import StatelabError
from statelab.locale import say
from statelab.outline import CheckEntry, by_exercise
from statelab.recording import failures, storage, tracebacks
from statelab.rendering import render
from statelab.run import RunningCheck, running_check
from statelab.tracking.log import Verdict, event_data
from statelab.viewer.page import still


class check:
    """The check with this id. It is right if its code raises nothing and meets an expectation.

    As a decorator it runs the function at once, so the check's names stay out of the notebook. The
    function gets `case`, with which it names each requirement. It also works in a `with` statement.
    """

    def __init__(self, check_id: str) -> None:
        self._check = session.current.checks.get(check_id) or CheckEntry(check_id, check_id)
        self._code: CodeType | None = None

    def __call__(self, function: Callable[[Callable[[str], None]], object]) -> Any:
        self._code = function.__code__
        with self:
            function(self._begin_case)
        # The `def` binds its name to this, so that name too keeps the value that it had.
        return function.__globals__.get(function.__name__)

    def _begin_case(self, requirement: str) -> None:
        self._case = requirement

    def __enter__(self) -> None:
        self._case = ""
        self._code = self._code or sys._getframe(1).f_code
        self._running = RunningCheck()
        self._running_token = running_check.set(self._running)
        self._file_token = failures.private_file.set(self._code.co_filename)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        try:
            if error is not None and not isinstance(error, Exception):
                return False
            attempt, stale = self._attempt(), self._stale_outcome()
            outcome = stale or self._outcome(error, attempt)
        finally:
            running_check.reset(self._running_token)
            failures.private_file.reset(self._file_token)
        session.current.record(outcome)
        session.current.recordings = self._running.recordings
        is_blank = outcome.status == "untried" and attempt in ("not-run", "unchanged")
        verdict = None if is_blank or session.current.quiet else session.current.remember(outcome)
        answer_raised = attempt == "raised" and outcome.status != "right" and not stale
        self._show_and_raise(outcome, answer_raised, verdict)
        return True

    def _outcome(self, error: Exception | None, attempt: AttemptStatus) -> Outcome:
        if error is None and self._running.has_met_expectation:
            return Outcome(self._check.id, "right")
        report = replace(_report(error), case=self._case if error else "")
        if session.current.is_exam and report.recording and not session.is_under_nbgrader():
            report = replace(report, explanations=())
        if attempt == "raised" and self._check.kind != "predict":
            return Outcome(self._check.id, "wrong", report)
        if attempt in ("tried", "raised") and "error:NotImplementedError" not in report.reasons:
            return Outcome(self._check.id, "wrong", report)
        if attempt == "not-run" or self._check.kind != "repair":
            # How an empty starter fails is no news. How a broken graph fails is the exercise.
            entry = "predict" if self._check.kind == "predict" and attempt != "not-run" else attempt
            report = Report(say(f"checks.untried.{entry}"), reasons=report.reasons)
        return Outcome(self._check.id, "untried", report)

    def _attempt(self) -> AttemptStatus:
        shell = get_ipython()
        if shell is None or not self._check.starter:
            return "tried"
        cells = history.executed_cells(shell)
        attempt = attempts.latest_attempt(cells, self._check.starter, self._check.names)
        # An answer may have come by another way than a cell, such as `%run`.
        defined = any(name in shell.user_ns for name in self._check.names)
        return "tried" if attempt == "not-run" and defined else attempt

    def _stale_outcome(self) -> Outcome | None:
        """The verdict, if the kernel holds an older try than the notebook does."""
        shell = get_ipython()
        if shell is None or self._code is None or session.is_under_nbgrader():
            return None  # nbgrader runs each cell once
        cells, names = history.executed_cells(shell), self._check.names
        if attempts.answer_is_cut_short(cells, names):
            cause = say("checks.stale.raised")
        elif left := attempts.leftover_names(cells, names, self._code):
            if not (left := [name for name in left if name in shell.user_ns]):
                return None
            cause = say("checks.stale.leftover", names=join_names(left))
        else:
            return None
        status: Status = "untried" if self._check.kind == "predict" else "wrong"
        return Outcome(self._check.id, status, Report(cause, reasons=("stale",)))

    def _show_and_raise(
        self, outcome: Outcome, answer_raised: bool, verdict: Verdict | None
    ) -> None:
        in_notebook = get_ipython() is not None
        if in_notebook and not session.current.quiet:
            if outcome.status == "right" and session.is_under_nbgrader():
                # Validate fails a cell for any text on stderr, such as a node's warning.
                sys.stderr.flush()
                clear_output()
            self._display_card(outcome, answer_raised, verdict)
        if outcome.status == "right" or self._check.kind == "predict":
            return
        # nbgrader passes a cell that raised nothing, and shows a learner only the error's text.
        if not in_notebook or session.is_under_nbgrader():
            raise CheckFailed(as_text(outcome)) from None
        if outcome.status == "wrong":
            raise CheckFailed(say("checks.stopped", title=self._check.title)) from None

    def _display_card(self, outcome: Outcome, answer_raised: bool, verdict: Verdict | None) -> None:
        report = outcome.report
        card = render(
            "card.html",
            status=outcome.status,
            mark=MARKS[outcome.status],
            check=self._check,
            answer_raised=answer_raised,
            report=report,
            columns=report and column_names(report),
            timeline=report and report.recording and still(report.recording, report.step),
            offered=outcome.status == "right" and self._offered_answer(),
            not_kept=verdict and session.current.memory.failure,
        )
        without_recording = replace(outcome, report=report and replace(report, recording=None))
        data = storage.to_data(without_recording)
        bundle = {"text/html": card, "text/plain": as_text(outcome), MIME_TYPE: data}
        display(bundle, metadata=verdict and {"statelab": event_data(verdict)}, raw=True)

    def _offered_answer(self) -> str | None:
        """The exercise's id, if this is the last of its checks and it has a model answer."""
        exercises = by_exercise(session.current.checks.values())
        name = next((name for name, its in exercises.items() if its[-1] is self._check), None)
        if name is None or self._check.kind == "predict":
            return None
        return name if session.current.memory.has_model_answers else None


def _report(error: Exception | None) -> Report:
    if error is None:
        return Report(say("checks.nothing-expected"), reasons=("nothing-expected",))
    if isinstance(error, ExpectationFailed):
        return error.report
    failure = failures.describe(error)
    reasons = (f"error:{failure.type}",)
    if isinstance(error, StatelabError):
        return Report(str(error), reasons=reasons)
    if isinstance(error, AssertionError) and _is_raised_by_check(error):
        entry = "checks.raised.assert" if failure.message else "checks.raised.bare-assert"
        return Report(say(entry, message=failure.message), reasons=reasons)
    explanations = []
    if isinstance(error, NameError) and error.name and failure.location is None:
        explanations.append(say("checks.undefined", name=error.name))
    elif tracebacks.is_missing_node(error):
        explanations.append(say("checks.no-function"))
    elif isinstance(error, TypeError) and (name := _rebound_name()):
        explanations.append(say("checks.rebound", name=name))
    return Report(
        say("checks.raised.check", error=explaining.error_text(failure)),
        code_line=explaining.code_line(failure),
        explanations=tuple(explanations),
        reasons=reasons,
    )


def _is_raised_by_check(error: Exception) -> bool:
    """As opposed to by the learner's code, or by a library."""
    files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
    return files[-1:] == [failures.private_file.get()]


def _rebound_name() -> str | None:
    """A name of ours that the learner has since used for something of their own."""
    shell, package = get_ipython(), sys.modules["statelab"]
    names = shell.user_ns if shell else {}
    ours = ("trace", "expect", "expect_value", "predicted")
    return next((n for n in ours if n in names and names[n] is not getattr(package, n)), None)

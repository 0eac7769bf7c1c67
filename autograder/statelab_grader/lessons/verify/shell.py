"""An IPython shell that runs a lesson's cells and reports what each one did.

It takes over its process, so it is only ever made in a process of its own.
"""

import asyncio
import contextlib
import functools
import io
import logging
import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from langchain_core._api import LangChainDeprecationWarning
from traitlets.config import Config

import statelab
from statelab import Run  # which loads LangGraph once, before any fork
from statelab_grader.lessons.verify.memoriser import Memoriser
from statelab_grader.statelab_api import Outcome, Status, as_text, codes_of, is_advice, watching

# A check calls this where its hidden part starts, so one run tells which part failed.
HIDDEN_STARTS = "_hidden_part_starts"
# An answer calls this to be replaced by one that memorises.
MEMORISE = "_memorise"


@dataclass(frozen=True)
class CellRun:
    error: str = ""
    noise: str = ""  # warnings, and whatever else went to stderr
    shown: tuple[str, ...] = ()  # the codes of an example's findings, or a check's reasons
    # The rest is for a check cell.
    status: Status | None = None
    reasons: tuple[str, ...] = ()
    text: str = ""  # what the learner reads
    reached_hidden: bool = False
    findings: tuple[str, ...] = ()  # in its runs, apart from runs that are expected to go wrong
    advice: tuple[str, ...] = ()  # the same for findings that fail no check

    @property
    def passes_visible(self) -> bool:
        return self.status == "right" or self.reached_hidden


class LessonShell:
    def __init__(self) -> None:
        os.environ.pop("NBGRADER_EXECUTION", None)
        os.environ.pop("STATELAB_MODEL", None)  # a proof never calls a real, perhaps paid, model
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.stdout = io.TextIOWrapper(io.FileIO(1, "w", closefd=False), encoding="utf-8")
        _report_as_a_kernel_does()
        self._shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        # A loop that outlived its cell would be shared with every fork.
        self._shell.loop_runner = asyncio.run
        self._shell.showtraceback = self._note_error  # type: ignore[method-assign]
        self._errors: list[str] = []
        self._runs: list[Run] = []
        self._reached_hidden = False
        self._memoriser = Memoriser()
        self._watch_runs()

    def reset(self) -> None:
        self._shell.reset(new_session=True)

    def run(self, source: str) -> CellRun:
        self._errors, self._runs, self._reached_hidden = [], [], False
        self._shell.user_ns[HIDDEN_STARTS] = self._note_hidden
        self._shell.user_ns[MEMORISE] = self._memoriser.wrap_functions
        self._memoriser.is_learning = True
        outcomes: list[Outcome] = []
        with contextlib.redirect_stderr(io.StringIO()) as stderr, watching(outcomes.append):
            result = self._shell.run_cell(source, store_history=True)
        if not result.success and not self._errors:
            self._errors.append(_error_text(result.error_before_exec or result.error_in_exec))
        error, noise = "\n".join(self._errors), stderr.getvalue().strip()
        if not outcomes:
            found = [finding for run in self._runs for finding in run.findings]
            return CellRun(error, noise, tuple(code for each in found for code in codes_of(each)))
        outcome = outcomes[-1]
        runs = self._runs if outcome.status == "right" else []
        found = [finding for run in runs for finding in run.findings]
        return CellRun(
            error,
            noise,
            shown=outcome.report.reasons if outcome.report else (),
            status=outcome.status,
            reasons=outcome.report.reasons if outcome.report else (),
            text=as_text(outcome).strip(),
            reached_hidden=self._reached_hidden,
            findings=tuple(f"{each.code}: {each.what}" for each in found if not is_advice(each)),
            advice=tuple(f"{each.code}: {each.what}" for each in found if is_advice(each)),
        )

    def _note_error(self, *_: object, **__: object) -> None:
        """In place of IPython's traceback, which is slow. It also hears of a failed display."""
        self._errors.append(_error_text(sys.exception()))

    def _note_hidden(self) -> None:
        self._reached_hidden, self._memoriser.is_learning = True, False

    def _watch_runs(self) -> None:
        """Have the setup cell import versions of `trace` and `expect` that note each run."""
        trace, atrace, expect = statelab.trace, statelab.atrace, statelab.expect

        @functools.wraps(trace)
        def noting_trace(*arguments: Any, **options: Any) -> Run:
            self._runs.append(run := trace(*arguments, **options))
            return run

        @functools.wraps(atrace)
        async def noting_atrace(*arguments: Any, **options: Any) -> Run:
            self._runs.append(run := await atrace(*arguments, **options))
            return run

        @functools.wraps(expect)
        def noting_expect(run: Run, *arguments: Any, **options: Any) -> None:
            if options.get("finding") or options.get("error"):
                self._runs = [other for other in self._runs if other is not run]
            expect(run, *arguments, **options)

        vars(statelab).update(trace=noting_trace, atrace=noting_atrace, expect=noting_expect)


def _report_as_a_kernel_does() -> None:
    """Send warnings and log records to stderr, whatever the parent process did with them."""
    logging.root.handlers.clear()
    logging.root.setLevel(logging.WARNING)
    warnings.resetwarnings()
    for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", category)
    warnings.filterwarnings("default", category=DeprecationWarning, module="__main__")
    warnings.simplefilter("default", LangChainDeprecationWarning)
    warnings.showwarning = _show_warning


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _error_text(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")

"""Run many variations of a lesson, each as if in a new kernel.

The *trunk* is the lesson without its exercises. A *trial* runs some cells after the first so many
cells of the trunk. On Linux the trunk runs once and each trial is a fork of it. Elsewhere forking
is missing or unsafe, so each trial clears the shell and runs the trunk again.
"""

import contextlib
import faulthandler
import gc
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from statelab_grader.lessons.verify.shell import CellRun, LessonShell

CAN_FORK = sys.platform == "linux"

_TRUNK = 0  # its place among the trials


@dataclass(frozen=True)
class Trial:
    after: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class TrialSettings:
    seconds_per_cell: float
    fork: bool = CAN_FORK


def run_trials(
    trunk: Sequence[str], trials: Sequence[Trial], settings: TrialSettings
) -> tuple[list[CellRun], list[list[CellRun]]]:
    """What each cell did, in the trunk and in each trial.

    A list ends early at a cell that ran out of time or ended its process.
    """
    all_trials = [Trial(0, tuple(trunk)), *trials]
    runs: list[list[CellRun]] = [[] for _ in all_trials]
    with tempfile.TemporaryDirectory(prefix="statelab-", ignore_cleanup_errors=True) as scratch:
        first = 0
        while first < len(all_trials):
            first = _run_worker(all_trials, first, Path(scratch), settings, runs) + 1
            if settings.fork or len(runs[_TRUNK]) < len(trunk):
                break
    return runs[_TRUNK], runs[1:]


def _run_worker(
    trials: Sequence[Trial],
    first: int,
    scratch: Path,
    settings: TrialSettings,
    runs: list[list[CellRun]],
) -> int:
    """Have one worker fill `runs` for as long as it lives. Return the last trial that it began."""
    context = multiprocessing.get_context("fork" if settings.fork else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(  # type: ignore[attr-defined]
        target=_worker_main, args=(trials, first, scratch, settings, sender)
    )
    process.start()
    sender.close()
    index = first
    try:
        with receiver, contextlib.suppress(EOFError):
            while True:
                index, run = receiver.recv()
                if run is not None:
                    runs[index].append(run)
    finally:
        process.kill()
        process.join()
    return index


def _worker_main(
    trials: Sequence[Trial], first: int, scratch: Path, settings: TrialSettings, sender: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # IPython would take Ctrl+C for a cell's error
    tempfile.tempdir = str(scratch)
    os.environ["IPYTHONDIR"] = str(scratch / "ipython")
    worker = _Worker(trials, scratch, settings.seconds_per_cell, sender)
    if settings.fork:
        worker.fork_each()
    else:
        worker.replay_each(first)
    os._exit(0)  # a thread that a lesson left running must not hold the process


@dataclass
class _Worker:
    trials: Sequence[Trial]
    scratch: Path
    seconds: float
    sender: Connection
    shell: LessonShell = field(default_factory=LessonShell)
    devnull: int = field(default_factory=lambda: os.open(os.devnull, os.O_WRONLY))

    def fork_each(self) -> None:
        trunk = self.trials[_TRUNK].cells
        self._enter_folder(_TRUNK)
        for done in range(len(trunk) + 1):
            gc.freeze()  # or each fork's collector would touch, and so copy, every page
            for index, trial in enumerate(self.trials):
                if index != _TRUNK and trial.after == done:
                    self._run_in_fork(index)
            self._run_and_send(_TRUNK, trunk[done : done + 1])

    def replay_each(self, first: int) -> None:
        for index, trial in list(enumerate(self.trials))[first:]:
            self.sender.send((index, None))
            self.shell.reset()
            self._enter_folder(index)
            for source in self.trials[_TRUNK].cells[: trial.after]:
                self._run(source)
            self._run_and_send(index, trial.cells)

    def _run_in_fork(self, index: int) -> None:
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            shutil.copytree(Path.cwd(), self.scratch / str(index))
            self._enter_folder(index)
            self._run_and_send(index, self.trials[index].cells)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def _enter_folder(self, index: int) -> None:
        (self.scratch / str(index)).mkdir(exist_ok=True)
        os.chdir(self.scratch / str(index))

    def _run_and_send(self, index: int, cells: Sequence[str]) -> None:
        for source in cells:
            self.sender.send((index, self._run(source)))

    def _run(self, source: str) -> CellRun:
        # This watchdog ends the process on any system, even from inside a call that never returns.
        faulthandler.dump_traceback_later(self.seconds, exit=True, file=self.devnull)
        try:
            return self.shell.run(source)
        finally:
            faulthandler.cancel_dump_traceback_later()

"""Runs a repaired notebook in confinement, so that a crash or an endless loop costs one cell.

When a cell has to be stopped, its whole process is thrown away and the notebook is run again from
the top, with that cell ending just before the statement at fault. That is what the student would
do in their own kernel, and unlike a saved fork it is safe with threads and open databases.
"""

import contextlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from statelab_grader.grading.check_names import students_names
from statelab_grader.grading.judging import first_miss
from statelab_grader.grading.key import AnswerKey
from statelab_grader.grading.repaired import RepairedCell
from statelab_grader.grading.results import CellError, Note, NotGraded, note
from statelab_grader.kernel.job import Code, Job, SealedCheck
from statelab_grader.locale import say
from statelab_grader.sandbox import wire
from statelab_grader.sandbox.client import ConfinedProcess, Sandbox, SandboxError
from statelab_grader.sandbox.limits import Limits
from statelab_grader.sandbox.watch import INTERVAL, Watch
from statelab_grader.statelab_api import Outcome, StatelabError, Status, from_data, use_language

_MAX_STOPS = 100
_MAX_REPLY_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class CellResult:
    """What the student's process said of one cell."""

    outputs: tuple[dict[str, str | bool], ...] = ()
    error: CellError | None = None
    passed: bool = False
    outcome: Outcome | None = None
    patched: tuple[str, ...] = ()
    shadowed: tuple[str, ...] = ()
    failed_in_hidden: bool = False
    runs: tuple[Any, ...] = ()  # handed over to be judged


@dataclass(frozen=True)
class Stop:
    why: Note
    statements: int  # how many of the cell's statements had run


@dataclass
class Execution:
    ran: dict[RepairedCell, CellResult] = field(default_factory=dict)
    stops: dict[RepairedCell, Stop] = field(default_factory=dict)
    seconds: float = 0.0

    def passed(self, cell: RepairedCell) -> bool:
        """Whether the real check ran to its end, and was satisfied."""
        ran = self.ran.get(cell, CellResult())
        assert cell.key and cell.key.sealed
        if cell.key.sealed.check is None:
            return ran.passed
        return ran.passed and ran.outcome is not None and ran.outcome.status == "right"

    def score(self, checks: Sequence[RepairedCell]) -> float:
        passed = {cell.key.id: cell.key.points for cell in checks if cell.key and self.passed(cell)}
        return sum(points or 0 for points in passed.values())  # a check may be there twice


@dataclass(frozen=True)
class Runner:
    sandbox: Sandbox
    limits: Limits
    key: AnswerKey
    files: Mapping[str, bytes]
    folder: str  # the notebook's own, among the files

    def execute(
        self, cells: Sequence[RepairedCell], stops: Mapping[RepairedCell, Stop] | None = None
    ) -> Execution:
        """`stops` are those that an earlier run has found."""
        code = [cell for cell in cells if cell.is_code and cell.source.strip()]
        start = Execution(stops=dict(stops or {}))
        first = self._run_with_restarts(code, start, undo_shadowing=False)
        checks = [cell for cell in code if cell.key and cell.key.sealed and cell.key.points]
        if all(map(first.passed, checks)) or not any(ran.shadowed for ran in first.ran.values()):
            return first
        # `list = [1, 2]` breaks later cells only when the notebook is run in order, and a student
        # seldom sees that. But they may be using their own `list`, so the better run counts.
        start = Execution(stops=dict(first.stops), seconds=first.seconds)
        second = self._run_with_restarts(code, start, undo_shadowing=True)
        return second if second.score(checks) > first.score(checks) else first

    def _run_with_restarts(
        self, cells: list[RepairedCell], execution: Execution, undo_shadowing: bool
    ) -> Execution:
        names = students_names([cell.source for cell in cells if cell.is_students])
        for _ in range(_MAX_STOPS):
            execution.ran.clear()
            job = Job(
                tuple(_job_cell(cell, execution.stops.get(cell)) for cell in cells),
                secrets.token_hex(16),
                self.files,
                self.key.lesson_names,
                undo_shadowing,
                names,
                self.folder,
            )
            with self.sandbox.session(self.key.modules) as process:
                stop = self._run_once(process, job, cells, execution)
            if stop is None:
                self._judge(execution)
                return execution
            if not self.sandbox.is_alive:
                raise SandboxError(say("grading.sandbox.silent"))
            cell = cells[len(execution.ran)]
            earlier = execution.stops.get(cell)
            if cell.role == "setup":
                raise NotGraded(note("feedback.problem.setup", cause=stop.why.text))
            if earlier and not earlier.statements:  # stopped, though none of it ran
                break
            execution.stops[cell] = Stop(earlier.why, 0) if earlier else stop
        raise NotGraded(note("feedback.problem.unstable"))

    def _judge(self, execution: Execution) -> None:
        """Put the grader's own verdict in the place of whatever the student's process claimed."""
        for cell, ran in execution.ran.items():
            if not (cell.key and cell.key.cases):
                continue
            name, runs = cell.key.exercise, () if ran.patched else ran.runs
            with use_language(self.key.language):
                miss = first_miss(cell.key, runs, ran.outcome)
            answers = (
                c for c in execution.ran if c.role == "answer" and c.key and c.key.exercise == name
            )
            status: Status = "untried" if all(each.is_blank for each in answers) else "wrong"
            execution.ran[cell] = CellResult(
                ran.outputs,
                passed=miss is None,
                outcome=Outcome(name, status, miss[1]) if miss else Outcome(name, "right"),
                patched=ran.patched,
                failed_in_hidden=bool(miss and miss[0] >= cell.key.visible_cases),
            )

    def _run_once(
        self, process: ConfinedProcess, job: Job, cells: list[RepairedCell], into: Execution
    ) -> Stop | None:
        """Collect replies until the last cell is done, or one has to be stopped."""
        watch, replies = Watch(process.pid, self.limits), process.replies
        statements, excess = 0, None
        with contextlib.suppress(EOFError, ConnectionError, StatelabError):
            wire.send_request(process.channel, job)
            while len(into.ran) < len(cells):
                # No reply may be waiting, before measuring or after, or the wrong cell is blamed.
                if not replies.has_more() and (seen := watch.excess()) and not replies.has_more():
                    excess = seen
                    break
                if into.seconds + watch.seconds > self.limits.notebook_seconds:
                    break
                if (reply := replies.next(INTERVAL)) is None:
                    continue
                if reply.get("token") != job.token or replies.size > _MAX_REPLY_BYTES:
                    break
                if isinstance(reply.get("statement"), int):
                    statements = reply["statement"]
                elif reply.get("done") != len(into.ran) or (excess := reply.get("excess")):
                    break
                else:
                    into.ran[cells[len(into.ran)]] = from_data(CellResult, reply)
                    statements = 0
                    watch.begin_cell()
        into.seconds += watch.seconds
        if len(into.ran) == len(cells):
            return None
        if into.seconds > self.limits.notebook_seconds:
            seconds = f"{self.limits.notebook_seconds:g}"
            raise NotGraded(note("feedback.problem.too_slow", seconds=seconds))
        return Stop(self._stop_note(excess), statements)

    def _stop_note(self, excess: Any) -> Note:
        match excess:
            case "time":
                return note("feedback.stop.time", limit=f"{self.limits.cell_seconds:g}")
            case "memory":
                return note("feedback.stop.memory", limit=self.limits.memory_mb)
            case "processes":
                return note("feedback.stop.processes", limit=self.limits.processes)
            case "disk":
                return note("feedback.stop.disk", limit=self.limits.disk_mb)
        return note("feedback.stop.crash")


def _job_cell(cell: RepairedCell, stop: Stop | None) -> Code | SealedCheck:
    if stop and stop.statements == 0:
        return Code("")
    if cell.key and cell.key.sealed:
        return cell.key.sealed
    is_students = cell.is_students and not cell.is_blank
    return Code(cell.source, is_students, stop.statements if stop else None)

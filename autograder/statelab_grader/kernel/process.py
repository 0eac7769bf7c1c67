"""Runs one notebook in the student's process, and reports on each cell as it ends."""

import asyncio
import builtins
import gc
import inspect
import itertools
import json
import linecache
import marshal
import os
import random
import socket
import sys
import tempfile
import traceback
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

import statelab
from statelab_grader.kernel import usage
from statelab_grader.kernel.guard import BUILTINS, Guard
from statelab_grader.kernel.job import END_OF_BLOCK, HAND_OVER, REAL_NAMES, Code, Job, SealedCheck
from statelab_grader.kernel.rehearsal import warm_up
from statelab_grader.kernel.scope import CheckScope
from statelab_grader.kernel.shell import Shell
from statelab_grader.sandbox import wire
from statelab_grader.sandbox.limits import Limits
from statelab_grader.statelab_api import (
    Outcome,
    expect_catch,
    expect_pass,
    run_as_data,
    to_data,
    watching,
)

_MAX_OUTCOME_BYTES = 1_000_000
_MAX_MESSAGE_LENGTH = 1000
_OBJECTS_PER_COLLECTION = 20_000
_CHECKERS = ("check", "expect", "expect_value", "expect_pass", "expect_catch")


class Kernel:
    """Made once in the warm process; each fork then calls `run`."""

    def __init__(self) -> None:
        self._shell = Shell.start()
        warm_up(self._shell)
        self._real = ModuleType("real names")
        public = {name: getattr(statelab, name) for name in statelab.__all__}
        public |= {"expect_pass": expect_pass, "expect_catch": expect_catch}
        vars(self._real).update({n: v for n, v in vars(builtins).items() if n[0] != "_"}, **public)

    def take_snapshot(self) -> None:
        """Take things as they are now to be the real ones."""
        self._guard = Guard(self._shell)
        gc.collect()
        gc.freeze()  # or else each fork's first collection would copy every page

    def run(self, channel: socket.socket, scratch: Path, limits: Limits) -> NoReturn:
        _enter_scratch(scratch)
        usage.set_limits(limits)
        self._shell.outputs.capture(limits.output_kb * 1024)
        try:
            wire.send_reply(channel, ready=True)
            self._channel, self._pid = channel, os.getpid()
            self._job: Job = wire.receive_request(channel)
            for name, content in self._job.files.items():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
            Path(self._job.folder).mkdir(parents=True, exist_ok=True)
            os.chdir(Path(self._job.folder))
            self._scope = CheckScope(self._shell.user_ns, self._job.students_names)
            random.seed(0)
            gc.set_threshold(_OBJECTS_PER_COLLECTION)
            gc.enable()
            # Not `asyncio.run`: in a kernel the loop is running, but cells may use Ctrl-C as usual.
            loop = asyncio.new_event_loop()
            asyncio.set_event_loop(loop)
            loop.run_until_complete(self._run_cells(limits, scratch))
        finally:
            os._exit(0)

    async def _run_cells(self, limits: Limits, scratch: Path) -> None:
        for index, cell in enumerate(self._job.cells):
            if isinstance(cell, Code):
                reply = await self._run_code(cell)
            else:
                reply = await self._run_check(cell, f"<check {index}>")
            await asyncio.sleep(0)  # as between a kernel's cells, tasks get a turn
            outputs = self._shell.outputs.take()
            excess = usage.exceeded_limit(limits, scratch)
            self._reply(done=index, outputs=outputs, excess=excess, **reply)

    async def _run_code(self, cell: Code) -> dict[str, Any]:
        numbers = itertools.count()

        def before_statement() -> bool:
            number = next(numbers)
            if cell.is_students:
                self._reply(statement=number)
            return cell.statements is None or number < cell.statements

        if not cell.is_students:
            return {"error": _describe_error(await self._shell.run(cell.source, before_statement))}
        before = self._unshadowed_names()
        error = await self._shell.run(cell.source, before_statement)
        patched = self._guard.restore()
        shadows = before - self._unshadowed_names()
        patched += [n for n in _CHECKERS if n in shadows and callable(self._shell.user_ns.get(n))]
        if self._job.undo_shadowing:
            self._shell.user_ns.update({name: getattr(self._real, name) for name in shadows})
        return {"error": _describe_error(error), "patched": patched, "shadowed": sorted(shadows)}

    async def _run_check(self, cell: SealedCheck, filename: str) -> dict[str, Any]:
        lines = cell.visible_source.splitlines(keepends=True)
        linecache.cache[filename] = (len(cell.visible_source), None, lines, filename)
        code = self._bind_real_names(marshal.loads(cell.code), filename)
        outcomes: list[Outcome] = []
        error, ends = None, itertools.count()
        setattr(self._real, END_OF_BLOCK, ends.__next__)
        runs: list[statelab.Run] = []
        setattr(self._real, HAND_OVER, runs.append)
        names = self._shell.user_ns
        if cell.names.needs_scope:
            self._scope.begin(cell)
            names = self._scope
        try:
            with watching(outcomes.append, quiet=True), self._shell.builtin_trap:
                running = eval(code, names)
                if code.co_flags & inspect.CO_COROUTINE:
                    await running
        except BaseException as raised:
            error = raised
        patched = self._guard.restore()
        own = [outcome for outcome in outcomes if outcome.check == cell.check]
        return {
            "passed": error is None and not patched and next(ends) == cell.blocks,
            "outcome": _outcome_as_data(own[-1]) if own else None,
            "error": None if own and own[-1].report else _describe_error(error),
            "patched": patched,
            "runs": _runs_as_data(runs),
            "failed_in_hidden": _is_from_hidden_line(error, filename, lines),
        }

    def _bind_real_names(self, code: CodeType, filename: str) -> CodeType:
        def constant(value: object) -> object:
            if isinstance(value, CodeType):
                return self._bind_real_names(value, filename)
            return self._real if type(value) is str and value == REAL_NAMES else value

        return code.replace(co_consts=tuple(map(constant, code.co_consts)), co_filename=filename)

    def _unshadowed_names(self) -> set[str]:
        """The builtins, and the names imported from statelab, that still have their meaning."""
        real, notebook = vars(self._real), self._shell.user_ns
        hidden = set[str](self._shell.user_ns_hidden)  # IPython's own, such as `open` and `exit`
        intact = {name for name in real.keys() & notebook.keys() if notebook[name] is real[name]}
        return (intact | BUILTINS.difference(notebook)) - hidden - self._job.lesson_names

    def _reply(self, **fields: object) -> None:
        if os.getpid() != self._pid:  # the cell forked, and the copy has run on
            os._exit(0)
        wire.send_reply(self._channel, token=self._job.token, **fields)


def _enter_scratch(scratch: Path) -> None:
    for name in ("work", "tmp"):
        (scratch / name).mkdir(exist_ok=True)
    os.chdir(scratch / "work")
    os.environ.update(HOME=str(scratch / "work"), TMPDIR=str(scratch / "tmp"))
    tempfile.tempdir = str(scratch / "tmp")
    sys.path.append("")


def _outcome_as_data(outcome: Outcome) -> Any:
    data = to_data(outcome)
    if outcome.report and len(json.dumps(data)) > _MAX_OUTCOME_BYTES:
        data["report"].pop("recording", None)
    return data


def _runs_as_data(runs: list[statelab.Run]) -> list[Any]:
    """One that is too large to send is None."""
    data = map(run_as_data, runs)
    return [each if len(json.dumps(each)) <= _MAX_OUTCOME_BYTES else None for each in data]


def _is_from_hidden_line(error: BaseException | None, filename: str, visible: list[str]) -> bool:
    """`check` raises an error of its own, so the one before that tells too."""
    errors = (error, error.__context__) if error else ()
    steps = (step for each in errors if each for step in traceback.walk_tb(each.__traceback__))
    numbers = (number for frame, number in steps if frame.f_code.co_filename == filename)
    return any(not "".join(visible[number - 1 : number]).strip() for number in numbers if number)


def _describe_error(error: BaseException | None) -> dict[str, object] | None:
    if error is None:
        return None
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = ""
    line = (error.text or "") if isinstance(error, SyntaxError) else ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            line = linecache.getline(frame.f_code.co_filename, number)
    name = type(error).__name__
    return {
        # Since Python 3.13, a bracket left open raises a private subclass.
        "type": "SyntaxError" if name == "_IncompleteInputError" else name,
        "message": str(message).partition("\nFor troubleshooting, visit")[0][:_MAX_MESSAGE_LENGTH],
        "line": str(line).strip()[:200],
    }

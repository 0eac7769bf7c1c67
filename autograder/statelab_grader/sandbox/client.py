"""The grader's end of confinement: starts the warm process, and gets a fresh fork of it."""

import contextlib
import os
import site
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import psutil

from statelab_grader.locale import say
from statelab_grader.sandbox import seatbelt, wire
from statelab_grader.sandbox.policy import Policy
from statelab_grader.statelab_api import StatelabError

_METHODS = ("namespaces", "fallback") if sys.platform == "linux" else ()
_ALL_PROTECTIONS = ("files", "environment", "network", "processes", "quotas")
_START_SECONDS = 180


class SandboxError(StatelabError):
    """The machine is at fault, not a submission."""


class _NoAnswer(SandboxError):
    """Unlike a refusal, this does not show that the system lacks something."""


@dataclass(frozen=True)
class ConfinedProcess:
    """A process that is confined, and waits for its cells."""

    channel: socket.socket
    replies: wire.Replies
    pid: int  # of the process above all of the submission's


class Sandbox:
    """Starts warming at once, so that it can do so while the grader reads the course."""

    missing: tuple[str, ...] = ()  # the protections that this system lacks
    cause: str = ""  # why it lacks them

    def __init__(self, program: ModuleType, methods: tuple[str, ...] = _METHODS) -> None:
        """`program.start()` is called inside, and gives what runs there: see `server.Program`."""
        self._program = program.__name__
        self._methods = list(methods)
        self._server: subprocess.Popen[bytes] | None = None
        self._policy: Policy | None = None
        self._lock = threading.Lock()
        self._channels: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._is_closed = self._has_seatbelt = False
        self._start_server()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self, policy: Policy) -> None:
        """Choose the best confinement that really works here, by trying it."""
        self._policy = policy
        has_retried = False
        while self._server:
            try:
                with contextlib.suppress(ConnectionError):  # its refusal can still be read
                    wire.send_request(self._control, policy)
                self.missing = tuple(_await_start(wire.Replies(self._control))["missing"])
                with self.session(frozenset()):
                    return
            except SandboxError as error:
                if self._is_closed:  # by another thread, as on Ctrl-C
                    raise
                if isinstance(error, _NoAnswer) and not has_retried:
                    has_retried = True  # one mishap must not weaken the whole run's confinement
                else:
                    self._give_up_method(error)
                self._stop_server()
                self._start_server()
        self.missing = _ALL_PROTECTIONS
        self.cause = self.cause or say("grading.sandbox.no_namespaces")
        self._has_seatbelt = seatbelt.PROGRAM.exists()
        try:
            if self._has_seatbelt:
                with self.session(frozenset()):
                    pass
        except SandboxError:
            self._has_seatbelt = False

    @property
    def is_alive(self) -> bool:
        return not self._is_closed and (self._server is None or self._server.poll() is None)

    @contextlib.contextmanager
    def session(self, modules: Set[str]) -> Iterator[ConfinedProcess]:
        """A new confined process. It ends on leaving, with all that it started."""
        ours, theirs = socket.socketpair()
        with ours, theirs, contextlib.ExitStack() as stack:
            ours.settimeout(_START_SECONDS)
            try:
                with self._lock:
                    if self._is_closed:
                        raise SandboxError(say("grading.sandbox.silent"))
                    self._channels.add(ours)
                if self._methods:
                    process = self._fork(ours, theirs, modules)
                else:
                    process = stack.enter_context(self._spawn(ours, theirs))
            except OSError as error:
                raise SandboxError(say("grading.sandbox.failed", cause=error)) from error
            _await_start(process.replies)
            theirs.close()  # Windows needed it until now
            yield process

    def close(self) -> None:
        """End every session too, whichever thread is waiting on it."""
        with self._lock:
            self._is_closed = True
            for channel in self._channels:
                with contextlib.suppress(OSError):
                    channel.shutdown(socket.SHUT_RDWR)
        self._stop_server()

    def _give_up_method(self, error: SandboxError) -> None:
        self._methods.pop(0)
        self._log.seek(0)
        self.cause = self.cause or str(error)
        if log := self._log.read().decode(errors="replace").strip():
            self.cause += f" ({log.splitlines()[-1]})"

    def _stop_server(self) -> None:
        if self._server:
            self._control.close()
            if self._policy is None:  # still warming, and nothing has been forked
                _kill_tree(self._server.pid)
            self._server.wait()
            self._log.close()
            self._server = None

    def _start_server(self) -> None:
        if not self._methods:
            return
        self._control, theirs = socket.socketpair()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._server = subprocess.Popen(
                [*self._command("server"), str(theirs.fileno()), self._methods[0]],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                env=_bare_environment(),
                cwd="/",
                start_new_session=True,
            )

    def _fork(
        self, ours: socket.socket, theirs: socket.socket, modules: Set[str]
    ) -> ConfinedProcess:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with self._lock:
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            wire.send_request(self._control, set(modules))
        theirs.close()
        credentials = struct.Struct("iII")
        greeting, sender, _, _ = ours.recvmsg(4096, socket.CMSG_SPACE(credentials.size))
        replies = wire.Replies(ours, greeting)
        _await_start(replies)
        return ConfinedProcess(ours, replies, credentials.unpack(sender[0][2])[0])

    @contextlib.contextmanager
    def _spawn(self, ours: socket.socket, theirs: socket.socket) -> Iterator[ConfinedProcess]:
        with (
            tempfile.TemporaryDirectory(prefix="statelab-", ignore_cleanup_errors=True) as scratch,
            subprocess.Popen(
                [*self._seatbelt_prefix(Path(scratch)), *self._command("single")],
                pass_fds=[] if sys.platform == "win32" else [theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=_bare_environment() | dict.fromkeys(("TMPDIR", "USERPROFILE"), scratch),
                cwd=scratch,
            ) as process,
        ):
            try:
                assert process.stdin
                with process.stdin:
                    if sys.platform == "win32":
                        process.stdin.write(theirs.share(process.pid))
                    else:
                        process.stdin.write(str(theirs.fileno()).encode())
                        theirs.close()
                wire.send_request(ours, self._policy)
                yield ConfinedProcess(ours, wire.Replies(ours), process.pid)
            finally:
                _kill_tree(process.pid)

    def _command(self, module: str) -> list[str]:
        return [sys.executable, "-P", "-m", f"{__package__}.{module}", self._program]

    def _seatbelt_prefix(self, scratch: Path) -> list[str]:
        assert self._policy
        return seatbelt.command(self._policy, scratch) if self._has_seatbelt else []


def _await_start(replies: wire.Replies) -> dict[str, Any]:
    deadline = time.monotonic() + _START_SECONDS
    with contextlib.suppress(EOFError):
        while time.monotonic() < deadline:
            if reply := replies.next(timeout=1):
                if "refused" in reply:
                    raise SandboxError(say("grading.sandbox.failed", cause=reply["refused"]))
                return reply
    raise _NoAnswer(say("grading.sandbox.silent"))


def _bare_environment() -> dict[str, str]:
    """Only what Python needs to find itself, and what makes two runs alike."""
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "NBGRADER_EXECUTION": "autograde",
        "MPLBACKEND": "agg",
        "OMP_NUM_THREADS": "1",
        "PIP_NO_INDEX": "1",
        "UV_OFFLINE": "1",
    }
    if site.ENABLE_USER_SITE:
        environment["PYTHONUSERBASE"] = site.getuserbase()
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH", "SYSTEMROOT"):
        if folders := list(filter(None, os.environ.get(name, "").split(os.pathsep))):
            environment[name] = os.pathsep.join(str(Path(folder).resolve()) for folder in folders)
    return environment


def _kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in [*top.children(recursive=True), top]:
            with contextlib.suppress(psutil.Error):
                process.kill()

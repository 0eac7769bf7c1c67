"""The warm process: it imports LangGraph once, and forks for each submission.

It is a new interpreter with a bare environment, and is never told anything about a lesson but the
names of modules to import. So a fork of it holds no answer, no grade and no other student's work.

    grader ── warm process ── keeper ── the student's process

The keeper runs no submitted code. It ends the student's processes when the grader hangs up, which
is also what happens when the grader is killed.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
from pathlib import Path
from typing import NoReturn, Protocol

from statelab_grader.sandbox import wire
from statelab_grader.sandbox.fallback import Fallback
from statelab_grader.sandbox.limits import Limits
from statelab_grader.sandbox.namespaces import Namespaces
from statelab_grader.sandbox.policy import Policy

Confinement = Namespaces | Fallback


class Program(Protocol):
    def take_snapshot(self) -> None: ...
    def run(self, channel: socket.socket, scratch: Path, limits: Limits) -> NoReturn: ...


def serve(module: str, control: socket.socket, method: str) -> None:
    gc.disable()
    try:
        confinement = Namespaces() if method == "namespaces" else Fallback()
        # Only now: a process with a thread can't change its namespaces.
        program: Program = importlib.import_module(module).start()
        policy: Policy = wire.receive_request(control)
        confinement.prepare(policy)
    except OSError as error:
        wire.send_reply(control, refused=str(error))
        return
    wire.send_reply(control, missing=confinement.missing)

    imported: set[str] | None = None
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        modules: set[str] = wire.receive_request(control)
        if imported is None or not modules <= imported:
            imported = modules | (imported or set())
            _import_modules(modules)
            program.take_snapshot()
        with socket.socket(fileno=descriptors[0]) as channel:
            channel.setblocking(True)
            if not confinement.fork():
                control.close()
                try:
                    scratch = _fork_student(channel, confinement)
                    program.run(channel, scratch, policy.limits)
                except Exception as error:  # before any submitted code has run
                    wire.send_reply(channel, refused=str(error) or type(error).__name__)
                finally:
                    os._exit(1)
        _reap_children()


def _import_modules(modules: set[str]) -> None:
    for name in sorted(modules):
        with contextlib.suppress(Exception):  # the notebook's own import will report it
            importlib.import_module(name)


def _fork_student(channel: socket.socket, confinement: Confinement) -> Path:
    """Split into the keeper, which never returns, and the student's process, confined."""
    scratch = confinement.make_scratch()
    wire.send_reply(channel, keeper=True)  # the system adds the pid, as the grader sees it
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    if student := os.fork():
        _run_keeper(student, channel, woken, confinement, scratch)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.close(woken)
    os.close(wake)
    os.setsid()
    confinement.restrict(scratch)
    return scratch


def _run_keeper(
    student: int, channel: socket.socket, woken: int, confinement: Confinement, scratch: Path
) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        events = select.poll()
        events.register(channel, select.POLLRDHUP)
        events.register(woken, select.POLLIN)
        while channel.fileno() not in dict(events.poll()):
            os.read(woken, 4096)
            if student in _reap_children():
                break
        else:
            os.kill(student, signal.SIGKILL)
            os.waitpid(student, 0)
    finally:
        try:
            confinement.clean_up(scratch)
        finally:
            os._exit(0)


def _reap_children() -> list[int]:
    """Collect the children that have ended."""
    ended = []
    with contextlib.suppress(ChildProcessError):
        while child := os.waitpid(-1, os.WNOHANG)[0]:
            ended.append(child)
    return ended


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2])), sys.argv[3])
    with contextlib.suppress(ChildProcessError):
        while os.getpid() != 1:  # without a namespace, the keepers must finish cleaning up
            os.wait()
    os._exit(0)

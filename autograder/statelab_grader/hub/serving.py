"""Runs a classroom's hub, so that however it ends, its proxy and its servers end with it."""

import contextlib
import fcntl
import http.client
import ipaddress
import json
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import psutil

from statelab_grader.hub import memory, needs
from statelab_grader.hub.classroom import FOLDER_VARIABLE, GRADER, Classroom
from statelab_grader.hub.programs import find_program, last_lines, search_path
from statelab_grader.locale import say, user_error

PORTS_VARIABLE = "STATELAB_HUB_PORTS"

_SECONDS_TO_START = 180
_SECONDS_TO_STOP = 15
_MAX_LOG_BYTES = 50_000_000


def tie_to_parent(*command: object) -> list[str]:
    """The command, such that the system tells it to stop when its parent dies, even by a kill."""
    return [find_program("setpriv") or "setpriv", "--pdeathsig", "TERM", *map(str, command)]


@contextlib.contextmanager
def lock_classroom(room: Classroom) -> Iterator[None]:
    room.private.mkdir(mode=0o700, exist_ok=True)
    with (room.private / "changing.lock").open("a") as lock:
        if not _try_lock(lock):
            raise user_error("hub.busy")
        yield


def is_running(room: Classroom) -> bool:
    """A hub whose `statelab hub start` has gone is on its way down, and is waited for."""
    with (room.private / "serving.lock").open("a") as lock:
        if not _try_lock(lock):
            return True
    with (room.private / "hub.lock").open("a") as lock:
        deadline = time.monotonic() + 4 * _SECONDS_TO_STOP
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                return True
            time.sleep(0.2)
    return False


def serve(room: Classroom, on_launch: Callable[[], None]) -> None:
    """Return when told to stop. Raise if the hub stops by itself."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    ports, token = free_ports(3), secrets.token_hex(32)
    with (room.private / "serving.lock").open("a") as lock, memory.class_group(room) as group:
        _try_lock(lock)
        hub = _launch(room, ports, token, group)
        try:
            on_launch()
            if _comes_up(hub, room, ports, token):
                _announce(room)
                hub.wait()
        except KeyboardInterrupt:
            print(say("hub.stopping"), flush=True)
            return
        finally:
            _stop(hub)
    with room.log.open("rb") as log:
        log.seek(max(0, room.log.stat().st_size - 10_000))
        ending = last_lines(log.read().decode(errors="replace"))
    raise user_error("hub.crashed", log=room.log, ending=ending)


def _launch(
    room: Classroom, ports: list[int], token: str, group: Path | None
) -> subprocess.Popen[bytes]:
    if room.log.exists() and room.log.stat().st_size > _MAX_LOG_BYTES:
        room.log.replace(room.log.with_suffix(".old.log"))
    room.log.touch(mode=0o600)
    for path in (room.class_socket, room.live_socket, room.account_socket):
        path.unlink(missing_ok=True)  # each appears when its service is ready
    variables = {
        "PATH": search_path(),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(room.grader_packages),
        "CONFIGPROXY_AUTH_TOKEN": token,
        FOLDER_VARIABLE: str(room.folder),
        PORTS_VARIABLE: " ".join(map(str, ports)),
        memory.GROUP_VARIABLE: str(group or ""),
    }
    with room.log.open("ab") as log, (room.private / "hub.lock").open("a") as lock:
        _try_lock(lock)
        return subprocess.Popen(
            tie_to_parent(room.python, "-P", "-m", "jupyterhub", "--config", room.config),
            env=variables,
            cwd=room.private,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )


def _comes_up(hub: subprocess.Popen[bytes], room: Classroom, ports: list[int], token: str) -> bool:
    """The hub answers before its proxy knows the way to it, so the proxy is asked."""
    _, proxy_port, formgrader_port = ports
    formgrader = f"/services/{room.course_id}"
    deadline = time.monotonic() + _SECONDS_TO_START
    while hub.poll() is None and time.monotonic() < deadline:
        routes = _get_json(proxy_port, "/api/routes", {"Authorization": f"token {token}"})
        has_routes = {"/", formgrader, f"/services/{room.class_service}"} <= routes.keys()
        has_services = room.class_socket.exists() and room.account_socket.exists()
        if has_routes and has_services and _get_json(formgrader_port, f"{formgrader}/api", {}):
            return True
        time.sleep(0.2)
    return False


def _get_json(port: int, page: str, headers: dict[str, str]) -> dict[str, object]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as server:
        try:
            server.request("GET", page, headers=headers)
            return dict(json.load(server.getresponse()))
        except (OSError, ValueError, http.client.HTTPException):
            return {}


def _announce(room: Classroom) -> None:
    host, _ = needs.parse_url(room.url)
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost"
    if room.url.startswith("http:") and not is_local:
        print(say("hub.unencrypted"), file=sys.stderr)
    shown = {"url": room.url, "passwords": room.passwords, "log": room.log}
    shown["class_page"] = f"{room.url.rstrip('/')}/services/{room.class_service}/"
    print(say("hub.running", account=room.account(GRADER), **shown), flush=True)


def _stop(hub: subprocess.Popen[bytes]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut this short
    if hub.poll() is not None:
        return
    descendants = psutil.Process(hub.pid).children(recursive=True)
    hub.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        hub.wait(_SECONDS_TO_STOP)
    hub.kill()
    hub.wait()
    for process in psutil.wait_procs(descendants, timeout=3)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

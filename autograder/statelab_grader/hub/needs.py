"""What a classroom needs of the machine. Each check raises an error that names its fix."""

import os
import re
import socket
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urlsplit

from statelab_grader.hub import answers
from statelab_grader.hub.classroom import is_classroom
from statelab_grader.hub.programs import NOBODY, ProgramFailed, find_program, run
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError

PROXY = "configurable-http-proxy"
MAX_FOLDER_LENGTH = 46  # a kernel's socket adds 61 characters, and Linux allows 107

_PROBE = "import ensurepip, sqlite3, ssl, sys, venv; sys.exit(sys.version_info < (3, 11))"


def check_all(checks: Iterable[Callable[[], object]]) -> None:
    """Report every need that is not met, so that one round of fixes is enough."""
    unmet = []
    for check in checks:
        try:
            check()
        except StatelabError as error:
            unmet.append(f"- {error}")
    if unmet:
        raise StatelabError("\n".join([say("hub.needs.unmet"), *unmet]))


def check_programs() -> None:
    tools = ("useradd", "userdel", "chpasswd", "setpriv", "unshare")
    if missing := [tool for tool in tools if not find_program(tool)]:
        raise user_error("hub.needs.programs", programs=", ".join(missing))


def check_proxy() -> None:
    if not (path := find_program(PROXY)):
        raise user_error("hub.needs.proxy")
    try:
        run(path, "--version")
    except ProgramFailed as error:
        raise user_error("hub.needs.broken_proxy", path=path, cause=error.cause) from error


def find_python(chosen: Path | None) -> Path:
    """A Python that any account can run, since each student's server is made from it."""
    system = (
        path
        for folder in ("/usr/bin", "/usr/local/bin")
        for path in sorted(Path(folder).glob("python3*"))
        if re.fullmatch(r"python3(\.\d+)?", path.name)
    )
    candidates = [chosen.absolute()] if chosen else [Path(sys.executable).resolve(), *system]
    causes = []
    for python in candidates:
        try:
            run(python, "-I", "-c", _PROBE, user=NOBODY)
        except ProgramFailed as error:
            cause = error.cause.rpartition("\n")[2] or say("hub.needs.old_python")
            causes.append(f"    {python}: {cause}")
        else:
            return python
    raise StatelabError("\n".join([say("hub.needs.python"), *causes]))


def parse_url(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}[parts.scheme]
        port = usual if parts.port is None else parts.port
    except (ValueError, KeyError):
        raise user_error("hub.needs.url", url=url) from None
    if not (parts.hostname and port) or url.rstrip("/") != f"{parts.scheme}://{parts.netloc}":
        raise user_error("hub.needs.url", url=url)
    return parts.hostname, port


def check_port(url: str) -> None:
    host, port = parse_url(url)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise user_error("hub.needs.port", url=url, cause=cause) from error


def check_confinement() -> None:
    """Formgrader's account is an ordinary one, so what root may do says nothing."""
    spaces = ("--user", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--mount-proc")
    try:
        run("unshare", *spaces, "true", user=NOBODY)
    except ProgramFailed as error:
        raise user_error("hub.needs.confinement", cause=error.cause) from error


def check_new_folder(folder: Path, course: Path) -> None:
    if is_classroom(folder):
        raise user_error("hub.needs.taken", folder=folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise user_error("hub.needs.not_empty", folder=folder)
    if not re.fullmatch(rf"[\w./-]{{1,{MAX_FOLDER_LENGTH}}}", str(folder), re.ASCII):
        raise user_error("hub.needs.plain_path", folder=folder, most=MAX_FOLDER_LENGTH)
    private = (path for path in (course, *answers.paths()) if folder.is_relative_to(path))
    if above := answers.blocking_folder(folder.parent) or next(private, None):
        raise user_error("hub.needs.reachable", folder=folder, above=above)

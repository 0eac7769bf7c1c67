"""Runs the system's programs, as root or as another account."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError

NOBODY = (65534, 65534)

_QUOTED_LINES = 12


def search_path() -> str:
    """`sudo` leaves the active environment off PATH, and `su` the administrator's folders."""
    given = os.environ.get("PATH", os.defpath)
    return f"{Path(sys.executable).parent}:{given}:/usr/local/bin:/usr/sbin:/sbin"


def find_program(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def run(
    *command: str | Path,
    user: tuple[int, int] | None = None,
    variables: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str:
    """What the program prints. `user` is a user id and a group id."""
    words = [str(word) for word in command]
    if variables is None:
        variables = {"PATH": "/usr/bin:/bin"} if user else {**os.environ, "PATH": search_path()}
    try:
        done = subprocess.run(
            words,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            cwd="/",
            env={name: value for name, value in variables.items() if user or name != "PYTHONPATH"},
            user=user[0] if user else None,
            group=user[1] if user else None,
            extra_groups=[] if user else None,
            umask=0o022,
            start_new_session=bool(user),  # another account must not get root's terminal
        )
    except OSError as error:
        raise ProgramFailed(words, error.strerror or str(error)) from error
    if done.returncode:
        raise ProgramFailed(words, last_lines(done.stderr or done.stdout))
    return done.stdout


def last_lines(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-_QUOTED_LINES:])


class ProgramFailed(StatelabError):
    def __init__(self, words: list[str], cause: str) -> None:
        super().__init__(say("hub.failed", command=shlex.join(words[:4]), cause=cause))
        self.cause = cause

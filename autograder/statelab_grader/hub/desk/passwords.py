"""Changes the student's own password, through the system's `passwd` and so by its rules."""

import os
import subprocess

from statelab.locale import user_error

MIN_LENGTH, MAX_LENGTH = 10, 200

_SECONDS = 30


def change_password(old: str, new: str) -> None:
    if not (MIN_LENGTH <= len(new) <= MAX_LENGTH and new.isprintable()):
        raise user_error("desk.password.length", least=MIN_LENGTH, most=MAX_LENGTH)
    if not (old and old.isprintable() and len(old) <= MAX_LENGTH):
        raise user_error("desk.password.wrong")
    try:
        done = subprocess.run(
            ["passwd"],
            input=f"{old}\n{new}\n{new}\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,  # without a terminal, it reads what it is given
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise user_error("desk.password.refused", cause=error) from error
    if done.returncode == 0:
        return
    _, asked_for_new, rest = done.stdout.partition("New password:")
    if not asked_for_new:
        raise user_error("desk.password.wrong")
    cause = rest.replace("Retype new password:", "").strip().partition("\n")[0]
    raise user_error("desk.password.refused", cause=cause.rstrip("."))

"""The system's accounts for a classroom. One is the classroom's only if its home is there."""

import contextlib
import csv
import os
import pwd
import secrets
from collections.abc import Mapping
from pathlib import Path

import psutil

from statelab_grader.hub.classroom import GRADER, Classroom, Role
from statelab_grader.hub.programs import find_program, run
from statelab_grader.locale import user_error

_LETTERS = "abcdefghjkmnpqrstuvwxyz"  # none that could be read as another


def find_account(room: Classroom, login: str) -> pwd.struct_passwd | None:
    """None if there is no such account yet. One that the hub did not make is refused."""
    try:
        found = pwd.getpwnam(room.account(login))
    except KeyError:
        return None
    if Path(found.pw_dir) != room.home(login):
        raise user_error("hub.needs.account", account=found.pw_name, home=found.pw_dir)
    return found


def uid_and_gid(room: Classroom, login: str) -> tuple[int, int]:
    found = find_account(room, login)
    if found is None:
        raise user_error("hub.no_account", account=room.account(login))
    return found.pw_uid, found.pw_gid


def list_accounts(room: Classroom) -> list[pwd.struct_passwd]:
    """Every account of the classroom, even one that a crash left half made."""
    return [
        each
        for each in pwd.getpwall()
        if (home := Path(each.pw_dir)) == room.home(home.name)
        and each.pw_name == room.account(home.name)
    ]


def logins_by_uid(room: Classroom) -> dict[int, str]:
    return {account.pw_uid: Path(account.pw_dir).name for account in list_accounts(room)}


def create(room: Classroom, login: str) -> None:
    """Make the account, with no password, or finish making it."""
    if find_account(room, login) is None:
        # With no shell, a student's password opens the hub but gives no session over SSH.
        shell = room.grader_shell if login == GRADER else find_program("nologin") or "/bin/false"
        run(
            *("useradd", "--no-create-home", "--user-group", "--comment", "statelab hub"),
            *("--home-dir", room.home(login), "--shell", shell, room.account(login)),
        )
    uid, gid = uid_and_gid(room, login)
    for folder in (room.home(login), room.runtime(uid)):
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.stat().st_uid != uid:  # a home from a backup, for a new account
            run("chown", "-R", "-h", f"{uid}:{gid}", folder)
        folder.chmod(0o700)


def give_passwords(room: Classroom, people: Mapping[str, Role]) -> None:
    """They are written down first, so that a crash leaves none that nobody knows."""
    passwords = {login: _new_password() for login in people}
    descriptor = os.open(room.passwords, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    with os.fdopen(descriptor, "a", newline="", encoding="utf-8") as file:
        os.fchmod(descriptor, 0o600)
        os.fchown(descriptor, int(os.environ.get("SUDO_UID", 0)), 0)
        rows = csv.writer(file, lineterminator="\n")
        if not file.tell():
            rows.writerow(["login", "password", "role", "account"])
        for login, role in people.items():
            rows.writerow([login, passwords[login], role, room.account(login)])
        file.flush()
        os.fsync(descriptor)
    _set_passwords(room, passwords)


def reset_password(room: Classroom, login: str) -> str:
    """The new one is returned, and written down nowhere."""
    password = _new_password()
    _set_passwords(room, {login: password})
    return password


def _set_passwords(room: Classroom, passwords: Mapping[str, str]) -> None:
    run("chpasswd", stdin="".join(f"{room.account(n)}:{p}\n" for n, p in passwords.items()))


def _new_password() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4))


def delete_all(room: Classroom) -> None:
    """End what the classroom's accounts are still running, and remove them."""
    names = {account.pw_uid: account.pw_name for account in list_accounts(room)}
    running = psutil.process_iter(["uids"])
    theirs = [each for each in running if each.info["uids"] and each.info["uids"].real in names]
    for process in theirs:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(theirs, timeout=5)
    for name in names.values():
        run("userdel", "--force", name)

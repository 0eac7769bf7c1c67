"""The two things that the class page needs root for: a new student's account, and a new password.

The hub runs this as root. Only Formgrader's account can ask, and only about students.
"""

import asyncio
import os
from dataclasses import replace
from typing import Any

from statelab_grader.hub import accounts, classroom, serving, sockets
from statelab_grader.hub.classroom import GRADER, Classroom
from statelab_grader.hub.logins import assign_roles
from statelab_grader.locale import user_error


def add_student(room: Classroom, login: str) -> str:
    """Return the first password."""
    with serving.lock_classroom(room):
        room = classroom.load(room.folder)
        if known := room.find_login(login):
            raise user_error("hub.accounts.known", login=known)
        room = replace(room, people=assign_roles(room.people, [login], ()))
        accounts.create(room, login)
        password = accounts.reset_password(room, login)
        room.save()
    return password


def reset_password(room: Classroom, login: str) -> str:
    if room.people.get(login) != "student":
        raise user_error("hub.accounts.no_student", login=login)
    accounts.uid_and_gid(room, login)  # which refuses an account that the hub didn't make
    return accounts.reset_password(room, login)


async def _answer(uid: int, request: dict[str, Any]) -> object:
    room = classroom.current()
    action = {"add": add_student, "reset": reset_password}.get(str(request.get("do")))
    if action is None or uid != accounts.uid_and_gid(room, GRADER)[0]:
        raise user_error("hub.accounts.refused")
    return {"password": action(room, str(request.get("login")))}


async def _main() -> None:
    # Only root and Formgrader's account can enter the socket's folder.
    server = await sockets.serve(classroom.current().account_socket, _answer)
    await server.serve_forever()


if __name__ == "__main__":
    os.umask(0o022)  # Formgrader's account reads the classroom's record
    asyncio.run(_main())

"""Lays a classroom's folders out with their permissions, and moves its course in and out."""

import errno
import os
import shlex
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from statelab_grader.hub import accounts
from statelab_grader.hub.classroom import GRADER, Classroom, fill_template
from statelab_grader.hub.programs import run

_ROOT = (0, 0)


def create(room: Classroom) -> None:
    """The folder appears with its record or not at all, so that a later run knows it as its own."""
    room.folder.parent.mkdir(parents=True, exist_ok=True)
    draft = replace(room, folder=Path(tempfile.mkdtemp(dir=room.folder.parent)))
    for path in (draft.staff, draft.private):
        path.mkdir(mode=0o700)
    draft.save()
    if not os.path.ismount(room.folder):
        draft.folder.replace(room.folder)
        return
    for path in (draft.private, draft.staff):
        shutil.move(path, room.folder)
    draft.folder.rmdir()


def lay_out(room: Classroom) -> None:
    """Also puts right whatever permissions have changed since."""
    _ensure_folder(room.folder, 0o755, _ROOT)
    _ensure_folder(room.private, 0o700, _ROOT)
    for name in ("home", "run"):
        _ensure_folder(room.folder / name, 0o711, _ROOT)
    accounts.create(room, GRADER)
    grader = accounts.uid_and_gid(room, GRADER)
    _ensure_folder(room.staff, 0o750, (0, grader[1]))
    _ensure_folder(room.exchange, 0o1777, _ROOT)  # nbgrader insists that everyone can write here
    _ensure_folder(room.inbox.parent, 0o755, grader)
    _ensure_folder(room.outbox, 0o755, grader)
    _ensure_folder(room.returned, 0o711, grader)
    _ensure_folder(room.class_socket.parent, 0o711, grader)
    # Students can add to it, but not list it or touch another's. What they add gets its group.
    _ensure_folder(room.inbox, 0o3733, grader)
    if not room.config.exists():
        room.config.touch(mode=0o600)
        room.config.write_text(fill_template("jupyterhub_config.txt"), encoding="utf-8")


def hand_to_grader(room: Classroom) -> None:
    """Give Formgrader's account its shell, and any file of the course that root has written."""
    variables = shlex.join(f"{name}={value}" for name, value in room.variables(GRADER).items())
    script = fill_template("shell.txt", variables=variables, course=room.course)
    room.grader_shell.write_text(script, encoding="utf-8")
    room.grader_shell.chmod(0o755)
    uid, gid = accounts.uid_and_gid(room, GRADER)
    run("chown", "-R", "-h", f"{uid}:{gid}", room.course)
    room.course.chmod(0o700)


def move_in(room: Classroom) -> None:
    _move(Path(room.origin), room.course)
    Path(room.origin).symlink_to(room.course)


def move_out_target(room: Classroom) -> Path:
    """Where the course came from, unless something else has taken that place."""
    origin = Path(room.origin)
    if origin.resolve() == room.course or not os.path.lexists(origin):
        return origin
    return origin.with_name(f"{origin.name}-{time.strftime('%Y%m%d-%H%M%S')}")


def move_out(room: Classroom, target: Path) -> None:
    if room.inbox.is_dir() and any(room.inbox.iterdir()):
        # In one step with a new name, since a link in the course could lead root anywhere.
        _move(room.inbox, Path(tempfile.mkdtemp(prefix="hub-inbox-", dir=room.course)))
    run("chown", "-R", "-h", room.origin_owner, room.course)
    if target.is_symlink():
        target.unlink()
    target.parent.mkdir(parents=True, exist_ok=True)
    _move(room.course, target)


def _move(source: Path, target: Path) -> None:
    """Between disks, the source stays until the copy is whole."""
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        draft = Path(tempfile.mkdtemp(dir=target.parent))
        run("cp", "-a", "-T", source, draft)
        os.sync()
        draft.rename(target)
        shutil.rmtree(source)


def _ensure_folder(folder: Path, mode: int, owner: tuple[int, int]) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        os.fchown(descriptor, *owner)
        os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)

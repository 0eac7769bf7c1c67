"""Limits the memory of all of one person's processes together, with a control group for each."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from statelab_grader.hub.classroom import Classroom
from statelab_grader.locale import say

GROUP_VARIABLE = "STATELAB_MEMORY_GROUP"
DEFAULT_LIMIT = "2G"

_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


@contextlib.contextmanager
def class_group(room: Classroom) -> Iterator[Path | None]:
    """The group above everyone's own. None, with a warning, if the system allows none."""
    try:
        group = _usable_group(room)
    except OSError as error:
        print(say("hub.uncapped", cause=error), file=sys.stderr)
        group = None
    try:
        yield group
    finally:
        remove_groups(room)


def remove_groups(room: Classroom) -> None:
    with contextlib.suppress(OSError):  # there are none, or a process still runs in one
        group = _class_path(room)
        for each in (*group.glob("*/"), group):
            each.rmdir()


def _usable_group(room: Classroom) -> Path:
    group = _class_path(room)
    group.mkdir(exist_ok=True)
    if (group / "cgroup.subtree_control").exists():
        (group / "cgroup.subtree_control").write_text("+memory")
    elif not (group / "memory.limit_in_bytes").exists():
        raise OSError(say("hub.no_controller"))
    return group


def _class_path(room: Classroom) -> Path:
    return _parent_group() / f"statelab-{room.course_id}"


def limited_group(account: str, limit: int | None) -> Path | None:
    """The file that a process writes its id in, to come under the limit."""
    if not (limit and (above := os.environ.get(GROUP_VARIABLE))):
        return None
    group = Path(above, account)
    group.mkdir(exist_ok=True)
    if (group / "memory.max").exists():
        settings = [("memory.max", limit), ("memory.swap.max", 0)]
    else:  # in version 1, the limit with swap may never be below the one without
        with_swap = "memory.memsw.limit_in_bytes"
        settings = [(with_swap, -1), ("memory.limit_in_bytes", limit), (with_swap, limit)]
    for name, value in settings:
        if (group / name).exists():  # a system may keep no account of swap
            (group / name).write_text(str(value))
    return group / "cgroup.procs"


def _parent_group() -> Path:
    """The hub's own in version 1. In version 2, no group with processes may share memory out."""
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if "memory" in controllers.split(","):
            own = _GROUPS / "memory" / path.lstrip("/")
            return own if own.is_dir() else _GROUPS / "memory"  # a container sees only its own
    return _GROUPS

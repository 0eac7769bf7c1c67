"""The student's process keeps to its limits. The grader watches from outside as well."""

import contextlib
import os
import sys
from pathlib import Path

from statelab_grader.sandbox.limits import HEADROOM, MEGABYTE, Limits

_THREAD_STACK_MB = 8
_MAX_OPEN_FILES = 512


def set_limits(limits: Limits) -> None:
    if sys.platform == "win32":
        return
    import resource

    stacks = limits.processes * _THREAD_STACK_MB  # reserved, though hardly used
    for kind, most in {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_DATA: (limits.memory_mb + stacks) * MEGABYTE * HEADROOM,
        resource.RLIMIT_FSIZE: limits.disk_mb * MEGABYTE * HEADROOM,
        resource.RLIMIT_NOFILE: _MAX_OPEN_FILES,
    }.items():
        with contextlib.suppress(ValueError, OSError):  # the system's own limit is lower
            resource.setrlimit(kind, (most, most))
    with contextlib.suppress(OSError):
        os.nice(1)  # the grader's watch goes first


def exceeded_limit(limits: Limits, scratch: Path) -> str | None:
    """The limit that the cell just run has passed, leaving too little for the cells after it."""
    if sys.platform != "linux":
        return None
    import resource

    if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > limits.memory_mb * 1024:
        return "memory"
    if os.getppid() != 1:  # without namespaces, /proc and the disk are not ours alone
        return None
    disk = os.statvfs(scratch)
    used = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
    if used > limits.disk_mb * MEGABYTE or disk.f_ffree * HEADROOM < disk.f_files:
        return "disk"
    with contextlib.suppress(OSError):
        processes = sum(map(str.isdigit, os.listdir("/proc")))  # noqa: PTH208
        threads = os.stat("/proc/self/task").st_nlink - 2  # noqa: PTH116
        if processes + threads > limits.processes:
            return "processes"
    return None

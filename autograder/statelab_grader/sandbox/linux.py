"""The system calls that Python's `os` lacks."""

import ctypes
import os
from pathlib import Path

NEW_MOUNTS = 0x00020000
NEW_HOSTNAME = 0x04000000
NEW_IPC = 0x08000000
NEW_USERS = 0x10000000
NEW_PIDS = 0x20000000
NEW_NETWORK = 0x40000000

READ_ONLY = 0x1
NO_SUID = 0x2
NO_DEVICES = 0x4
NO_EXEC = 0x8
REMOUNT = 0x20
BIND = 0x1000
RECURSIVE = 0x4000
PRIVATE = 0x40000
DETACH = 0x2

SET_DUMPABLE = 4
SET_SECCOMP = 22
SET_CHILD_SUBREAPER = 36
SET_NO_NEW_PRIVILEGES = 38

_CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | Path | None) -> int:
    """Call the C library, raising `OSError` as `os` would."""
    result: int = getattr(_libc, function)(*map(_as_c, arguments))
    if result == -1:
        code = ctypes.get_errno()
        paths = [str(argument) for argument in arguments if isinstance(argument, Path)]
        raise OSError(code, f"{' '.join([function, *paths])}: {os.strerror(code)}")
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def mount(kind: str, target: Path, flags: int = 0, options: str = "") -> None:
    call("mount", kind.encode(), target, kind.encode(), flags, options.encode() or None)


def bind(source: Path, target: Path) -> None:
    call("mount", source, target, None, BIND | RECURSIVE, None)


def drop_privileges() -> None:
    """Give up every capability, and every way of gaining one."""
    prctl(SET_NO_NEW_PRIVILEGES, 1)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
    nothing = (ctypes.c_uint32 * 6)()
    call("capset", ctypes.addressof(header), ctypes.addressof(nothing))


def _as_c(argument: int | bytes | Path | None) -> object:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return os.fsencode(argument) if isinstance(argument, Path) else argument

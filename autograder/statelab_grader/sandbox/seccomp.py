"""Refuses the system calls that reach past a namespace, or take memory that no limit counts."""

import ctypes
import errno
import platform
import socket
import struct

from statelab_grader.sandbox import linux

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SOCKET = (41, 198)
_REFUSED = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "msgget": (68, 186),
    "perf_event_open": (298, 241),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "semget": (64, 190),
    "setns": (308, 268),
    "shmget": (29, 194),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_X32_CALLS = 0x40000000
_FILTER_MODE = 2


def restrict(*, unix_sockets: bool) -> None:
    """Filter this process and all that it starts. `socketpair`, which asyncio needs, stays."""
    if platform.machine() not in _ARCHITECTURES:
        raise OSError(errno.ENOSYS, f"seccomp: {platform.machine()}")
    column, architecture = _ARCHITECTURES[platform.machine()]
    refuse, allow = (_RETURN, 0, 0, _REFUSE), (_RETURN, 0, 0, _ALLOW)
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for numbers in _REFUSED.values():
        program += [(_IF_EQUAL, 0, 1, numbers[column]), refuse]
    program += [(_IF_EQUAL, 1, 0, _SOCKET[column]), allow]
    if unix_sockets:
        program += [(_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 0, 1, socket.AF_UNIX), allow]
    program.append(refuse)

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
    description = struct.pack("HP", len(program), ctypes.addressof(code))
    linux.prctl(linux.SET_SECCOMP, _FILTER_MODE, description)

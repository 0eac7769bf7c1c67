"""Full confinement, from Linux namespaces.

The warm process moves once into a read-only root that holds only the system and Python. Each
submission then gets its own processes, network, users and scratch disk inside that.
"""

import os
import platform
import re
import resource
import socket
import stat
from pathlib import Path

from statelab_grader.sandbox import linux, seccomp
from statelab_grader.sandbox.limits import HEADROOM
from statelab_grader.sandbox.policy import DEVICES, Policy, hidden_paths, visible_paths

_NOBODY = 65534
_SCRATCH = Path("/scratch")
_TMP = Path("/tmp")
_PROC = Path("/proc")
_NO_SUID_OR_DEVICES = linux.NO_SUID | linux.NO_DEVICES
_MAX_FILES = 20_000
_PER_SUBMISSION = linux.NEW_MOUNTS | linux.NEW_NETWORK | linux.NEW_IPC


class Namespaces:
    missing: tuple[str, ...] = ()

    def __init__(self) -> None:
        """Leave the grader's namespaces. The caller goes on as process 1 of the new ones."""
        user, group = os.geteuid(), os.getegid()
        everything = _PER_SUBMISSION | linux.NEW_PIDS | linux.NEW_HOSTNAME
        try:
            linux.call("unshare", everything)
            self._becomes_nobody = user == 0 and _is_mapped(_NOBODY)
        except PermissionError:
            linux.call("unshare", everything | linux.NEW_USERS)
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
            self._becomes_nobody = False
        linux.call("mount", None, Path("/"), None, linux.RECURSIVE | linux.PRIVATE, None)
        socket.sethostname("statelab")
        if child := os.fork():
            os.waitpid(child, 0)
            os._exit(0)

    def prepare(self, policy: Policy) -> None:
        self._limits = policy.limits
        os.umask(0o022)
        self._becomes_nobody &= _python_is_public()
        _enter_new_root(visible_paths(), hidden_paths(policy))
        self._own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)

    def fork(self) -> int:
        """Fork process 1 of a new namespace: when it ends, all that it started end with it."""
        linux.call("setns", self._own_pids, linux.NEW_PIDS)
        linux.call("unshare", linux.NEW_PIDS)
        child = os.fork()
        if not child:
            os.close(self._own_pids)
        return child

    def make_scratch(self) -> Path:
        linux.call("unshare", _PER_SUBMISSION)
        linux.mount("proc", _PROC, _NO_SUID_OR_DEVICES | linux.NO_EXEC | linux.READ_ONLY)
        size = self._limits.disk_mb * HEADROOM
        linux.mount("tmpfs", _SCRATCH, _NO_SUID_OR_DEVICES, f"size={size}m,nr_inodes={_MAX_FILES}")
        for name in ("tmp", "shm"):
            (_SCRATCH / name).mkdir()
            (_SCRATCH / name).chmod(0o1777)
        for kept in _TMP.iterdir():  # Python itself may be installed under /tmp
            _bind(kept, _SCRATCH / "tmp" / kept.name)
        linux.bind(_SCRATCH / "tmp", _TMP)
        return _SCRATCH

    def restrict(self, scratch: Path) -> None:
        if self._becomes_nobody:
            os.setgroups([])
            os.setresgid(_NOBODY, _NOBODY, _NOBODY)
            os.setresuid(_NOBODY, _NOBODY, _NOBODY)
            linux.prctl(linux.SET_DUMPABLE, 1)
        # No user is mapped into this namespace, so it can't be used to make further ones. It has
        # a count of processes of its own, which keeps one submission from using up another's.
        linux.call("unshare", linux.NEW_USERS)
        if _kernel_version() >= (5, 14):
            most = self._limits.processes * HEADROOM
            resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
        linux.drop_privileges()
        seccomp.restrict(unix_sockets=True)

    def clean_up(self, scratch: Path) -> None:
        """The system does it all when process 1 ends."""


def _enter_new_root(visible: list[Path], hidden: list[Path]) -> None:
    shown = [path for path in visible if path.resolve() not in hidden]
    shown += map(Path, DEVICES)
    masked = {
        path / secret.relative_to(path.resolve())
        for path in shown
        for secret in hidden
        if secret.is_relative_to(path.resolve())
    }
    # Opened first, since the new root is built on top of /tmp.
    sources = {path: os.open(path, os.O_PATH) for path in shown}
    root = _TMP
    linux.mount("tmpfs", root, linux.NO_SUID, "mode=755")
    done: list[Path] = []
    for path in sorted({*shown, *masked}):
        target = root / path.relative_to("/")
        above = [parent for parent in done if path.is_relative_to(parent)]
        in_sight = bool(above) and above[-1] not in masked
        if path in masked and in_sight:
            _mask(target)
            done.append(path)
        elif path not in masked and not in_sight:
            _bind(Path(f"/proc/self/fd/{sources[path]}"), target)
            done.append(path)
    for opened in sources.values():
        os.close(opened)
    _create_system_files(root)

    os.chdir(root)
    linux.call("pivot_root", Path(), Path())
    linux.call("umount2", Path(), linux.DETACH)
    os.chdir("/")
    _make_read_only()


def _bind(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        target.mkdir(exist_ok=True)
    else:
        target.touch()
    linux.bind(source, target)


def _mask(target: Path) -> None:
    if target.is_dir():
        linux.mount("tmpfs", target, _NO_SUID_OR_DEVICES, "mode=755")
    else:
        linux.bind(Path(os.devnull), target)


def _create_system_files(root: Path) -> None:
    for name in ("etc", "proc", "scratch", "tmp"):
        (root / name).mkdir(exist_ok=True)
    (root / "etc/passwd").write_text(f"student:x:{_NOBODY}:{_NOBODY}::{_SCRATCH}:/bin/sh\n")
    (root / "etc/group").write_text(f"student:x:{_NOBODY}:\n")
    (root / "dev/fd").symlink_to("/proc/self/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        (root / "dev" / name).symlink_to(f"/proc/self/fd/{number}")
    if not (root / "dev/shm").exists():
        (root / "dev/shm").symlink_to(_SCRATCH / "shm")
    linux.mount("proc", root / "proc", _NO_SUID_OR_DEVICES | linux.NO_EXEC)


def _make_read_only() -> None:
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        escaped = line.split()[4]
        name = re.sub(rb"\\(\d{3})", lambda match: bytes([int(match[1], 8)]), escaped)
        point = Path(os.fsdecode(name))
        if point != _PROC and os.path.lexists(point):
            kept = os.statvfs(point).f_flag & (linux.NO_DEVICES | linux.NO_EXEC)
            flags = linux.REMOUNT | linux.BIND | linux.READ_ONLY | linux.NO_SUID | kept
            linux.call("mount", None, point, None, flags, None)


def _is_mapped(user: int) -> bool:
    ranges = (line.split() for line in Path("/proc/self/uid_map").read_text().splitlines())
    return any(int(first) <= user < int(first) + int(count) for first, _, count in ranges)


def _python_is_public() -> bool:
    """Whether `nobody` could import: not if root installed the packages under a strict umask."""
    import statelab

    folders = [path for path in visible_paths() if path.name.endswith("-packages")]
    paths = [Path(os.__file__), *Path(statelab.__file__).parent.rglob("*.py"), *folders]
    paths += [Path(statelab.__file__).parents[1]]
    paths += [child for folder in folders for child in folder.iterdir() if child.is_dir()]
    return all(path.stat().st_mode & stat.S_IROTH for path in paths)


def _kernel_version() -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", platform.release())[:2])

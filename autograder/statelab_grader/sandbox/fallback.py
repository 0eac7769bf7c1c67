"""What Linux can still do where namespaces are forbidden, as in most containers."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import psutil

from statelab_grader.sandbox import landlock, linux, seccomp
from statelab_grader.sandbox.policy import Policy, hidden_paths, visible_paths


class Fallback:
    def prepare(self, policy: Policy) -> None:
        self._landlock_version = landlock.version()
        self._rules = landlock.reading_rules(visible_paths(), hidden_paths(policy))
        self._has_seccomp = _seccomp_works()
        lacks = {
            "files": self._landlock_version < landlock.GUARDS_FILES,
            "environment": not self._landlock_version,
            "network": not self._has_seccomp,
            "processes": self._landlock_version < landlock.GUARDS_SIGNALS,
            "attributes": True,
            "quotas": True,
        }
        self.missing = tuple(name for name, is_missing in lacks.items() if is_missing)

    def fork(self) -> int:
        return os.fork()

    def make_scratch(self) -> Path:
        linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
        return Path(tempfile.mkdtemp(prefix="statelab-"))

    def restrict(self, scratch: Path) -> None:
        linux.drop_privileges()
        if self._landlock_version:
            landlock.restrict(self._rules, scratch)
        if self._has_seccomp:
            seccomp.restrict(unix_sockets=False)

    def clean_up(self, scratch: Path) -> None:
        while children := psutil.Process().children(recursive=True):
            for child in children:
                with contextlib.suppress(psutil.Error):
                    child.kill()
            psutil.wait_procs(children, timeout=1)
        shutil.rmtree(scratch, ignore_errors=True)


def _seccomp_works() -> bool:
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        seccomp.restrict(unix_sockets=False)
    except OSError:
        os._exit(1)
    os._exit(0)

"""What submitted code may see and use."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from statelab_grader.paths import CHECKOUT, PACKAGE
from statelab_grader.sandbox.limits import Limits

_SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/usr/local/bin", "/usr/local/lib"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/certs"),
)
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


@dataclass(frozen=True)
class Policy:
    limits: Limits
    hidden: tuple[Path, ...] = ()  # kept out of sight even where they lie in a visible folder


def visible_paths() -> list[Path]:
    """The system's programs and libraries and this Python: all that submitted code may read."""
    prefixes = {sys.prefix, sys.base_prefix}
    parts = ("bin", "lib", "lib64", "pyvenv.cfg")
    named = [*_SYSTEM, *sys.path, *(f"{prefix}/{part}" for prefix in prefixes for part in parts)]
    named += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    paths = {Path(path) for path in named if Path(path).is_absolute() and Path(path).exists()}
    paths |= {path.resolve() for path in paths}
    return sorted(path for path in paths if path.resolve() != Path("/"))


def hidden_paths(policy: Policy) -> list[Path]:
    """The policy's paths, and every copy of the grader in sight, since it carries the answers."""
    paths = {PACKAGE, *policy.hidden}
    if (PACKAGE.parent / "pyproject.toml").exists():
        paths |= {PACKAGE.parent, CHECKOUT, CHECKOUT / "solutions"}
    for folder in visible_paths():
        paths.update(folder.glob(f"python3*/*-packages/{PACKAGE.name}"), folder.glob(PACKAGE.name))
    return sorted({path.resolve() for path in paths if path.exists()})

"""What constraints.txt pins and the two packages require, on each system that the docs name."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]
PROJECTS = ("pyproject.toml", "autograder/pyproject.toml")
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")

_WINDOWS = {"os_name": "nt", "sys_platform": "win32", "platform_system": "Windows"}
_MACOS = {"os_name": "posix", "sys_platform": "darwin", "platform_system": "Darwin"}
_LINUX = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
WINDOWS_ON_ARM = "aarch64-pc-windows-msvc"
SYSTEMS = {  # by uv's names for them
    "x86_64-pc-windows-msvc": _WINDOWS | {"platform_machine": "AMD64"},
    WINDOWS_ON_ARM: _WINDOWS | {"platform_machine": "ARM64"},
    "x86_64-apple-darwin": _MACOS | {"platform_machine": "x86_64"},
    "aarch64-apple-darwin": _MACOS | {"platform_machine": "arm64"},
    "x86_64-manylinux_2_28": _LINUX | {"platform_machine": "x86_64"},
    "aarch64-manylinux_2_28": _LINUX | {"platform_machine": "aarch64"},
}


def applies(requirement, system, python, extra=""):
    versions = {"python_version": python, "python_full_version": f"{python}.0"}
    environment = SYSTEMS[system] | versions | {"extra": extra}
    return requirement.marker is None or requirement.marker.evaluate(environment)


def every_pin():
    lines = (CHECKOUT / "constraints.txt").read_text("utf-8").splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def pinned_versions(system, python):
    versions = {}
    for pin in every_pin():
        if applies(pin, system, python):
            name, (exactly,) = canonicalize_name(pin.name), pin.specifier
            assert exactly.operator == "==" and name not in versions, pin
            versions[name] = exactly.version
    return versions


def our_requirements():
    """Those of every extra too."""
    for path in PROJECTS:
        project = tomllib.loads((CHECKOUT / path).read_text("utf-8"))["project"]
        for lines in (project["dependencies"], *project.get("optional-dependencies", {}).values()):
            yield from map(Requirement, lines)

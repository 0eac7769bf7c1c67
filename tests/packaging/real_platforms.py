"""Resolve for each system from wheels alone: `make test-platforms`. It needs the package index."""

import subprocess
import sys

import pytest

from support.pins import CHECKOUT, PROJECTS, PYTHONS, SYSTEMS, WINDOWS_ON_ARM, pinned_versions

WHOLE = (*PROJECTS, "--all-extras")


def resolve(system, python, *sources):
    command = [sys.executable, "-m", "uv", "pip", "compile", *sources, "-c", "constraints.txt"]
    command += ["--python-platform", system, "--python-version", python, "--only-binary", ":all:"]
    command += ["--no-header", "--no-annotate"]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)


def assert_pinned(result, system, python):
    assert result.returncode == 0, result.stderr
    versions = dict(line.split("==") for line in result.stdout.split())
    assert "langgraph" in versions
    assert versions.items() - pinned_versions(system, python).items() == set()


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("system", [each for each in SYSTEMS if each != WINDOWS_ON_ARM])
def test_every_package_is_pinned_and_has_a_wheel(system, python):
    assert_pinned(resolve(system, python, *WHOLE), system, python)


@pytest.mark.parametrize("python", PYTHONS[1:])  # PyYAML has no wheel there for 3.11
def test_windows_on_arm_can_have_only_the_light_build(python):
    assert_pinned(resolve(WINDOWS_ON_ARM, python, "light/pyproject.toml"), WINDOWS_ON_ARM, python)
    whole = resolve(WINDOWS_ON_ARM, python, "pyproject.toml")
    assert whole.returncode != 0 and "sqlite-vec" in whole.stderr, "docs/install.md is out of date"

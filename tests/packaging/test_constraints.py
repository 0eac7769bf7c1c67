"""What the installed packages say of the pins. real_platforms.py asks the package index."""

import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from support.pins import CHECKOUT, PYTHONS, SYSTEMS, applies, our_requirements, pinned_versions


@pytest.fixture(scope="module")
def installed():
    """The requirements and the range of Pythons of each package, by its name and version."""
    return {
        (canonicalize_name(about["Name"]), about["Version"]): (
            list(map(Requirement, about.get_all("Requires-Dist", []))),
            SpecifierSet(about.get("Requires-Python", "")),
        )
        for about in (each.metadata for each in metadata.distributions())
    }


@pytest.mark.parametrize("python", [PYTHONS[0], PYTHONS[-1]])
@pytest.mark.parametrize("system", SYSTEMS)
def test_all_that_a_system_needs_has_a_pin_that_suits_it(installed, system, python):
    pins, followed = pinned_versions(system, python), set()
    needed = [each for each in our_requirements() if applies(each, system, python)]
    while needed:
        requirement = needed.pop()
        name = canonicalize_name(requirement.name)
        assert name in pins, f"{requirement} has no pin"
        assert pins[name] in requirement.specifier
        if (name, pins[name]) not in installed:
            continue
        requirements, pythons = installed[name, pins[name]]
        assert f"{python}.0" in pythons, name
        for extra in {"", *requirement.extras}:
            if (name, extra) not in followed:
                followed.add((name, extra))
                needed += [each for each in requirements if applies(each, system, python, extra)]
    assert ("jupyter-server", "") in followed


def test_the_three_builds_are_of_one_release():
    course, grader, light = (
        tomllib.loads((CHECKOUT / folder / "pyproject.toml").read_text("utf-8"))["project"]
        for folder in ("", "autograder", "light")
    )
    assert grader["version"] == course["version"]
    assert light["version"] == f"{course['version']}+light"
    assert f"statelab-{course['version']}-py3" in (CHECKOUT / "docs/install.md").read_text("utf-8")

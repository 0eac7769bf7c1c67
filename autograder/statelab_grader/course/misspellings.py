"""Finds a setting that is meant for statelab but would be ignored, as traitlets does any typo."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

from statelab_grader.locale import user_error

# nbgrader's and Jupyter's own classes have settings with these names.
_COMMON_NAMES = ("timezone", "extensions", "cells", "processes")


def refuse_misspellings(
    config: Config, sections: Mapping[str, Collection[str]], borrowed: Mapping[str, str]
) -> None:
    """`sections` has statelab's settings. `borrowed` has the section of each of nbgrader's."""
    homes = {name: section for section, names in sections.items() for name in names} | {**borrowed}
    settings = list(_settings(config))
    # An instructor's own plugin, which some setting names, may call its settings anything.
    plugins = " ".join(str(value) for _, name, value in settings if name.endswith("_class"))
    for section, name, value in settings:
        if homes.get(name) == section:
            continue
        typed = f"c.{section}.{name}" if section else f"c.{name}"
        nearest, meant = _nearest(name, homes), _nearest(section, set(homes.values()))
        is_ours = section.casefold() in map(str.casefold, sections)
        is_near = homes.get(nearest) == meant
        if is_near and nearest in borrowed:  # that section has similar names of its own
            is_near = bool(_nearest(name, borrowed, cutoff=0.8))
        is_misplaced = name in homes and (name not in _COMMON_NAMES or isinstance(value, dict))
        if is_ours or is_near or (is_misplaced and not (section and section in plugins)):
            if nearest:
                right = f"c.{homes[nearest]}.{nearest}"
                raise user_error("course.misspelt", typed=typed, nearest=right)
            known = ", ".join(sections[meant])
            raise user_error("course.no_setting", typed=typed, section=meant, known=known)


def _settings(config: Config) -> Iterator[tuple[str, str, Any]]:
    """Each with its section, its name and its value."""
    for section, content in config.items():
        if isinstance(content, LazyConfigValue):  # what `c.term` is, for want of a capital
            content = {name: value for name, value in vars(content).items() if name[0] != "_"}
        elif not isinstance(content, Config):
            yield "", section, content
        if isinstance(content, dict):
            yield from ((section, str(name), value) for name, value in content.items())


def _nearest(typed: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    by_lower_case = {name.lower(): name for name in sorted(names)}
    close = difflib.get_close_matches(typed.lower(), by_lower_case, 1, cutoff)
    starts = [name for name in by_lower_case if typed.lower().startswith(f"{name}_")]
    return next((by_lower_case[name] for name in starts + close), "")

"""The versions of LangGraph that the lessons and the recorder are tested with."""

import functools
import re
from importlib import metadata

from statelab.locale import say

FIRST_TESTED = (1, 3, 6)
FIRST_TRACEABLE = (1, 0)  # the tracing tools need less than the lessons
FIRST_UNTESTED = (1, 4)

version = functools.cache(metadata.version)  # each graded notebook would search the disk for it


def untested_notice() -> str | None:
    """What to tell a learner whose LangGraph is outside the tested range."""
    if FIRST_TESTED <= _installed() < FIRST_UNTESTED:
        return None
    return say("checks.untested", installed=version("langgraph"), wanted=_range(FIRST_TESTED))


def is_too_old() -> bool:
    return _installed() < FIRST_TRACEABLE


def untraceable_notice() -> str:
    return say("runs.untraceable", installed=version("langgraph"), wanted=_range(FIRST_TRACEABLE))


def _installed() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version("langgraph"))[:3]))


def _range(first: tuple[int, ...]) -> str:
    low, limit = (".".join(map(str, bound)) for bound in (first, FIRST_UNTESTED))
    return f"langgraph>={low},<{limit}"

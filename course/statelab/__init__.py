"""A notebook course on state in LangGraph.

The public names load on first use, so that commands that run no graph don't wait for LangGraph.
"""

from pathlib import Path as _Path
from typing import TYPE_CHECKING

from statelab.lazy import lazy_imports

if TYPE_CHECKING:
    from statelab.apps import aread_thread, read_thread, record
    from statelab.checking.checks import check
    from statelab.checking.expectations import expect, expect_value, predicted
    from statelab.checking.matching import ABSENT
    from statelab.checking.progress import progress
    from statelab.checking.session import begin
    from statelab.contract import audit
    from statelab.run import Run, Runs, atrace, trace
    from statelab.study.model_answers import model_answer
    from statelab.study.practice import practice
    from statelab.viewing import timeline
else:
    _load = lazy_imports(globals())

    def __getattr__(name: str) -> object:
        try:
            return _load(name)
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith("statelab."):
                raise
            from statelab.locale import say

            raise ImportError(say("runs.light", name=name)) from None


__all__ = [
    "ABSENT",
    "Run",
    "Runs",
    "aread_thread",
    "atrace",
    "audit",
    "begin",
    "check",
    "expect",
    "expect_value",
    "model_answer",
    "practice",
    "predicted",
    "progress",
    "read_thread",
    "record",
    "timeline",
    "trace",
]
if not _Path(__file__).with_name("study").is_dir():  # the light build
    _COURSE_NAMES = ("begin", "check", "model_answer", "practice", "progress")
    __all__ = [name for name in __all__ if name not in _COURSE_NAMES]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]

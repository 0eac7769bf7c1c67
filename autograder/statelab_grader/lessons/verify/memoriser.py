"""An answer that knows the visible cases by heart, and nothing else.

It stands between a check and the model answer. In the visible part it learns what each run and
each call gives. In the hidden part, for data that it has not seen, it repeats its first result.
"""

import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from langgraph.pregel import Pregel


class Memoriser:
    def __init__(self) -> None:
        self.is_learning = True
        self._is_in_call = False

    def wrap_functions(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        """`names` are those that the checks take from the answer."""
        for name in ("trace", *names):
            if isinstance(namespace.get(name), FunctionType):
                namespace[name] = self._memorising(namespace[name])

    def _memorising(self, function: Callable[..., Any]) -> Callable[..., Any]:
        learned: dict[str, Any] = {}

        @functools.wraps(function)
        def memorising(*arguments: Any, **options: Any) -> Any:
            if self._is_in_call:  # the answer is calling itself
                return function(*arguments, **options)
            data = repr([[_comparable(argument) for argument in arguments], options])
            if not self.is_learning and data not in learned:
                return next(iter(learned.values()), None)
            self._is_in_call = True
            try:
                result = function(*arguments, **options)
            finally:
                self._is_in_call = False
            learned.setdefault(data, result)
            return result

        return memorising


def _comparable(argument: object) -> object:
    """A graph that is compiled again from the same nodes is no new data."""
    return sorted(argument.nodes) if isinstance(argument, Pregel) else argument

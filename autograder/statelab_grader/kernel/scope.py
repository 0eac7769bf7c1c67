"""Where checks keep the names that they bind, so that they never rebind a student's."""

import sys
from typing import Any

from statelab_grader.kernel.job import SealedCheck, StudentsNames

_UNSET = object()


class CheckScope(dict[str, Any]):
    """The globals of checks: their own names, in front of the notebook's as those are right now.

    What a check binds goes into the notebook too, as in the student's kernel, unless it would
    change what the student's code means. The dict itself holds a copy of the notebook, since a
    class body reads its globals without `__getitem__`.
    """

    def __init__(self, notebook: dict[str, Any], students: StudentsNames) -> None:
        self._notebook, self._students = notebook, students
        self._own: set[str] = set()
        self._published: dict[str, Any] = {}

    def begin(self, check: SealedCheck) -> None:
        self._check = check
        self._lines = check.visible_source.split("\n")
        shared = {name: self[name] for name in self._own & check.names.inherited if name in self}
        self.clear()
        self.update({**self._notebook, **shared})
        self._own = {*shared, *check.names.declared_global}

    def __getitem__(self, name: str) -> Any:
        if name in self._own or name not in self._notebook:
            return super().__getitem__(name)
        return self._notebook[name]

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if name in self._check.names.stand_ins:
            self._notebook[name] = value
            return
        self._own.add(name)
        if not self._is_students(name, sys._getframe(1).f_lineno):
            self._notebook[name] = self._published[name] = value

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        if name not in self._own or self._is_published(name):
            self._notebook.pop(name, None)

    def _is_students(self, name: str, line: int) -> bool:
        is_hidden = line > len(self._lines) or not self._lines[line - 1]
        if is_hidden:  # their kernel never ran this line
            return name in self._students.bound or name in self._students.used
        is_taken = name in self._notebook and not self._is_published(name)
        return is_taken and name in self._students.bound

    def _is_published(self, name: str) -> bool:
        return name in self._published and self._notebook.get(name, _UNSET) is self._published[name]

"""Tells an assignment's own work from another lesson's, and from a notebook with no work in it."""

import contextlib
import functools
import json
from collections.abc import Iterable, Mapping
from typing import Literal

from statelab_grader.course.exams import paper_key, papers_in, read_exam
from statelab_grader.course.folder import Course
from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.key import AnswerKey
from statelab_grader.grading.results import NotGraded
from statelab_grader.grading.work import Work, find_work, is_untouched
from statelab_grader.statelab_api import StatelabError, UnreadableNotebook, parse_notebook

Content = Literal["answers", "unknown", "nothing"]

_UNREADABLE = ("damaged", "too_many_cells")


class Lessons:
    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._keys = self._read_keys(assignment)

    def lesson_of(self, notebooks: Iterable[tuple[str, bytes]]) -> str | None:
        """The assignment if any of them is its own, or else another lesson. None if unknown."""
        others = set()
        for name, content in notebooks:
            if (lesson := self._lesson_of(name, content)) == self._assignment:
                return lesson
            others.add(lesson)
        # One that can't be read may be the real one.
        return None if None in others else min(filter(None, others), default=None)

    def is_other(self, lesson: str | None) -> bool:
        return lesson not in (None, self._assignment)

    def content_of(self, files: Mapping[str, bytes]) -> Content:
        """Whether grading would find any answer to this assignment."""
        found: Content = "nothing" if self._keys else "unknown"
        for key in self._keys:
            if key.has_papers and (codes := papers_in(read_exam(self._course, key.name), files)):
                key = paper_key(self._course, key, min(codes))
            try:
                if _has_answers(find_work(files, key, self._course.limits)):
                    return "answers"
            except NotGraded as problem:
                if problem.cause.code == "several":
                    return "answers"
                if problem.cause.code in _UNREADABLE:
                    found = "unknown"
        return found

    def _lesson_of(self, name: str, content: bytes) -> str | None:
        if any(_names_lesson(content, key) for key in self._keys):
            return self._assignment
        for key in self._keys:
            try:
                find_work({name: content}, key, self._course.limits)
                if key.lesson:
                    return self._assignment
            except NotGraded as problem:
                if problem.cause.code == "other_lesson":
                    return problem.cause.values["lesson"]
        return self._lesson_by_cells(name, content) if self._keys else None

    def _lesson_by_cells(self, name: str, content: bytes) -> str | None:
        """An ordinary nbgrader notebook doesn't say what it is, and its cell ids may be `q1`."""
        try:
            sources = {cell.source.strip() for cell in parse_notebook(content, name).cells}
        except UnreadableNotebook:
            return None

        def share(key: AnswerKey) -> float:
            given = {cell.released.strip() for cell in key.cells if cell.role != "answer"}
            return _names_lesson(content, key) or len(given & sources) / max(1, len(given))

        if (own := max(map(share, self._keys))) == 1:
            return self._assignment
        shares = [(share(key), other) for other, keys in self._other_keys.items() for key in keys]
        best, other = max(shares, default=(0, ""))
        if max(own, best) <= 0.5:
            return None
        return other if best > own else self._assignment

    @functools.cached_property
    def _other_keys(self) -> dict[str, list[AnswerKey]]:
        others = set(self._course.assignments()) - {self._assignment}
        return {name: self._read_keys(name) for name in others}

    def _read_keys(self, assignment: str) -> list[AnswerKey]:
        keys = []
        for notebook in self._course.notebooks(assignment):
            with contextlib.suppress(StatelabError):  # `grade` explains it; work can still come in
                keys.append(read_answer_key(self._course, assignment, notebook))
        return keys


def _names_lesson(content: bytes, key: AnswerKey) -> bool:
    """By its metadata as Jupyter saves it, which spares parsing a whole class's notebooks."""
    return bool(key.lesson) and f'"lesson": {json.dumps(key.lesson)}'.encode() in content


def _has_answers(work: Work) -> bool:
    return any(
        cell.match.role == "answer" and not is_untouched(cell)
        if cell.match
        else cell.source.strip()
        for cell in work.cells
    )

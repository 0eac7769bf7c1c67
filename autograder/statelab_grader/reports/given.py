"""What each student was given, which is never evidence of copying.

It starts from the key that the student's work was graded by, and never looks at a classmate.
"""

import contextlib
import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from nbformat import NotebookNode

from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.source_edits import LessonRecord, read_lesson_records
from statelab_grader.grading.key import AnswerKey
from statelab_grader.grading.matching import SubmittedCell
from statelab_grader.grading.python_cells import words
from statelab_grader.grading.results import NotGraded
from statelab_grader.grading.work import find_work, read_files
from statelab_grader.lessons import bundled_lessons, read_lesson, source_notebook
from statelab_grader.lessons.translating.translations import languages
from statelab_grader.reports.traits import read_code, read_prose
from statelab_grader.statelab_api import StatelabError, read_notebook

_CODE_IN_PROSE = re.compile(r"```.*\n((?s:.*?))```|`([^`]+)`")
_PICTURE = re.compile(r"data:image/[^\s)\"']+")
_TEXT_FILES = (".py", ".md", ".txt")
_MAX_FILE_BYTES = 200_000


@dataclass(frozen=True)
class Given:
    """The texts that one student had. Keys share most of theirs, so each is read only once."""

    texts: frozenset[int]
    found_in: Mapping[str, set[int]]  # the texts that have a shape, a phrase or a name
    starters: Mapping[str, set[str]]  # by answer cell, in every known language and edition
    unknown_starters: frozenset[str] = frozenset()  # the exercises that began from another

    def __contains__(self, trait: str) -> bool:
        return trait in self.found_in and not self.texts.isdisjoint(self.found_in[trait])


class GivenTexts:
    """For one assignment."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._numbers: dict[tuple[str, bool], int] = {}
        self._found_in: defaultdict[str, set[int]] = defaultdict(set)
        self._editions: dict[tuple[str, str | None, str], list[NotebookNode]] = {}
        self._by_key: dict[int, tuple[AnswerKey, Given]] = {}  # holding the key keeps its id

    def of_key(self, key: AnswerKey) -> Given:
        """The key's cells and files, with their translations and the course's earlier editions."""
        if id(key) not in self._by_key:
            self._by_key[id(key)] = key, self._read_key(key)
        return self._by_key[id(key)][1]

    def of_notebook(self, key: AnswerKey, submission: Submission) -> Given:
        """Also what nbgrader's checksums show to have been in the student's own copy."""
        given, limits = self.of_key(key), self._course.limits
        try:
            cells = find_work(read_files(submission.folder, limits), key, limits).cells
        except NotGraded:  # it has been removed or replaced since it was graded
            return given
        released = [(cell.source, cell.is_code) for cell in cells if cell.is_as_released]
        unknown = {
            cell.match.exercise
            for cell in cells
            if key.lesson and cell.match and cell.match.role == "answer"
            if not _began_as(cell, given.starters[cell.match.id])
        }
        texts = given.texts | self._number(released)
        return replace(given, texts=texts, unknown_starters=frozenset(unknown))

    def _read_key(self, key: AnswerKey) -> Given:
        texts = [(cell.released, cell.is_code) for cell in key.cells]
        texts += [
            (content.decode(errors="replace"), name.endswith(".py"))
            for name, content in key.files.items()
            if name.endswith(_TEXT_FILES) and len(content) <= _MAX_FILE_BYTES
        ]
        cells = [(cell.source, cell.is_code, cell.metadata) for cell in key.cells]
        cells += [
            (cell.source, cell.cell_type == "code", cell.metadata)
            for notebook in self._other_editions(key)
            for cell in notebook.cells
        ]
        starters = defaultdict(set, {c.id: {c.released} for c in key.cells if c.role == "answer"})
        for source, is_code, metadata in cells:
            about: Mapping[str, Any] = metadata.get("statelab", {})
            others = [other["code"] for other in about.get("others", ())]
            blanks = [about["starter"], *about.get("blanks", ())] if "starter" in about else []
            texts += [(text, is_code) for text in (source, *others, *blanks)]
            starters[metadata.get("nbgrader", {}).get("grade_id", "")].update(blanks)
        return Given(self._number(texts), self._found_in, starters)

    def _other_editions(self, key: AnswerKey) -> list[NotebookNode]:
        name = (key.name, key.lesson, key.language)
        if name not in self._editions:
            self._editions[name] = [*self._stored_editions(key), *self._translations(key)]
        return self._editions[name]

    def _stored_editions(self, key: AnswerKey) -> Iterator[NotebookNode]:
        """Those that `init --update` replaced. Only its release has an ordinary one's stubs."""
        if key.lesson:
            replaced = self._course.private / "replaced"
            paths = sorted(replaced.glob(f"{glob.escape(key.name)}-{'[0-9]' * 8}-*.ipynb"))
        else:
            paths = [self._course.path("release", self._assignment) / f"{key.name}.ipynb"]
        for path in paths:
            with contextlib.suppress(StatelabError, OSError):
                yield read_notebook(path)

    def _translations(self, key: AnswerKey) -> Iterator[NotebookNode]:
        if not key.lesson:
            return
        # Without the lesson's file, a translated starter is an unknown one.
        with contextlib.suppress(StatelabError, OSError):
            private = read_lesson_records(self._course).get(key.lesson, LessonRecord()).path
            bundled = bundled_lessons() / f"{key.lesson}.py"
            lesson = read_lesson(self._course.root / private if private else bundled)
            for language in languages(lesson):
                if language != key.language:
                    yield source_notebook(lesson, language)

    def _number(self, texts: Iterable[tuple[str, bool]]) -> frozenset[int]:
        numbers = set()
        for text in texts:
            if text not in self._numbers:
                self._numbers[text] = len(self._numbers)
                for trait in _traits_of(*text):
                    self._found_in[trait].add(self._numbers[text])
            numbers.add(self._numbers[text])
        return frozenset(numbers)


def _traits_of(text: str, is_code: bool) -> set[str]:
    """Code also counts as words, since a student may comment it out or quote it."""
    text = _PICTURE.sub("", text)
    code = [text] if is_code else map("".join, _CODE_IN_PROSE.findall(text))
    traits = words(text) | read_prose(text).phrases
    for read in map(read_code, code):
        traits |= read.shapes | read.phrases
    return traits


def _began_as(cell: SubmittedCell, starters: Iterable[str]) -> bool:
    """Taken to be so if the cell has lost its checksum."""
    assert cell.match
    handed_out = (replace(cell, source=text, is_code=cell.match.is_code) for text in starters)
    return "checksum" not in cell.nbgrader or any(each.is_as_released for each in handed_out)

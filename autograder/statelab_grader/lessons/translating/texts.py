"""The two things that are translated, a lesson and a file of a catalogue, with the same methods."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from statelab_grader import statelab_api
from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.translating.entries import (
    Entry,
    Original,
    format_entries,
    read_entries,
)
from statelab_grader.lessons.translating.translations import originals, translation_path
from statelab_grader.locale import catalogue, user_error
from statelab_grader.statelab_api import DEFAULT_LANGUAGE, write_file

# Every other file is translated, so a new one is either translated or named here.
ONLY_INSTRUCTORS_READ = frozenset(
    {"authoring", "class_page", "cli", "course", "exam", "export", "formgrader", "grading"}
    | {"history", "hub", "importing", "init", "lms", "report", "roster", "students", "summary"}
    | {"translating", "verify"}
)


@dataclass(frozen=True)
class LessonText:
    lesson: Lesson
    language: str

    @property
    def name(self) -> str:
        return self.lesson.name

    @property
    def path(self) -> Path:
        return translation_path(self.lesson, self.language)

    def originals(self) -> dict[str, Original]:
        return originals(self.lesson)

    def entries(self) -> dict[str, Entry]:
        return read_entries(self.path)

    def save(self, entries: Mapping[str, Entry]) -> None:
        write_file(self.path, format_entries(entries).encode())

    def draft(self, key: str, original: Original) -> str:
        """It has its stamp, so it goes stale if the English changes while it is translated."""
        return format_entries({key: Entry(original.text, original.stamp)})


@dataclass(frozen=True)
class CatalogueText:
    """Its stamps are in a file beside it, so that the TOML reads like the English."""

    folder: Path
    name: str
    language: str

    @property
    def path(self) -> Path:
        return self.folder / self.language / f"{self.name}.toml"

    def originals(self) -> dict[str, Original]:
        texts = _messages(self.folder / DEFAULT_LANGUAGE / self.path.name)
        return {key: Original(text, "message") for key, text in texts.items()}

    def entries(self) -> dict[str, Entry]:
        stamps = _messages(self.path.with_suffix(".stamps"))
        return {key: Entry(text, stamps.get(key, "")) for key, text in _messages(self.path).items()}

    def save(self, entries: Mapping[str, Entry]) -> None:
        stamps = "".join(_toml_line(key, entry.stamp) for key, entry in entries.items())
        write_file(self.path.with_suffix(".stamps"), stamps.encode())

    def draft(self, key: str, original: Original) -> str:
        return _toml_line(key, original.text)


Text = LessonText | CatalogueText


def catalogue_texts(language: str) -> Iterator[CatalogueText]:
    """Each file that a learner can read, and any that is left over from one."""
    for folder, skipped in (
        (statelab_api.catalogue.folder, frozenset[str]()),
        (catalogue.folder, ONLY_INSTRUCTORS_READ),
    ):
        english = {file.stem for file in (folder / DEFAULT_LANGUAGE).glob("*.toml")}
        translated = {file.stem for file in (folder / language).glob("*.toml")}
        for name in sorted((english - skipped) | translated):
            yield CatalogueText(folder, name, language)


def _messages(path: Path) -> dict[str, str]:
    try:
        return catalogue.read_file(path) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise user_error("translating.bad_toml", path=path, cause=error) from error


def _toml_line(key: str, text: str) -> str:
    return f"{key} = {json.dumps(text, ensure_ascii=False)}\n"

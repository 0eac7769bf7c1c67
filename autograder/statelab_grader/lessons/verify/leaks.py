"""Look for answers and hidden checks in files that a learner gets."""

import json
import tarfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from statelab_grader.lessons.model import Lesson, LessonCell
from statelab_grader.lessons.verify.problem import Problem, problem

# Anything shorter, without its spaces, turns up by chance.
MIN_SECRET_LENGTH = 16


def leak_problems(lessons: Sequence[Lesson], files: Mapping[Path, bytes]) -> Iterator[Problem]:
    """No file may hold a whole secret, and a lesson's own notebook not even one line of it.

    Lines that the lesson shows anyway are no secret. They are taken from the lesson and not from
    its notebook, or a fault in the builder would excuse itself.
    """
    texts = {path: _without_spacing(_text(path, content)) for path, content in files.items()}
    for lesson in lessons:
        shown = _without_spacing("\n".join(_shown(lesson)))
        for line, secret in _secrets(lesson):
            whole = _without_spacing(secret)
            lines = [
                text for text in map(_without_spacing, secret.split("\n")) if text not in shown
            ]
            for path, text in texts.items():
                passages = [whole, *lines] if path.stem == lesson.name else [whole]
                if any(
                    len(passage) >= MIN_SECRET_LENGTH and passage in text for passage in passages
                ):
                    yield problem("leak", lesson.path, line, file=path)


def files_in(path: Path) -> dict[Path, bytes]:
    """The contents of a folder, a wheel or an sdist."""
    if path.is_dir():
        return {file: file.read_bytes() for file in sorted(path.rglob("*")) if file.is_file()}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as wheel:
            return {Path(path.name, name): wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(path) as sdist:
        members = ((member.name, sdist.extractfile(member)) for member in sdist)
        return {Path(path.name, name): file.read() for name, file in members if file}


def _secrets(lesson: Lesson) -> Iterator[tuple[int, str]]:
    for exercise in lesson.exercises:
        if exercise.kind != "predict":
            yield exercise.answer_line, exercise.answer
            yield from ((variant.line, variant.source) for variant in exercise.right)
            yield from ((check.line, check.hidden) for check in exercise.checks)


def _shown(lesson: Lesson) -> Iterator[str]:
    for part in lesson.parts:
        if isinstance(part, LessonCell):
            yield part.source
        else:
            yield from (part.prompt, part.starter, *part.hints, part.why, part.rubric)
            yield from (check.visible for check in part.checks)


def _text(path: Path, content: bytes) -> str:
    text = content.decode(errors="replace")
    try:
        return "".join(_strings([json.loads(text)])) if path.suffix == ".ipynb" else text
    except ValueError:
        return text


def _strings(values: Iterable[object]) -> Iterator[str]:
    """Every string in a notebook, since a leak could also be in metadata or an output."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            yield from _strings(value.values() if isinstance(value, dict) else value)


def _without_spacing(text: str) -> str:
    # Without `#`, prose reads the same in a lesson file and in a notebook.
    return "".join(text.replace("#", "").split())

"""What `init` wrote into source/, in `.statelab/lessons.json`, to tell an instructor's edit by.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from statelab_grader.course.folder import Course
from statelab_grader.course.points import notebook_points, repriced
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError, from_data, to_data, write_if_changed

FORMAT = 1

# The first release kept no record. This holds what it generated from its own lessons.
_RELEASE_1 = Path(__file__).with_name("release_1_sources.json")
_FLAGS = ("grade", "solution", "task", "locked")
_WHOLE_POINTS = re.compile(r'("points": \d+)\.0(?=, "starter")')  # the setup cell has 2 or 2.0


@dataclass(frozen=True)
class Generated:
    """A source notebook as its lesson gave it, before the course's own points."""

    digest: str
    points: dict[str, float] = field(default_factory=dict)  # by check or written answer


@dataclass(frozen=True)
class LessonRecord:
    generated: Generated | None = None  # None: not known
    path: str = ""  # of a private lesson's file; relative if it is inside the course
    priced: list[str] = field(default_factory=list)  # what the configuration has given points


def generated_from(notebook: NotebookNode) -> Generated:
    return Generated(content_digest(notebook), notebook_points(notebook))


def is_as_generated(notebook: NotebookNode, generated: Generated, priced: Collection[str]) -> bool:
    """Apart from the points of `priced`, which are the configuration's and so no edit."""
    points = {name: value for name, value in generated.points.items() if name in priced}
    return content_digest(repriced(notebook, points)) == generated.digest


def released_sources(lesson: str) -> list[Generated]:
    """One for each language."""
    known = json.loads(_RELEASE_1.read_bytes()).get(lesson, {"digests": []})
    return [Generated(digest, known["points"]) for digest in known["digests"]]


def content_digest(notebook: NotebookNode) -> str:
    """Of what a person wrote. Opening, running and saving the notebook don't change it."""
    kernel = notebook.metadata.get("kernelspec", {}).get("name")
    content = [kernel, notebook.metadata.get("statelab"), *map(_cell_content, notebook.cells)]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def read_lesson_records(course: Course) -> dict[str, LessonRecord]:
    path = _records_file(course)
    try:
        data = json.loads(path.read_bytes())
        if data["format"] == FORMAT:
            return {name: from_data(LessonRecord, each) for name, each in data["lessons"].items()}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise user_error("lms.unreadable", path=path, cause=error.strerror) from None
    except (ValueError, LookupError, TypeError, AttributeError, StatelabError):
        raise user_error("init.damaged", path=path) from None
    raise user_error("history.newer", path=path)


def save_lesson_record(course: Course, lesson: str, record: LessonRecord) -> None:
    records = read_lesson_records(course) | {lesson: record}
    data = {"format": FORMAT, "lessons": {name: to_data(each) for name, each in records.items()}}
    write_if_changed(_records_file(course), json.dumps(data, indent=1).encode())


def _records_file(course: Course) -> Path:
    return course.private / "lessons.json"


def _cell_content(cell: NotebookNode) -> list[Any]:
    nbgrader = cell.metadata.get("nbgrader", {})
    points = nbgrader.get("points", 0)
    return [
        cell.cell_type,
        _WHOLE_POINTS.sub(r"\1", cell.source),
        cell.get("attachments") or None,
        cell.metadata.get("tags") or None,
        cell.metadata.get("statelab"),
        nbgrader.get("grade_id"),
        [bool(nbgrader.get(flag)) for flag in _FLAGS],
        float(points) if isinstance(points, int) else points,
    ]

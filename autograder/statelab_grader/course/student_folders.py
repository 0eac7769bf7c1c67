"""Moves a student's files to another id. Every step is a rename that can be taken again."""

import os
import shutil
from pathlib import Path

from statelab_grader.course.folder import Course
from statelab_grader.course.history import history_file

_STEPS = ("submitted", "autograded", "feedback")
_MARK = "\x01"  # stands for the id in a path


def assignments_with_work(course: Course, student: str) -> set[str]:
    folders = {a: _find(course.path("submitted", a, _MARK), student) for a in course.assignments()}
    return {name for name, folder in folders.items() if folder and any(folder.iterdir())}


def move_folders(course: Course, old: str, new: str) -> None:
    """All but the history, whose files are joined and not moved."""
    patterns = (p for name in course.assignments() for p in _folders(course, name).values())
    for pattern in sorted(set(map(_own_folder, patterns))):
        if folder := _find(pattern, old):
            _move(folder, _fill(pattern, new))


def move_work(course: Course, assignment: str, old: str, new: str) -> None:
    for pattern in _places(course, assignment).values():
        if path := _find(pattern, old):
            _move(path, _fill(pattern, new))


def set_work_aside(course: Course, assignment: str, student: str, aside: Path) -> None:
    for kind, pattern in _places(course, assignment).items():
        if path := _find(pattern, student):
            _move(path, aside / assignment / kind)


def bring_work_back(course: Course, assignment: str, student: str, aside: Path) -> None:
    for kind, pattern in _places(course, assignment).items():
        if (path := aside / assignment / kind).exists():
            _move(path, _fill(pattern, student))


def _folders(course: Course, assignment: str) -> dict[str, Path]:
    return {
        **{step: course.path(step, assignment, _MARK) for step in _STEPS},
        "ungraded": course.submission(assignment, _MARK).problem.parent,
        "replaced": course.private / "replaced" / assignment / _MARK,
    }


def _places(course: Course, assignment: str) -> dict[str, Path]:
    return _folders(course, assignment) | {"history.json": history_file(course, _MARK, assignment)}


def _fill(pattern: Path, student: str) -> Path:
    return Path(str(pattern).replace(_MARK, student))


def _find(pattern: Path, student: str) -> Path | None:
    """Only as it is spelt: a disk that ignores case would give `ann` the folders of `Ann` too."""
    path, own = _fill(pattern, student), _fill(_own_folder(pattern), student)
    is_theirs = path.exists() and own.name in os.listdir(own.parent)  # noqa: PTH208
    return path if is_theirs else None


def _own_folder(pattern: Path) -> Path:
    """The one that is named after the student, whatever the course's directory structure."""
    return next(each for each in (pattern, *pattern.parents) if _MARK in each.name)


def _move(source: Path, target: Path) -> None:
    """Folders are joined. A file whose place is taken gets a longer name."""
    # Where the disk ignores case, `ann` and `Ann` are one folder, and renaming respells it.
    if not target.exists() or (source.samefile(target) and not source.is_symlink()):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)
    elif source.is_dir() and target.is_dir() and not source.is_symlink():
        for child in sorted(source.iterdir()):
            _move(child, target / child.name)
        source.rmdir()
    else:
        _move(source, target.with_name(f"{target.stem}-other{target.suffix}"))

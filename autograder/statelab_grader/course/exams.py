"""An exam's papers, in `.statelab/exams/NAME/`, and the key that each student's work is graded by.

This is a stored format. New fields need defaults; any other change needs a new `FORMAT`.
"""

import contextlib
import dataclasses
import functools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from statelab_grader.course.folder import Course, Submission
from statelab_grader.course.records import Records, read_records
from statelab_grader.grading.key import AnswerKey, digest_of, read_key
from statelab_grader.grading.results import Note, NotGraded, note
from statelab_grader.grading.work import is_notebook, read_files
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import (
    StatelabError,
    UnreadableNotebook,
    code_digest,
    from_data,
    parse_notebook,
    write_file,
)

FORMAT = 1

_CODE = re.compile(r"\bpaper-[0-9a-f]{10}\b")


@dataclass(frozen=True)
class Slot:
    """What the problem in one place of every paper has in common."""

    topic: str
    shape: str
    kind: str


@dataclass(frozen=True)
class Paper:
    student: str  # the id that they had then
    checks: tuple[str, ...]  # digests, by which a notebook is known as this paper
    variants: tuple[str, ...]  # a digest of each problem without its names, so none is given twice
    has_reused_id: bool = False  # that id had been another student's, who was renamed


@dataclass(frozen=True)
class Exam:
    secret: str  # every paper's seeds come from it
    language: str
    slots: tuple[Slot, ...]
    papers: dict[str, Paper] = field(default_factory=dict)  # by code


def exam_folder(course: Course, name: str) -> Path:
    return course.private / "exams" / name


def paper_files(course: Course, name: str, code: str) -> tuple[Path, Path]:
    """With its answers and hidden cases, and as the student gets it."""
    folder = exam_folder(course, name)
    return folder / "source" / code / f"{name}.ipynb", folder / "release" / f"{code}.ipynb"


def has_exam(course: Course, name: str) -> bool:
    return (exam_folder(course, name) / "exam.json").exists()


def read_exam(course: Course, name: str) -> Exam:
    path = exam_folder(course, name) / "exam.json"
    try:
        about = path.stat()
        return _read_exam(path, about.st_mtime_ns, about.st_size)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise user_error("exam.damaged", path=path, cause=error) from error


@functools.lru_cache(maxsize=8)
def _read_exam(path: Path, *version: int) -> Exam:
    data = json.loads(path.read_bytes())
    if data["format"] != FORMAT:
        raise user_error("hub.newer", path=path)
    try:
        return from_data(Exam, data)
    except StatelabError as error:
        raise ValueError(error) from error


def write_exam(course: Course, name: str, exam: Exam) -> None:
    text = json.dumps({"format": FORMAT, **dataclasses.asdict(exam)}, indent=1)
    write_file(exam_folder(course, name) / "exam.json", text.encode())


def papers_by_student(course: Course, exam: Exam) -> dict[str, list[str]]:
    """The codes. A student who was merged with another has two."""
    renamed, codes = read_records(course, Records).renamed, dict[str, list[str]]()
    for code, paper in exam.papers.items():
        present = renamed.get(paper.student, paper.student)
        codes.setdefault(paper.student if paper.has_reused_id else present, []).append(code)
    return codes


def key_for(course: Course, submission: Submission, key: AnswerKey) -> AnswerKey:
    """The key of the student's own paper. Of any other assignment, the one that was given."""
    if not key.has_papers:
        return key
    exam = read_exam(course, submission.assignment)
    own = papers_by_student(course, exam).get(submission.student, [])
    if len(own) > 1:
        with contextlib.suppress(NotGraded):
            found = papers_in(exam, read_files(submission.folder, course.limits))
            own = [code for code in own if code in found] or own
    return paper_key(course, key, own[0]) if own else key


def paper_key(course: Course, key: AnswerKey, code: str) -> AnswerKey:
    """The points are the course's, which may have changed since the paper was made."""
    path, _ = paper_files(course, key.name, code)
    if not path.is_file():
        raise user_error("exam.damaged", path=path, cause="missing")
    paper = read_key(path, key.files, course.limits)
    points = {cell.id: cell.points for cell in key.cells}
    cells = tuple(replace(cell, points=points.get(cell.id)) for cell in paper.cells)
    return replace(paper, cells=cells, digest=digest_of({}, paper.digest, key.digest))


def papers_in(exam: Exam, files: Mapping[str, bytes]) -> set[str]:
    """The codes of the papers that these files have a part of."""
    marks = set(_marks(files))
    return {code for code, paper in exam.papers.items() if marks & {code, *paper.checks}}


def check_paper(
    course: Course, submission: Submission, key: AnswerKey, files: Mapping[str, bytes]
) -> tuple[Note, ...]:
    """Raise unless the student's own paper can be graded. Flag any part of another's."""
    if not key.has_papers:
        return ()
    exam = read_exam(course, submission.assignment)
    by_student = papers_by_student(course, exam)
    own, found = set(by_student.get(submission.student, ())), papers_in(exam, files)
    owners = ", ".join(sorted(who for who, codes in by_student.items() if (found - own) & {*codes}))
    if own and (found & own or not owners):
        return (note("exam.also_other_paper", students=owners),) if owners else ()
    cause = note("exam.other_paper", students=owners) if owners else note("exam.no_paper")
    raise NotGraded(cause, key.language, told=note("feedback.problem.not_own_paper"))


def _marks(files: Mapping[str, bytes]) -> Iterator[str]:
    for name in filter(is_notebook, files):
        with contextlib.suppress(UnreadableNotebook):
            for cell in parse_notebook(files[name], name).cells:
                yield from _CODE.findall(cell.source)
                if cell.cell_type == "code" and "@check(" in cell.source:
                    yield code_digest(cell.source)

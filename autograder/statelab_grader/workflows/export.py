"""Writes the grades to a file, and beside it a zip of each assignment's feedback."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from statelab_grader.course.dates import format_datetime
from statelab_grader.course.deadlines import deadlines_from_lms
from statelab_grader.course.folder import Course
from statelab_grader.course.lms_facts import excused_in_lms
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.scores import Assignment, Scorebook
from statelab_grader.lms import every_lms
from statelab_grader.lms.base import GradeFile, GradeSheet, Lms, Rows, remark
from statelab_grader.lms.tables import as_csv
from statelab_grader.locale import user_error
from statelab_grader.options import processor_count
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.output import open_output, write_zip
from statelab_grader.workflows.refresh import open_scorebook, refresh_work


@dataclass
class Export:
    """The keys are assignments."""

    sheet: GradeSheet
    file: GradeFile
    parts: dict[str, Path] = field(default_factory=dict)  # if one file can't have every grade
    feedback: dict[str, Path] = field(default_factory=dict)
    unreturned: Counter[str] = field(default_factory=Counter)  # work from elsewhere
    excused_in_lms: dict[str, set[str]] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)  # students, the excluded among them

    @property
    def zips(self) -> list[Path]:
        return list(self.feedback.values())

    @property
    def is_premature(self) -> bool:
        """Whether it has nothing for the LMS, and there is work to grade first."""
        uploads, scores = self.file.uploads.values(), self.sheet.scores.values()
        is_empty = bool(uploads) and not any(upload.grades for upload in uploads)
        return is_empty and any(score.state == "ungraded" for score in scores)


def export_grades(course: Course, path: Path, lms: str = "csv", only: str | None = None) -> Export:
    parts = {
        name: path.with_name(f"{path.stem}-{name}-grades.csv") for name in course.assignments()
    }
    with setting_aside(lms, path, *parts.values()), open_scorebook(course, only) as book:
        assignments = [each for each in book.assignments if book.has_work(each)]
        if not assignments:
            raise user_error("export.nothing")
        scores = {
            (assignment.name, student.id): book.score(
                assignment, student.id, refresh_work(book, assignment, student.id)
            )
            for assignment in assignments
            for student in book.students
        }
        sheet = GradeSheet(book.students, assignments, scores, is_whole_term=only is None)
        platform = every_lms(course)[lms]
        export = Export(sheet, platform.grade_file(sheet))
        _add_remarks(export, book)
        _write_grades(export, path, parts)
        _write_feedback(platform, export, path)
    return export


@contextlib.contextmanager
def setting_aside(lms: str, *paths: Path) -> Iterator[None]:
    """If an export for an LMS fails, rename its files, so that no script goes on to upload them."""
    try:
        yield
    except StatelabError as error:
        earlier = [path for path in paths if path.is_file()]
        if lms == "csv" or not earlier:
            raise
        names = ", ".join(map(str, earlier))
        try:
            for path in earlier:
                _set_aside(path)
        except StatelabError:
            raise user_error("export.outdated", cause=error, paths=names) from None
        raise user_error("export.set_aside", cause=error, paths=names) from None


def _add_remarks(export: Export, book: Scorebook) -> None:
    """What the LMSs have said matters whichever format is asked for."""
    course, sheet = book.course, export.sheet
    platforms, deadlines = every_lms(course).values(), deadlines_from_lms(course, book.gradebook)
    for assignment in sheet.assignments:
        name = assignment.name
        export.excused_in_lms[name] = excused_in_lms(course, name, assignment.title)
        states = {each.id: sheet.scores[name, each.id].state for each in sheet.students}
        with_work = [s for s, state in states.items() if state not in ("missing", "excused")]
        own = (
            f"{student} ({format_datetime(deadlines[name, student], course.term.zone)})"
            for student in states
            if (name, student) in deadlines
        )
        export.remarks[name] = remark("export.own_deadline", own)
        export.remarks[name] += (line for lms in platforms for line in lms.remarks(name, with_work))
    enrolled = {student.id for student in book.gradebook.students()}
    export.dropped = sorted(enrolled - {student.id for student in sheet.students})


def _write_grades(export: Export, path: Path, parts: Mapping[str, Path]) -> None:
    file = export.file
    if file.rows:
        _write_csv(path, file.rows)
    else:
        _set_aside(path)
    if not file.uploads:
        return
    is_split = file.is_split
    for assignment, part in parts.items():
        if is_split and (upload := file.uploads.get(assignment)) and upload.grades:
            export.parts[assignment] = part
            _write_csv(part, upload.rows)
        else:
            _set_aside(part)


def _write_feedback(lms: Lms, export: Export, path: Path) -> None:
    """Side by side, since compressing takes most of an export's time."""
    with ThreadPoolExecutor(processor_count()) as pool:
        writing = []
        for assignment in export.sheet.assignments:
            archive = path.with_name(f"{path.stem}-{assignment.name}-feedback.zip")
            files = _feedback_files(lms, export, assignment)
            if first := next(files, None):
                export.feedback[assignment.name] = archive
                writing.append(pool.submit(write_zip, archive, itertools.chain([first], files)))
            else:
                _set_aside(archive)
        for each in writing:
            each.result()


def _feedback_files(
    lms: Lms, export: Export, assignment: Assignment
) -> Iterator[tuple[str, bytes]]:
    origins = read_records(lms.course, Records).origins.get(assignment.name, {})
    origins = {student: origin for student, origin in origins.items() if origin.lms == lms.name}
    for student in export.sheet.students:
        state = export.sheet.scores[assignment.name, student.id].state
        if state in ("missing", "ungraded", "excused"):
            continue
        work = [lms.course.submission(assignment.name, student.id, k.name) for k in assignment.keys]
        pages = [each.feedback for each in work if each.feedback.exists()]
        files = [lms.feedback_file(student, origins.get(student.id), page) for page in pages]
        if None in files:
            export.unreturned[assignment.name] += 1
        yield from filter(None, files)


def _write_csv(path: Path, rows: Rows) -> None:
    with open_output(path) as file:
        file.write(as_csv(rows))


def _set_aside(path: Path) -> None:
    """What an earlier export left under this name would pass for part of this one."""
    try:
        if path.is_file():
            path.replace(path.with_name(f"{path.name}.old"))
    except OSError as error:
        raise user_error("lms.unwritable", path=path, cause=error.strerror) from None

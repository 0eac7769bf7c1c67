"""Writes the grades to a file, and beside it a zip of each assignment's feedback."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.scores import Assignment
from statelab_grader.lms import every_lms
from statelab_grader.lms.base import GradeFile, GradeSheet, Lms
from statelab_grader.lms.tables import as_csv
from statelab_grader.locale import user_error
from statelab_grader.workflows.output import open_output, write_zip
from statelab_grader.workflows.refresh import open_scorebook, refresh_work


@dataclass
class Export:
    sheet: GradeSheet
    file: GradeFile
    zips: list[Path] = field(default_factory=list)
    unreturned: Counter[str] = field(default_factory=Counter)  # work from elsewhere, by assignment


def export_grades(course: Course, path: Path, lms: str = "csv", only: str | None = None) -> Export:
    with open_scorebook(course, only) as book:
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
        with open_output(path) as file:
            file.write(as_csv(export.file.rows))
        for assignment in assignments:
            files = _feedback_files(platform, export, assignment)
            if first := next(files, None):
                export.zips.append(path.with_name(f"{path.stem}-{assignment.name}-feedback.zip"))
                write_zip(export.zips[-1], itertools.chain([first], files))
    return export


def _feedback_files(
    lms: Lms, export: Export, assignment: Assignment
) -> Iterator[tuple[str, bytes]]:
    origins = read_records(lms.course, Records).origins.get(assignment.name, {})
    origins = {student: origin for student, origin in origins.items() if origin.lms == lms.name}
    for student in export.sheet.students:
        if export.sheet.scores[assignment.name, student.id].state in ("missing", "ungraded"):
            continue
        work = [lms.course.submission(assignment.name, student.id, k.name) for k in assignment.keys]
        pages = [each.feedback for each in work if each.feedback.exists()]
        files = [lms.feedback_file(student, origins.get(student.id), page) for page in pages]
        if None in files:
            export.unreturned[assignment.name] += 1
        yield from filter(None, files)

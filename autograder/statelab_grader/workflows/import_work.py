"""Files a download's work under submitted/. Work that it replaces is kept aside."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.deadlines import due_dates
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.imported import read_imported
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.roll import read_roll
from statelab_grader.course.status import LATE_MARK
from statelab_grader.course.students import StudentIndex
from statelab_grader.lms import archives, every_lms
from statelab_grader.lms.archives import Member, UnpackBudget, Unreadable
from statelab_grader.lms.base import Claim
from statelab_grader.lms.tables import read_table
from statelab_grader.locale import say, user_error
from statelab_grader.sandbox.limits import MEGABYTE
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.import_claims import StudentsWithFormerIds, claim_members
from statelab_grader.workflows.import_files import Upload, read_uploads
from statelab_grader.workflows.import_filing import Filer, ImportChange
from statelab_grader.workflows.import_lessons import Lessons
from statelab_grader.workflows.import_times import TimeChanges, Timekeeper, read_timestamp
from statelab_grader.workflows.roster import class_list_in, listed_times

Work = dict[str, list[Claim]]  # by student


@dataclass
class ImportResult:
    """What an import came to. The lists and keys are students, unless they are files."""

    students: StudentIndex
    changes: dict[str, ImportChange] = field(default_factory=dict)
    unmatched: dict[str, str] = field(default_factory=dict)  # why, by file
    superseded: list[str] = field(default_factory=list)  # files
    left_out: dict[str, str] = field(default_factory=dict)  # the other lesson, by file
    other_lesson: dict[str, str] = field(default_factory=dict)  # which is all that they have
    replaced_edits: list[str] = field(default_factory=list)
    by_name: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)  # whose work won't be graded
    missing: list[str] = field(default_factory=list)
    times: TimeChanges = field(default_factory=TimeChanges)
    late: list[str] = field(default_factory=list)  # by an unknown time
    untimed: list[str] = field(default_factory=list)  # though there is a deadline
    stale: list[str] = field(default_factory=list)  # other work, but at the same time
    unused_times: list[str] = field(default_factory=list)  # in --times, for work that isn't here
    encoding_notice: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # the LMS's, ready to print


def import_work(
    course: Course,
    assignment: str,
    path: Path | None,
    times: Path | None = None,
    encoding: str = "",
) -> ImportResult:
    """Without a download's `path`, it only gives times to the work that is there."""
    budget = UnpackBudget(path or Path())
    with contextlib.ExitStack() as stack:
        members = stack.enter_context(archives.open_members(path, budget)) if path else []
        stack.enter_context(lock_course(course))
        gradebook = stack.enter_context(open_gradebook(course))
        importer = _Importer(course, assignment, gradebook, budget)
        given = importer.read_times(times, encoding) if times else {}
        work = importer.sort_out(members, path)
        importer.require_readable_times(work, given)
        earlier_times = importer.file_work(work, path.name if path else "")
        importer.apply_times(given, earlier_times)
        importer.take_stock()
    return importer.result


class _Importer:
    def __init__(
        self, course: Course, assignment: str, gradebook: Gradebook, budget: UnpackBudget
    ) -> None:
        self.course, self.assignment, self.gradebook = course, assignment, gradebook
        self.budget, self.records = budget, read_records(course, Records)
        self.students = StudentsWithFormerIds(gradebook.students(), self.records.renamed)
        if not self.students.students:
            raise user_error("importing.done.no_roster")
        self.origins = self.records.origins.setdefault(assignment, {})
        self.platforms, self.lessons = every_lms(course), Lessons(course, assignment)
        self.excluded = course.excluded_among(self.students.students)
        self.excused = read_roll(course.private).excused.get(assignment, [])
        self.has_deadline = assignment in due_dates(course) | gradebook.due_dates()
        self.result = ImportResult(self.students)
        self._unusable: set[str] = set()  # students whose upload can't be read

    def read_times(self, path: Path, encoding: str) -> dict[str, datetime]:
        class_list = class_list_in(self.course, read_table(path, encoding=encoding))
        self.result.encoding_notice = class_list.encoding_notice()
        return listed_times(self.course, path, self.students, encoding)

    def sort_out(self, members: list[Member], path: Path | None) -> Work:
        """Every file is read here first, so that a wrong download is refused as a whole."""
        work: Work = defaultdict(list)
        claims = claim_members(members, self.assignment, self.platforms, self.students, self.budget)
        for claim in claims:
            if claim.student:
                work[claim.student].append(claim)
            else:
                self.result.unmatched[claim.member.name] = claim.doubt
        usable: Work = {}
        lessons: Counter[str] = Counter()
        for student, uploads in self._read(work):
            unpacked = sum(len(content) for upload in uploads for _, content in upload.files)
            self.budget.spend(max(0, unpacked - sum(u.claim.member.size for u in uploads)), 0)
            usable[student], lesson = self._without_other_lessons(uploads)
            if lesson:
                lessons[lesson] += 1
            if lesson and lesson != self.assignment:
                self.result.other_lesson[student] = lesson
        own = lessons.pop(self.assignment, 0)
        if lessons.total() > own:
            ((lesson, _),) = lessons.most_common(1)
            values = {"count": lessons.total(), "own": own, "assignment": self.assignment}
            raise user_error("importing.done.wrong_download", path=path, lesson=lesson, **values)
        return usable

    def require_readable_times(self, work: Work, given: Mapping[str, datetime]) -> None:
        claims = (claim for claims in work.values() for claim in claims)
        for origin in filter(None, (claim.origin for claim in claims if self.has_deadline)):
            student, text = self.platforms[origin.lms].submitted_at(origin) or ("", "")
            if text and student not in given and not read_timestamp(self._folder(student)):
                try:
                    parse_datetime(text, self.course.term.zone)
                except StatelabError as error:
                    entry = "importing.done.bad_time"
                    raise user_error(entry, student=student, cause=error) from None

    def file_work(self, work: Work, download: str) -> dict[str, datetime | None]:
        """It returns the times that the work had before."""
        filer = Filer(
            self.course,
            self.assignment,
            self.gradebook,
            self.lessons,
            self.origins,
            self.records.set_aside,
        )
        result, earlier_times = self.result, {}
        try:
            for student, uploads in self._read(work):
                earlier_times[student] = read_timestamp(self._folder(student))
                filed = filer.file_work(student, uploads, download)
                result.changes[student] = filed.change
                result.superseded += [upload.claim.member.name for upload in filed.superseded]
                if filed.has_replaced_edits:
                    result.replaced_edits.append(student)
                if filed.change in ("older", "empty"):
                    result.other_lesson.pop(student, None)
                elif any(upload.claim.by_name for upload in uploads):
                    result.by_name.append(student)
        finally:
            write_records(self.course, self.records)
        return earlier_times

    def apply_times(
        self, given: Mapping[str, datetime], earlier_times: Mapping[str, datetime | None]
    ) -> None:
        result = self.result
        clock = Timekeeper(self.course, self.assignment, self.origins, self.platforms)
        result.times = clock.changes
        for student, at in sorted(given.items()):
            # The time of an upload that was not taken must not pass to the work that stays.
            is_turned_down = result.changes.get(student) in ("older", "empty")
            if is_turned_down or student in self._unusable or not self._folder(student).is_dir():
                result.unused_times.append(student)
            else:
                clock.apply_given(student, at)
        clock.apply_listed()
        for student, before in earlier_times.items():
            if result.changes[student] == "replaced" and self._has_old_time(student, before):
                result.stale.append(student)

    def take_stock(self) -> None:
        result = self.result
        for lms in every_lms(self.course).values():  # anew, since the origins have changed
            result.remarks += lms.remarks(self.assignment, result.changes)
        for student in self.students.students:
            folder, origin = self._folder(student), self.origins.get(student)
            if student in self.excluded:
                if student in result.changes:
                    result.excluded.append(student)
            elif student in self.excused:
                continue
            elif not folder.is_dir():
                if student not in self._unusable:
                    result.missing.append(student)
            elif student in result.changes and not read_timestamp(folder):
                is_explained = student in result.times.unreadable | result.times.other_work
                if (folder / LATE_MARK).exists():
                    result.late.append(student)
                elif self.has_deadline and not is_explained:
                    imported = read_imported(folder, origin)
                    if not (imported.is_from_lms and imported.uploads):  # Canvas would have said
                        result.untimed.append(student)

    def _read(self, work: Work) -> Iterator[tuple[str, list[Upload]]]:
        """One student at a time, so that memory doesn't grow with the class."""
        max_bytes = self.course.limits.file_mb * MEGABYTE
        for student, claims in sorted(work.items()):
            try:
                uploads = read_uploads(claims, self.budget, max_bytes)
            except Unreadable as error:
                doubt = say("importing.doubt.unusable", student=student, cause=error)
                self.result.unmatched[claims[0].member.name] = doubt
                self._unusable.add(student)
            else:
                yield student, uploads

    def _without_other_lessons(self, uploads: list[Upload]) -> tuple[list[Claim], str | None]:
        """Beside the student's own work, another lesson's would lend it its time and its id."""
        lessons = [(upload.claim, self.lessons.lesson_of(upload.notebooks)) for upload in uploads]
        own = [claim for claim, lesson in lessons if lesson == self.assignment]
        if not own:
            notebooks = (notebook for upload in uploads for notebook in upload.notebooks)
            return [claim for claim, _ in lessons], self.lessons.lesson_of(notebooks)
        others = {c.member.name: it for c, it in lessons if it and self.lessons.is_other(it)}
        # Moodle numbers a student anew in each assignment, which tells whose the other files are.
        theirs = {c.origin: others[c.member.name] for c, _ in lessons if c.member.name in others}
        foreign = theirs.keys() - {None, *(claim.origin for claim in own)}
        others |= {c.member.name: theirs[c.origin] for c, _ in lessons if c.origin in foreign}
        self.result.left_out |= others
        return [claim for claim, _ in lessons if claim.member.name not in others], self.assignment

    def _has_old_time(self, student: str, before: datetime | None) -> bool:
        if student not in self.result.times.timed:  # it has none, or is the same upload mended
            return False
        imported = read_imported(self._folder(student), self.origins.get(student))
        is_listed_old = imported.is_listed_time_old and not imported.is_time_given
        return is_listed_old or before == read_timestamp(self._folder(student))

    def _folder(self, student: str) -> Path:
        return self.course.path("submitted", self.assignment, student)

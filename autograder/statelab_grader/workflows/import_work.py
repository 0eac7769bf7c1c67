"""Files a download's work under submitted/. Work that it replaces is kept aside."""

import itertools
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from statelab_grader.course.dates import parse_datetime
from statelab_grader.course.deadlines import due_dates
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import Gradebook, open_gradebook
from statelab_grader.course.records import Records, read_records, write_records
from statelab_grader.course.status import LATE_MARK
from statelab_grader.course.students import StudentIndex
from statelab_grader.grading.work import MAX_FILES, RECEIPTS, TIMESTAMP_FILE, submitted_at
from statelab_grader.lms import archives, every_lms
from statelab_grader.lms.archives import Member, UnpackBudget, Unreadable
from statelab_grader.lms.base import Claim
from statelab_grader.locale import say, user_error
from statelab_grader.sandbox.limits import MEGABYTE
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.roster import listed_times

ImportChange = Literal["new", "replaced", "same", "older"]
Files = dict[str, bytes]


@dataclass
class ImportResult:
    """What an import came to. The lists and keys are students, unless they are files."""

    students: StudentIndex
    changes: dict[str, ImportChange] = field(default_factory=dict)
    unmatched: dict[str, str] = field(default_factory=dict)  # why, by file
    superseded: list[str] = field(default_factory=list)  # files
    timed: list[str] = field(default_factory=list)  # given a new time of handing in
    by_name: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)  # by an unknown time
    untimed: list[str] = field(default_factory=list)  # though there is a deadline
    stale: list[str] = field(default_factory=list)  # other work, but at the same time
    missing: list[str] = field(default_factory=list)


def import_work(
    course: Course, assignment: str, path: Path, times: Path | None = None, encoding: str = ""
) -> ImportResult:
    budget = UnpackBudget(path)
    with (
        archives.open_members(path, budget) as members,
        lock_course(course),
        open_gradebook(course) as gradebook,
    ):
        result = ImportResult(StudentIndex(gradebook.students()))
        records = read_records(course, Records)
        if not result.students.students:
            raise user_error("importing.done.no_roster")
        platforms = every_lms(course)

        def claim_of(member: Member) -> Claim:
            """The outermost part of a path decides, since the student chose the rest."""
            places = itertools.product(range(len(member.parts)), platforms.values())
            claims = (lms.claim(member, at, assignment, result.students) for at, lms in places)
            return next(filter(None, claims))

        work: defaultdict[str, list[Claim]] = defaultdict(list)
        for claim in _drop_ambiguous(list(_claims(members, claim_of, budget))):
            if claim.student:
                work[claim.student].append(claim)
            else:
                result.unmatched[claim.member.name] = claim.doubt
        zone = course.term.zone
        has_deadline = assignment in due_dates(course) | gradebook.due_dates()
        handed_in_at = listed_times(course, times, result.students, encoding) if times else {}
        for origin in filter(None, (claim.origin for claims in work.values() for claim in claims)):
            student, text = platforms[origin.lms].submitted_at(origin) or ("", "")
            if text and student not in handed_in_at:
                try:
                    handed_in_at[student] = parse_datetime(text, zone)
                except StatelabError as error:
                    if has_deadline:  # otherwise nothing depends on the time
                        raise user_error(
                            "importing.done.bad_time", student=student, cause=error
                        ) from None
        importer = _Importer(course, assignment, gradebook, records, result, budget)
        try:
            for student, claims in sorted(work.items()):
                importer.import_student(student, claims, handed_in_at.get(student))
        finally:
            write_records(course, records)
    for student in result.students.students:
        folder = course.path("submitted", assignment, student)
        if not folder.is_dir():
            if student not in course.excluded_students:
                result.missing.append(student)
        elif student in result.changes and not (folder / TIMESTAMP_FILE).exists():
            if (folder / LATE_MARK).exists():
                result.late.append(student)
            elif has_deadline and not any(c.origin and c.origin.file_id for c in work[student]):
                result.untimed.append(student)
    return result


def _claims(
    members: list[Member], claim_of: Callable[[Member], Claim], budget: UnpackBudget, depth: int = 1
) -> Iterator[Claim]:
    """A zip that is nobody's may be a whole download, or have its owner's name inside."""
    for member in members:
        claim = claim_of(member)
        if claim.student or claim.origin or not member.is_zip or depth > archives.MAX_DEPTH:
            yield claim
            continue
        try:
            within = archives.unzip(member, budget)
        except Unreadable as error:
            yield Claim(member, doubt=str(error))
        else:
            yield from _claims(within, claim_of, budget, depth + 1) if within else [claim]


def _drop_ambiguous(claims: list[Claim]) -> list[Claim]:
    """Withdraw a match by name where the platform knows two people whom it would fit."""
    people: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for claim in claims:
        if claim.student and claim.origin:
            people[claim.student].add((claim.origin.lms, claim.origin.person))
    return [
        replace(claim, student="", doubt=say("importing.doubt.two_people", student=claim.student))
        if claim.by_name and claim.origin and len(people[claim.student]) > 1
        else claim
        for claim in claims
    ]


@dataclass
class _Importer:
    course: Course
    assignment: str
    gradebook: Gradebook
    records: Records
    result: ImportResult
    budget: UnpackBudget

    def import_student(self, student: str, claims: list[Claim], at: datetime | None) -> None:
        claims = self._latest_uploads(claims)
        try:
            files = self._read_files(claims)
        except Unreadable as error:
            doubt = say("importing.doubt.unusable", student=student, cause=error)
            self.result.unmatched[claims[0].member.name] = doubt
            return
        growth = sum(map(len, files.values())) - sum(claim.member.size for claim in claims)
        self.budget.spend(max(0, growth), 0)
        folder = self.course.path("submitted", self.assignment, student)
        origins = self.records.origins.setdefault(self.assignment, {})
        known = origins.get(student)
        uploads = [claim.origin for claim in claims if claim.origin]
        origin = max(uploads, key=lambda each: (each.file_id, each.person), default=None)
        change = _compare(folder, files)
        if change == "replaced" and origin and known and 0 < origin.file_id < known.file_id:
            change = "older"
        self.result.changes[student] = change
        if change == "older":
            return
        if origin:
            origins[student] = origin
        if change == "replaced" and at and at == _read_timestamp(folder):
            self.result.stale.append(student)
        if change != "same":
            self._replace(student, folder, files)
        if at and at != _read_timestamp(folder):
            (folder / TIMESTAMP_FILE).write_text(f"{at:%Y-%m-%d %H:%M:%S.%f} UTC", encoding="ascii")
            self.result.timed.append(student)
        if any(claim.is_late for claim in claims):
            (folder / LATE_MARK).touch()
        elif origin:
            (folder / LATE_MARK).unlink(missing_ok=True)
        if any(claim.by_name for claim in claims):
            self.result.by_name.append(student)

    def _latest_uploads(self, claims: list[Claim]) -> list[Claim]:
        """An LMS that numbers its uploads may put -1, -2, … after a name that is used again."""

        def upload(claim: Claim) -> tuple[str, int]:
            name = re.sub(r"(-\d+| ?\(\d+\))(?=\.\w+$)", "", claim.parts[0])
            return name, claim.origin.file_id if claim.origin else 0

        newest = dict(sorted(map(upload, claims)))
        kept = [c for c in claims if upload(c)[1] in (0, newest[upload(c)[0]])]
        self.result.superseded += [claim.member.name for claim in claims if claim not in kept]
        return kept

    def _read_files(self, claims: list[Claim]) -> Files:
        files: Files = {}
        max_bytes = self.course.limits.file_mb * MEGABYTE
        waiting = [(Member(c.parts, c.member.size, c.member.read), 1) for c in claims]
        room = 2 * max_bytes  # for zips, and for what is in them
        for count, (member, depth) in enumerate(waiting, 1):
            room -= member.size
            if member.size > max_bytes or room < 0 or count > MAX_FILES:
                raise archives.too_large(member.name, max_bytes)
            if member.is_zip and depth <= archives.MAX_DEPTH:
                waiting += [(m, depth + 1) for m in archives.unzip(member, self.budget, max_bytes)]
            elif member.name.lower() not in RECEIPTS:  # a student doesn't get to date their work
                _add_file(files, member)
        return files

    def _replace(self, student: str, folder: Path, files: Files) -> None:
        draft = folder.with_name(f".{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        if folder.exists():
            self.gradebook.forget_time(self.assignment, student)  # it was the earlier work's
            backups = self.course.private / "replaced" / self.assignment / student
            backups.mkdir(parents=True, exist_ok=True)
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{len(list(backups.iterdir())) + 1}"
            shutil.move(folder, backups / name)
        draft.rename(folder)


def _add_file(files: Files, member: Member) -> None:
    """Under another name if its own is taken, as a file's or a folder's, in any case."""
    content, name = member.read(), "/".join(map(archives.shorten_name, member.parts))
    if files.get(name) == content:
        return
    taken = [f"{other.casefold()}/" for other in files]
    wanted, copy = name, 1
    while any(t.startswith(own := f"{name.casefold()}/") or own.startswith(t) for t in taken):
        copy += 1
        name = f"copy {copy}/{wanted}"
    files[name] = content


def _compare(folder: Path, files: Files) -> ImportChange:
    if not folder.exists():
        return "new"
    paths = {p.relative_to(folder).as_posix(): p for p in folder.rglob("[!.]*") if p.is_file()}
    is_same = paths.keys() - RECEIPTS == files.keys() and all(
        paths[name].read_bytes() == content for name, content in files.items()
    )
    return "same" if is_same else "replaced"


def _read_timestamp(folder: Path) -> datetime | None:
    path = folder / TIMESTAMP_FILE
    return submitted_at({path.name: path.read_bytes()}) if path.exists() else None

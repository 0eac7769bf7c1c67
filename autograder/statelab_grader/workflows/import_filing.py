"""Puts one student's files under submitted/, unless what is there should stay."""

import shutil
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from statelab_grader.course.folder import Course
from statelab_grader.course.gradebook import Gradebook
from statelab_grader.course.history import add_note
from statelab_grader.course.imported import Imported, as_text, read_imported, write_imported
from statelab_grader.course.records import Origin
from statelab_grader.course.status import LATE_MARK
from statelab_grader.grading.key import digest_of
from statelab_grader.grading.work import TIMESTAMP_FILE, is_notebook
from statelab_grader.locale import say
from statelab_grader.workflows.import_files import Files, Upload, files_in, files_of
from statelab_grader.workflows.import_lessons import Lessons

# edited: the same work again, which has been changed under submitted/ since.
# empty: it has no answers to this assignment, and what is there has.
ImportChange = Literal["new", "replaced", "same", "edited", "older", "empty"]

_WESTERNMOST = timedelta(hours=12)  # a zip's dates don't say which zone they are in


@dataclass(frozen=True)
class Filed:
    change: ImportChange
    superseded: Sequence[Upload] = ()
    has_replaced_edits: bool = False


@dataclass
class Filer:
    course: Course
    assignment: str
    gradebook: Gradebook
    lessons: Lessons
    origins: dict[str, Origin]  # by student
    set_aside: Collection[str]  # the uploads that gave way in a merge

    def file_work(self, student: str, uploads: list[Upload], download: str) -> Filed:
        folder = self.course.path("submitted", self.assignment, student)
        present = files_in(folder)
        known = read_imported(folder, self.origins.get(student)) if present else Imported()
        superseded = _superseded(uploads, known)
        uploads = [upload for upload in uploads if upload not in superseded]
        files = files_of(uploads)
        arrived = _describe(uploads, files)
        change = self._compare(present, known, files, arrived)
        if change in ("older", "empty"):
            return Filed(change)
        if change in ("same", "edited"):
            write_imported(folder, _seen_again(known, arrived))
        else:
            self._replace(student, folder, files, known, arrived, download)
        if origin := _origin_of(uploads, self.lessons):
            self.origins[student] = origin
            self._mark_late(student, folder, any(each.claim.is_late for each in uploads), change)
        was_edited = bool(known.digests) and known.digests[-1] != digest_of(present)
        return Filed(change, superseded, change == "replaced" and was_edited)

    def _compare(
        self, present: Files, known: Imported, files: Files, arrived: Imported
    ) -> ImportChange:
        if not present:
            return "new"
        if present == files:
            return "same"
        if known.digests[-1:] == arrived.digests:
            return "edited"
        if self._is_other_lesson(present) and not self._is_other_lesson(files):
            return "replaced"  # however old it is
        if _is_older(arrived, known) or any(str(n) in self.set_aside for n in arrived.uploads):
            return "older"
        if not known.digests and _is_same_upload(arrived, known):
            # An earlier release imported it, and may have left some of its files out.
            return "replaced" if present.items() <= files.items() else "edited"
        if self.lessons.content_of(files) == "nothing":
            return "empty" if self.lessons.content_of(present) == "answers" else "replaced"
        return "replaced"

    def _is_other_lesson(self, files: Files) -> bool:
        notebooks = ((name, content) for name, content in files.items() if is_notebook(name))
        return self.lessons.is_other(self.lessons.lesson_of(notebooks))

    def _replace(
        self,
        student: str,
        folder: Path,
        files: Files,
        known: Imported,
        arrived: Imported,
        download: str,
    ) -> None:
        draft = folder.with_name(f".{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        was_graded = self.course.path("autograded", self.assignment, student).exists()
        if _is_same_upload(arrived, known):
            write_imported(draft, _seen_again(known, arrived))
            if (folder / TIMESTAMP_FILE).is_file():
                shutil.copy(folder / TIMESTAMP_FILE, draft)
        else:
            write_imported(draft, _following(known, arrived))
            if was_graded or folder.exists():
                self.gradebook.forget_time(self.assignment, student)  # it was the earlier work's
        text = say("importing.note.imported", download=download) if was_graded else ""
        if folder.exists():
            place = self._set_aside(student, folder).relative_to(self.course.root).as_posix()
            text = say("importing.note.replaced", download=download, folder=place)
        draft.rename(folder)
        if text:
            add_note(self.course, student, self.assignment, text)

    def _set_aside(self, student: str, folder: Path) -> Path:
        backups = self.course.private / "replaced" / self.assignment / student
        backups.mkdir(parents=True, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{len(list(backups.iterdir())) + 1}"
        shutil.move(folder, backups / name)
        return backups / name

    def _mark_late(self, student: str, folder: Path, is_late: bool, change: ImportChange) -> None:
        if is_late == (folder / LATE_MARK).exists():
            return
        if is_late:
            (folder / LATE_MARK).touch()
        else:
            (folder / LATE_MARK).unlink()
        if change in ("same", "edited"):
            entry = "importing.note.late" if is_late else "importing.note.not_late"
            add_note(self.course, student, self.assignment, say(entry))


def _superseded(uploads: list[Upload], known: Imported) -> list[Upload]:
    """Notebooks that were replaced before, as in a folder that two downloads were unpacked into.

    Otherwise all that a download has of a student is one submission, whatever the files' names.
    """
    notebooks = [upload for upload in uploads if upload.notebooks]
    earlier = [upload for upload in notebooks if upload.file_id in known.replaced_uploads]
    return earlier if any(upload.file_id in known.uploads for upload in notebooks) else []


def _origin_of(uploads: list[Upload], lessons: Lessons) -> Origin | None:
    """Feedback goes back to the notebook with the answers, or else to the zip that holds it."""
    has_choice = sum(bool(upload.notebooks) for upload in uploads) > 1

    def rank(upload: Upload) -> tuple[bool, bool, bool, int]:
        has_answers = has_choice and lessons.content_of(dict(upload.notebooks)) == "answers"
        is_loose = upload.claim.member.name.lower().endswith(".ipynb")
        return bool(upload.notebooks), has_answers, is_loose, upload.file_id

    from_lms = [upload for upload in uploads if upload.claim.origin]
    return max(from_lms, key=rank).claim.origin if from_lms else None


def _describe(uploads: list[Upload], files: Files) -> Imported:
    dated = max(filter(None, (upload.claim.member.dated for upload in uploads)), default=None)
    now = as_text(datetime.now(UTC))
    return Imported(
        digests=[digest_of(files)],
        is_from_lms=any(upload.claim.origin for upload in uploads),
        uploads=sorted(upload.file_id for upload in uploads if upload.file_id),
        dated=as_text(dated),
        downloaded_by=min(now, as_text(dated + _WESTERNMOST)) if dated else now,
    )


def _is_older(arrived: Imported, known: Imported) -> bool:
    if arrived.uploads and known.uploads and not _is_same_upload(arrived, known):
        return max(arrived.uploads) < max(known.uploads)
    if arrived.digests[0] in known.digests:
        return True
    # An LMS dates files by the download, and a person's zip by when they were saved.
    is_comparable = arrived.dated and arrived.is_from_lms == known.is_from_lms
    return bool(is_comparable and arrived.dated < known.dated)


def _is_same_upload(arrived: Imported, known: Imported) -> bool:
    return bool(arrived.uploads) and max(arrived.uploads) == max(known.uploads, default=0)


def _seen_again(known: Imported, arrived: Imported) -> Imported:
    is_newer = arrived.dated > known.dated and arrived.is_from_lms == known.is_from_lms
    dates = arrived if is_newer and known.digests else known
    return replace(
        known,
        digests=_digests(known, arrived),
        is_from_lms=known.is_from_lms or arrived.is_from_lms,
        uploads=sorted({*known.uploads, *arrived.uploads}),
        dated=dates.dated if known.digests else arrived.dated,
        downloaded_by=dates.downloaded_by,
    )


def _following(known: Imported, arrived: Imported) -> Imported:
    uploads = arrived.uploads or known.uploads
    return replace(
        arrived,
        digests=_digests(known, arrived),
        uploads=uploads,
        replaced_uploads=sorted({*known.replaced_uploads, *known.uploads} - set(uploads)),
        listed_time=known.listed_time,
        is_listed_time_old=bool(known.listed_time),
    )


def _digests(known: Imported, arrived: Imported) -> list[str]:
    return [digest for digest in known.digests if digest not in arrived.digests] + arrived.digests

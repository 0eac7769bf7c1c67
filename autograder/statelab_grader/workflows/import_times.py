"""Gives imported work its time of handing in, from `--times` or from an LMS's class list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from statelab_grader.course.dates import format_datetime, parse_datetime
from statelab_grader.course.folder import Course
from statelab_grader.course.history import add_note
from statelab_grader.course.imported import Imported, as_text, read_imported, write_imported
from statelab_grader.course.records import Origin, Records, read_records
from statelab_grader.grading.work import TIMESTAMP_FILE, submitted_at
from statelab_grader.lms import every_lms
from statelab_grader.lms.base import Lms
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError, write_file


@dataclass
class TimeChanges:
    """Of one assignment. The lists and keys are students."""

    timed: list[str] = field(default_factory=list)  # given a new time
    other_work: dict[str, str] = field(default_factory=dict)  # a listed time that isn't this work's
    unreadable: dict[str, str] = field(default_factory=dict)  # why


def apply_listed_times(course: Course) -> dict[str, TimeChanges]:
    """To all work that has been imported, by assignment. Call this inside `lock_course`."""
    platforms, changes = every_lms(course), {}
    for assignment, origins in read_records(course, Records).origins.items():
        clock = Timekeeper(course, assignment, origins, platforms)
        clock.apply_listed()
        changes[assignment] = clock.changes
    return changes


@dataclass
class Timekeeper:
    course: Course
    assignment: str
    origins: Mapping[str, Origin]  # by student
    platforms: Mapping[str, Lms]
    changes: TimeChanges = field(default_factory=TimeChanges)

    def apply_given(self, student: str, at: datetime) -> None:
        """The instructor's word holds until other work replaces this."""
        folder = self._folder(student)
        imported = read_imported(folder, self.origins.get(student))
        imported.is_time_given = True
        imported.listed_time = self._listed_time(student)  # overruled, so not to be asked about
        write_imported(folder, imported)
        self._set_time(student, at, "given")

    def apply_listed(self) -> None:
        for student in sorted(self.origins):
            if (text := self._listed_time(student)) and self._folder(student).is_dir():
                self._apply_listed_time(student, text)

    def _listed_time(self, student: str) -> str:
        origin = self.origins.get(student)
        listed = self.platforms[origin.lms].submitted_at(origin) if origin else None
        return listed[1] if listed and listed[0] == student else ""

    def _apply_listed_time(self, student: str, text: str) -> None:
        """A list has the time of a student's last upload, which may not be the one that is here."""
        folder = self._folder(student)
        imported = read_imported(folder, self.origins[student])
        if not imported.is_from_lms:
            return
        present = read_timestamp(folder)
        try:
            at = parse_datetime(text, self.course.term.zone)
        except StatelabError as error:
            if not present:
                self.changes.unreadable[student] = str(error)
            return
        if not self._fits(imported, text, at):
            if at != present:
                self.changes.other_work[student] = text
            return
        is_first = not imported.listed_time
        imported.is_listed_time_old &= text == imported.listed_time
        if imported.is_time_given:
            imported.listed_time = text
        elif present in (None, at) or as_text(present) == imported.applied_time:
            self._set_time(student, at, "listed")
            imported.listed_time, imported.applied_time = text, as_text(at)
        elif is_first:  # a time from an earlier release, or one that was typed into the file
            self.changes.other_work[student] = text
        write_imported(folder, imported)

    def _fits(self, imported: Imported, text: str, at: datetime) -> bool:
        """Whether a listed time can be that of the version that was imported."""
        if text == imported.listed_time or as_text(at) == imported.applied_time:
            return True
        if imported.listed_time and not imported.is_listed_time_old:
            return False
        # A time that is still to come shows only that a clock is wrong.
        is_after_download = imported.downloaded_by < as_text(at) <= as_text(datetime.now(UTC))
        return not (imported.downloaded_by and is_after_download)

    def _set_time(self, student: str, at: datetime, source: str) -> None:
        folder, zone = self._folder(student), self.course.term.zone
        if at == (before := read_timestamp(folder)):
            return
        write_file(folder / TIMESTAMP_FILE, f"{at:%Y-%m-%d %H:%M:%S.%f} UTC".encode())
        text = say(f"importing.note.{source}", time=format_datetime(at, zone))
        if before:
            text += " " + say("importing.note.time_before", time=format_datetime(before, zone))
        add_note(self.course, student, self.assignment, text)
        self.changes.timed.append(student)

    def _folder(self, student: str) -> Path:
        return self.course.path("submitted", self.assignment, student)


def read_timestamp(folder: Path) -> datetime | None:
    path = folder / TIMESTAMP_FILE
    return submitted_at({path.name: path.read_bytes()}) if path.is_file() else None

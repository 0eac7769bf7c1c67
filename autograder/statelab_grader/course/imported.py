"""What `import` remembers of a submission, in a hidden file in its folder under submitted/.

There it is replaced in one step with the work, and follows it when a student is renamed.
This is a stored format. New fields need defaults.
"""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from statelab_grader.course.records import Origin
from statelab_grader.statelab_api import StatelabError, from_data, write_if_changed

_FILE = ".imported.json"


@dataclass
class Imported:
    """Times are ISO 8601, so they compare as text. All but `dated` are in UTC."""

    format: int = 1
    digests: list[str] = field(default_factory=list)  # of each version as it came, oldest first
    is_from_lms: bool = False
    uploads: list[int] = field(default_factory=list)  # their ids, if the LMS numbers them
    replaced_uploads: list[int] = field(default_factory=list)
    dated: str = ""  # by the zip that it came in, in an unknown zone
    downloaded_by: str = ""  # whatever was handed in after this is other work
    listed_time: str = ""  # as a class list wrote it for this version
    is_listed_time_old: bool = False  # it was the earlier version's too
    applied_time: str = ""  # what was last made of `listed_time`; any other time is a person's
    is_time_given: bool = False  # with --times


def read_imported(folder: Path, origin: Origin | None) -> Imported:
    """Work that an earlier release imported has no such file, and is known by its `origin`."""
    try:
        return from_data(Imported, json.loads((folder / _FILE).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, StatelabError):
        written = [path.stat().st_mtime for path in folder.rglob("*") if path.is_file()]
        return Imported(
            is_from_lms=origin is not None,
            uploads=[origin.file_id] if origin and origin.file_id else [],
            downloaded_by=as_text(datetime.fromtimestamp(max(written), UTC)) if written else "",
        )


def write_imported(folder: Path, imported: Imported) -> None:
    write_if_changed(folder / _FILE, json.dumps(asdict(imported)).encode())


def as_text(time: datetime | None) -> str:
    return time.replace(tzinfo=None).isoformat(timespec="seconds") if time else ""

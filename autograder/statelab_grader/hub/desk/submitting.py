"""A submission arrives whole or not at all, and no classmate can read it."""

import glob
import os
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange, ExchangeSubmit

from statelab.locale import say
from statelab.tracking.log import PROGRESS_FOLDER

MAX_MB = 100
MAX_FILES = 1000


class Submit(ExchangeSubmit):  # type: ignore[misc]
    def copy_files(self) -> None:
        self.init_release()
        files = self._read_files()
        files["timestamp.txt"] = self.timestamp.encode()
        files["submission_secret.txt"] = secrets.token_hex(64).encode()
        delivery = Path(self.inbound_path, self.assignment_filename)
        receipt = Path(self.cache_path, self.assignment_filename.rsplit("+", 1)[0])
        drafts = {path: path.with_name(f".{secrets.token_hex(16)}") for path in (delivery, receipt)}
        try:
            for draft in drafts.values():
                _write(draft, files)
            for path, draft in drafts.items():
                draft.rename(path)
        except OSError as error:
            for draft in drafts.values():
                shutil.rmtree(draft, ignore_errors=True)
            self.fail(say("desk.submit.failed", cause=error.strerror))
        self.log.info("%s", say("desk.submit.done", name=Path(self.src_path).name))

    def _read_files(self) -> dict[str, bytes]:
        top = Path(self.src_path)
        paths = _work_in(top, self.coursedir.ignore)
        if len(paths) > MAX_FILES or sum(p.stat().st_size for p in paths) > MAX_MB * 10**6:
            self.fail(say("desk.submit.too_large", name=top.name, mb=MAX_MB, files=MAX_FILES))
        if not any(path.suffix == ".ipynb" for path in paths):
            self.fail(say("desk.submit.no_notebook", name=top.name))
        return {str(path.relative_to(top)): path.read_bytes() for path in paths}


def is_submitted(folder: Path, course_id: str) -> bool:
    """By the receipt that `Submit` keeps of the latest submission."""
    receipts = Path(Exchange().cache, course_id).glob(f"*+{glob.escape(folder.name)}+*")
    if (latest := max(receipts, default=None)) is None:
        return False

    def work(top: Path) -> dict[Path, bytes]:
        paths = _work_in(top, [*CourseDirectory().ignore, "timestamp.txt", "submission_secret.txt"])
        return {path.relative_to(top): path.read_bytes() for path in paths}

    return work(latest) == work(folder)


def _work_in(top: Path, ignore: Sequence[str]) -> list[Path]:
    ignored = shutil.ignore_patterns(*ignore, PROGRESS_FOLDER)
    paths: list[Path] = []
    for folder, folders, names in os.walk(top):
        folders[:] = set(folders) - ignored(folder, folders)
        paths += (Path(folder, name) for name in set(names) - ignored(folder, names))
    return [path for path in paths if path.is_file()]


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """In the inbox, the files take Formgrader's group."""
    for name, content in files.items():
        (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o770 if path.is_dir() else 0o640)

"""The files that an instructor asks for by name."""

import contextlib
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from statelab_grader.locale import user_error
from statelab_grader.statelab_api import replacing


@contextlib.contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
    except OSError as error:
        raise user_error("lms.unwritable", path=path, cause=error.strerror) from None


def write_zip(path: Path, entries: Iterable[tuple[str, bytes]]) -> None:
    with open_output(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content, compresslevel=1)

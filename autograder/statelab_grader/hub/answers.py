"""Where the answers lie outside the classroom, and whether other accounts could read them."""

import json
import stat
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from statelab_grader.paths import CHECKOUT, IS_WHEEL, PACKAGE


def paths() -> list[Path]:
    """The checkout that the grader runs from; or its package, and what it was installed from."""
    if not IS_WHEEL:
        return [CHECKOUT]
    origin = metadata.distribution("statelab-grader").read_text("direct_url.json") or "{}"
    url = urlsplit(json.loads(origin).get("url", ""))
    if url.scheme != "file":
        return [PACKAGE]
    source = Path(unquote(url.path))
    return [PACKAGE, source.parent if (source.parent / "solutions").is_dir() else source]


def exposed_paths() -> list[Path]:
    public = (path for path in paths() if path.exists() and path.stat().st_mode & stat.S_IRWXO)
    return [path for path in public if not blocking_folder(path.parent)]


def blocking_folder(folder: Path) -> Path | None:
    """The folder, itself or above, that other accounts can't pass through."""
    existing = (each for each in (folder, *folder.parents) if each.exists())
    return next((each for each in existing if not each.stat().st_mode & stat.S_IXOTH), None)


def make_private(path: Path) -> None:
    path.chmod(stat.S_IMODE(path.stat().st_mode) & ~stat.S_IRWXO)

"""The classroom's Python: one environment for all, and the grader apart, where only staff can read.

statelab is on no package index, so it is copied from where it is installed now. Everything else
comes from pip, in the versions that are installed now.
"""

import hashlib
import re
import shutil
from importlib import metadata
from pathlib import Path

import statelab
from statelab_grader.hub import desk
from statelab_grader.hub.classroom import Classroom, fill_template
from statelab_grader.hub.programs import run
from statelab_grader.paths import PACKAGE

_OURS = ("statelab", "statelab-grader")
_STATELAB = Path(statelab.__file__).resolve().parent
_DESK = Path(desk.__file__).resolve().parent
_HUB_EXTRA = re.compile(r"\s*;\s*extra == ['\"]hub['\"]$")


def requirements() -> list[str]:
    lines = {_HUB_EXTRA.sub("", line) for name in _OURS for line in metadata.requires(name) or ()}
    return sorted(line for line in lines if "extra ==" not in line)


def has_packages(room: Classroom) -> bool:
    return _has_text(room.environment / "requirements.txt", _packages_stamp())


def install_packages(room: Classroom, python: Path) -> None:
    if not (room.environment / "bin/pip").exists():
        run(python, "-m", "venv", room.environment)
    wanted, pins = room.environment / "wanted.txt", room.environment / "constraints.txt"
    wanted.write_text(_packages_stamp(), encoding="utf-8")
    pins.write_text(_constraints(), encoding="utf-8")
    run(room.python, "-m", "pip", "install", "--no-compile", "-r", wanted, "-c", pins)
    _compile(room, room.site_packages)
    wanted.replace(room.environment / "requirements.txt")


def has_statelab(room: Classroom) -> bool:
    return _has_text(room.environment / "statelab.txt", _statelab_stamp())


def install_statelab(room: Classroom) -> None:
    stamp = room.environment / "statelab.txt"
    stamp.unlink(missing_ok=True)
    for source, target in _copies(room).items():
        shutil.rmtree(target, ignore_errors=True)
        for file in _files(source):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        _compile(room, target)
    for name, folder in zip(_OURS, (room.site_packages, room.grader_packages), strict=True):
        _write_dist_info(name, folder)
    startup = room.environment / "etc/ipython/startup/statelab_startup.py"  # as a wheel does
    startup.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(_STATELAB / "lab/startup.py", startup)
    command = room.environment / "bin/statelab"
    command.write_text(fill_template("statelab.txt", python=room.python), encoding="utf-8")
    command.chmod(0o755)
    stamp.write_text(_statelab_stamp(), encoding="utf-8")


def _copies(room: Classroom) -> dict[Path, Path]:
    statelab, grader = room.site_packages / "statelab", room.grader_packages / "statelab_grader"
    copies = {_STATELAB: statelab, _DESK: room.site_packages / "statelab_desk", PACKAGE: grader}
    for source in _checkout_folders():
        copies[source] = (statelab if source.name == "notebooks" else grader) / source.name
    return copies


def _checkout_folders() -> list[Path]:
    """What a wheel has inside its package, and a checkout at its top."""
    in_wheel = (_STATELAB / "notebooks", PACKAGE / "solutions")
    return [folder.parents[2] / folder.name for folder in in_wheel if not folder.is_dir()]


def _files(folder: Path) -> list[Path]:
    ignored = {"__pycache__", ".ipynb_checkpoints"}
    found = (path for path in folder.rglob("*") if ignored.isdisjoint(path.parts))
    return sorted(path for path in found if path.is_file())


def _write_dist_info(name: str, folder: Path) -> None:
    """Give the copy its version and its entry points."""
    distribution, stem = metadata.distribution(name), name.replace("-", "_")
    for older in folder.glob(f"{stem}-*.dist-info"):
        shutil.rmtree(older)
    about = folder / f"{stem}-{distribution.version}.dist-info"
    about.mkdir()
    for file in ("METADATA", "entry_points.txt"):
        (about / file).write_text(distribution.read_text(file) or "", encoding="utf-8")


def _compile(room: Classroom, folder: Path) -> None:
    """Students can't write here, so otherwise every import would compile anew."""
    script = "import compileall, sys; compileall.compile_dir(sys.argv[1], quiet=2, workers=0)"
    run(room.python, "-c", script, folder)


def _constraints() -> str:
    """Ceilings, since the classroom's Python may be too old for the very version."""
    versions = {each.name: each.version for each in reversed(list(metadata.distributions()))}
    return "".join(
        f"{name}<={version}\n"
        for name, version in versions.items()
        if name and name not in _OURS and "+" not in version
    )


def _packages_stamp() -> str:
    pins = hashlib.sha256("".join(sorted(_constraints().splitlines())).encode()).hexdigest()
    return "\n".join([f"# {pins}", *requirements(), ""])


def _statelab_stamp() -> str:
    digest = hashlib.sha256()
    for folder in (_STATELAB, PACKAGE, *_checkout_folders()):
        for file in _files(folder):
            digest.update(bytes(file.relative_to(folder)) + b"\0" + file.read_bytes())
    return digest.hexdigest()


def _has_text(path: Path, text: str) -> bool:
    return path.is_file() and path.read_text(encoding="utf-8") == text

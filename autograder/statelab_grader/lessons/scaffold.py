"""Start a private lesson from the template."""

from pathlib import Path

from statelab_grader.lessons.files import is_lesson_name, lesson_files
from statelab_grader.locale import user_error
from statelab_grader.paths import bundled_lessons

TEMPLATE = Path(__file__).parent / "templates" / "lesson.py.txt"


def new_lesson(path: Path) -> Path:
    """Write the template to `path`, with `.py` added if need be, and return that file."""
    name = path.name.removesuffix(".py")
    if path.is_dir() or not is_lesson_name(name):
        raise user_error("authoring.new.bad_name", path=path)
    file, public = path.with_name(f"{name}.py"), bundled_lessons().parent
    if file.resolve().is_relative_to(public):
        raise user_error("authoring.new.not_private", folder=public)
    if name in {lesson.stem for lesson in lesson_files(bundled_lessons())}:
        raise user_error("authoring.new.taken", name=name)
    if file.exists():
        raise user_error("authoring.new.exists", path=file)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600, exist_ok=False)  # on a hub, students share the machine
        file.write_bytes(TEMPLATE.read_bytes())
    except OSError as error:
        cause = error.strerror
        raise user_error("authoring.new.unwritable", path=file, cause=cause) from error
    return file

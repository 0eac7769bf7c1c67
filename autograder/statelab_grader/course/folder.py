"""A course folder: nbgrader's own layout and configuration, and the submissions in it.

Every nbgrader command imports this, so it must not import grading/, which loads LangChain.
"""

import contextlib
import functools
import glob
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config.loader import Config, PyFileConfigLoader

from statelab_grader.course.directory import course_directory, database_file
from statelab_grader.course.roll import read_roll
from statelab_grader.course.settings import Grader, Term
from statelab_grader.locale import user_error
from statelab_grader.sandbox.limits import Limits
from statelab_grader.sandbox.policy import Policy
from statelab_grader.statelab_api import StatelabError

CONFIG_FILE = "nbgrader_config.py"


@dataclass(frozen=True)
class Submission:
    """One student's work on one notebook. Any of its paths may not exist."""

    assignment: str
    student: str
    notebook: str  # in statelab's own assignments, the same as `assignment`
    folder: Path  # under submitted/
    autograded: Path
    feedback: Path
    problem: Path  # where the reason is kept, while it can't be graded
    opened: Path  # it exists once an exam's feedback may show the hidden inputs


@dataclass(frozen=True)
class Course:
    directory: CourseDirectory
    config: Config

    @functools.cached_property
    def root(self) -> Path:
        return Path(self.directory.root)

    @functools.cached_property
    def private(self) -> Path:
        """statelab's own folder. It holds no grades."""
        return self.root / ".statelab"

    @functools.cached_property
    def limits(self) -> Limits:
        return Grader(self.config).limits

    @functools.cached_property
    def term(self) -> Term:
        return Term(self.config)

    @property
    def allows_unconfined(self) -> bool:
        return Grader(self.config).allow_unconfined is True

    @property
    def excluded_by_config(self) -> set[str]:
        """As they are typed in `student_id_exclude`."""
        return set(str(self.directory.student_id_exclude).split(",")) - {""}

    def excluded_among(self, students: Iterable[str]) -> set[str]:
        """Those who are dropped, or whom `student_id_exclude` names, perhaps in another case."""
        ids, configured = set(students), self.excluded_by_config
        respelt = {name.casefold() for name in configured - ids}
        exact = configured.union(read_roll(self.private).dropped)
        return {student for student in ids if student in exact or student.casefold() in respelt}

    @property
    def policy(self) -> Policy:
        steps = ("source", "submitted", "autograded", "feedback", "release", "solution")
        folders = [getattr(self.directory, f"{step}_directory") for step in steps]
        database = database_file(self.directory.db_url) or "."
        others = [database, CONFIG_FILE, self.config.Exchange.get("root") or "."]
        return Policy(self.limits, tuple(self.root / name for name in (".", *folders, *others)))

    def path(self, step: str, assignment: str, student: str = ".") -> Path:
        """An assignment's folder at one of nbgrader's steps: source, release, submitted, …"""
        folder = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(folder, student, assignment))

    def assignments(self) -> list[str]:
        return [name for name in self._folder_names("source", "*", ".") if self.notebooks(name)]

    def notebooks(self, assignment: str) -> list[str]:
        return sorted(path.stem for path in self.path("source", assignment).glob("[!.]*.ipynb"))

    def find_assignments(self, assignment: str | None) -> list[str]:
        """The assignment with that name or number, or all of them for None."""
        known = self.assignments()
        if assignment is None:
            return known
        name = Path(assignment).name.removesuffix(".ipynb")
        found = [name] if name in known else [a for a in known if a.partition("_")[0] == name]
        if len(found) != 1:
            names = ", ".join(known)
            raise user_error("course.no_assignment", name=assignment, known=names)
        return found

    def submissions(self, assignment: str | None = None) -> list[Submission]:
        """All that has been handed in, by assignment and then by student."""
        names = self.find_assignments(assignment)
        students = {name: self.students_with("submitted", name) for name in names}
        excluded = self.excluded_among(each for ids in students.values() for each in ids)
        return [
            self.submission(name, student, notebook)
            for name in names
            for notebook in self.notebooks(name)
            for student in students[name]
            if student not in excluded
        ]

    def students_with(self, step: str, assignment: str) -> list[str]:
        """Those who have a folder for the assignment at this step, the excluded among them."""
        return self._folder_names(step, assignment, "*")

    def submission(self, assignment: str, student: str, notebook: str = "") -> Submission:
        notebook = notebook or assignment
        return Submission(
            assignment,
            student,
            notebook,
            folder=self.path("submitted", assignment, student),
            autograded=self.path("autograded", assignment, student) / f"{notebook}.ipynb",
            feedback=self.path("feedback", assignment, student) / f"{notebook}.html",
            problem=self.private.joinpath("ungraded", student, assignment, f"{notebook}.json"),
            opened=self.opened_mark(assignment),
        )

    def opened_mark(self, assignment: str) -> Path:
        return self.private / "opened" / assignment

    def stray_files(self) -> list[Path]:
        """What lies under submitted/ where no assignment would look for it."""
        if self.directory.directory_structure != CourseDirectory().directory_structure:
            return []
        known, top = self.assignments(), self.root / self.directory.submitted_directory
        loose = [path for path in top.glob("[!.]*") if not path.is_dir()]
        misplaced = [p for p in top.glob("[!.]*/[!.]*") if not (p.name in known and p.is_dir())]
        return sorted(p for p in loose + misplaced if p.is_dir() or p.suffix in (".ipynb", ".zip"))

    def _folder_names(self, step: str, assignment: str, student: str) -> list[str]:
        """The names that can stand for the one `*`."""
        mark = "\x01"
        names = (mark if name == "*" else name for name in (assignment, student))
        before, _, after = str(self.path(step, *names)).partition(mark)
        found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207
        name = re.compile(f"{re.escape(before)}(.*){re.escape(after)}", re.DOTALL)
        folders = (name.fullmatch(path) for path in found if Path(path).is_dir())
        return sorted(match[1] for match in folders if match)


def open_course(folder: Path) -> Course:
    """Read the configuration that nbgrader would, if it were run in `folder`."""
    folder = folder.resolve()
    if not (folder / CONFIG_FILE).is_file():
        raise user_error("course.not_a_course", folder=folder)
    config = Config()
    for place in [*map(Path, reversed(jupyter_config_path())), folder]:
        if (place / CONFIG_FILE).is_file():
            config.merge(_read_config(place / CONFIG_FILE))
    try:
        course = Course(course_directory(config, folder), config)
    except (TraitError, TypeError) as error:
        raise user_error("course.bad_config", path=folder / CONFIG_FILE, cause=error) from error
    _require_readable_names(course.root / course.directory.submitted_directory)
    return course


@contextlib.contextmanager
def lock_course(course: Course, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other statelab command is changing the course, and explain a failed write."""
    if course.directory.groupshared:
        os.umask(0o007)
    try:
        course.private.mkdir(exist_ok=True)
        lock = FileLock(course.private / "lock")
        try:
            held = lock.acquire(timeout=0.2)
        except Timeout:
            on_wait()
            held = lock.acquire()
        with held:
            yield
    except OSError as error:
        path, cause = error.filename or course.root, error.strerror or error
        raise user_error("course.unwritable", path=path, cause=cause) from error
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        raise user_error("course.locale", encoding=sys.getfilesystemencoding()) from error


def _require_readable_names(folder: Path) -> None:
    """In a locale that can't spell a student's folder, it would seem to be another student's."""
    if (encoding := sys.getfilesystemencoding()) != "utf-8":
        undecoded = re.compile("[\udc80-\udcff]")
        if any(undecoded.search(path.name) for path in folder.rglob("*")):
            raise user_error("course.locale", encoding=encoding)


def _read_config(path: Path) -> Config:
    try:
        return PyFileConfigLoader(path.name, str(path.parent)).load_config()
    except StatelabError:
        raise
    except Exception as error:  # it is the instructor's own Python
        cause = f"{type(error).__name__}: {error}"
        raise user_error("course.bad_config", path=path, cause=cause) from error

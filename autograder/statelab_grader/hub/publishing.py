"""Puts lessons and feedback in the exchange, where students can fetch them."""

import fnmatch
import shutil
import tempfile
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseAssignment, ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from statelab_grader.course.folder import Course
from statelab_grader.grading.work import SECRET_FILE
from statelab_grader.hub import accounts, classroom
from statelab_grader.hub.inbox import list_deliveries
from statelab_grader.locale import say
from statelab_grader.statelab_api import replacing


def returned_name(secret: str, notebook: str) -> str:
    """Only the student knows the secret, and nobody can list the folder."""
    return f"{notebook_hash(secret=secret, notebook_id=notebook)}.html"


class ReleaseAssignment(ExchangeReleaseAssignment):  # type: ignore[misc]
    def copy_files(self) -> None:
        """nbgrader deletes a released lesson before it copies the new one. Here it never goes."""
        target = Path(self.dest_path)
        if target.is_dir() and not self.force:
            self.fail(say("hub.release.exists", name=target.name))
        with tempfile.TemporaryDirectory(dir=target.parents[1], prefix=".release-") as scratch:
            draft = Path(scratch, target.name)
            self.do_copy(self.src_path, draft)
            self.set_perms(draft, fileperms=0o644, dirperms=0o755)
            _move_over(draft, target)
        self.log.info("Released as: %s %s", self.coursedir.course_id, target.name)


def _move_over(new: Path, old: Path) -> None:
    if new.is_dir() and old.is_dir():
        for name in {path.name for folder in (new, old) for path in folder.iterdir()}:
            _move_over(new / name, old / name)
        return
    if old.is_dir():
        shutil.rmtree(old)
    elif not new.is_file():
        old.unlink(missing_ok=True)
    if new.exists():
        new.replace(old)


class ReleaseFeedback(ExchangeReleaseFeedback):  # type: ignore[misc]
    """Assignment List wants a page under the name of each notebook that was handed in."""

    def owners(self) -> dict[int, str]:
        return accounts.logins_by_uid(classroom.current())

    def copy_files(self) -> None:
        course, assignment = Course(self.coursedir, self.config), self.coursedir.assignment_id
        inbox = Path(self.course_path, "inbound")
        found = list_deliveries(inbox, self.owners(), lambda _, name: name == assignment)
        names: dict[str, set[str]] = {}  # of the notebooks, by secret
        for delivery in found:
            notebooks = (name for name in delivery.files if name.endswith(".ipynb"))
            names.setdefault(delivery.secret, set()).update(Path(n).stem for n in notebooks)
        self.returned: list[str] = []
        for folder, student in self._graded_folders(course):
            pages = {page.stem: page for page in sorted(folder.glob("[!.]*.html"))}
            if not pages or not (secret := (folder / SECRET_FILE).read_text()):
                continue
            first = next(iter(pages.values()))
            for name in pages.keys() | names.get(secret, ()):
                with replacing(Path(self.dest_path, returned_name(secret, name))) as draft:
                    shutil.copyfile(pages.get(name, first), draft)
                    draft.chmod(0o644)
            if secret in names:
                self.returned.append(student)
                self.log.info("%s", say("hub.feedback.done", student=student, name=assignment))
            else:
                shown = {"student": student, "assignment": assignment, "path": first}
                self.log.warning("%s", say("hub.feedback.unreachable", **shown))

    def _graded_folders(self, course: Course) -> list[tuple[Path, str]]:
        assignment, pattern = self.coursedir.assignment_id, self.coursedir.student_id or "*"
        students = set(fnmatch.filter(course.students_with("feedback", assignment), pattern))
        # An instructor's trial is left out, unless it is asked for by name.
        students -= course.excluded_among(students) - {pattern}
        return [(course.path("feedback", assignment, each), each) for each in sorted(students)]

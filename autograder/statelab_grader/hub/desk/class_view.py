"""A student's class as the course panel shows it. `panel/src/server.ts` reads it."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from statelab import class_link
from statelab.errors import StatelabError
from statelab.files import write_if_changed
from statelab.lab.course_view import lessons_view
from statelab.locale import user_error
from statelab.study.course import LessonProgress, course_progress, one_per_lesson
from statelab.tracking.location import notebooks_in

from . import fetching, submitting

FRESH_SECONDS = 5  # the panel asks after every edit, and the class service need not hear each


class StudentClass:
    def __init__(self, home: Path) -> None:
        self._home = home
        self.course_id = os.environ["STATELAB_COURSE"]
        self._exchange = Path(os.environ["STATELAB_EXCHANGE"], self.course_id)
        self._outbox = self._exchange / "outbound"
        self._term: dict[str, Any] = {}
        self._outdated: dict[str, bool] = {}
        self._asked_at = float("-inf")

    def view(
        self, open_cells: Mapping[str, Sequence[NotebookNode]], *, is_fresh: bool = False
    ) -> dict[str, Any]:
        """`open_cells` are by path from the home folder."""
        if is_fresh or time.monotonic() - self._asked_at > FRESH_SECONDS:
            self._ask()
        known, released = self._term.get("lessons", {}), self._released()
        fetched = {path.name for path in self._home.glob("[!.]*/") if fetching.was_fetched(path)}
        names = sorted({*released, *known, *fetched})
        lessons = [self._lesson(name, known.get(name, {}), open_cells) for name in names]
        view = lessons_view(lessons, self._home)
        for name, lesson, shown in zip(names, lessons, view["lessons"], strict=True):
            shown["isOutdated"] = False  # that is for the installed lessons
            shown["assignment"] = {
                "name": name,
                "isReleased": name in released,
                "isFetched": lesson.path.exists(),
                "hasUpdate": lesson.path.exists() and self._outdated.get(name, False),
                "standing": known.get(name),
            }
        view["term"] = {name: self._term.get(name) for name in ("total", "isLive")}
        view["term"]["isReachable"] = "lessons" in self._term
        return view

    def require_released(self, name: str) -> None:
        if name not in self._released():
            raise user_error("desk.page.not_released")

    def is_submitted(self, name: str) -> bool:
        """Whether the latest submission is the work as it is now."""
        return submitting.is_submitted(self._home / name, self.course_id)

    def fetch(self, name: str) -> list[str]:
        self.require_released(name)
        return fetching.fetch(self._home / name, fetching.released_files(self._outbox / name))

    def fetch_feedback(self, name: str) -> list[str]:
        """Return the pages' paths from the home folder."""
        self._ask()
        if not (returned := self._term.get("lessons", {}).get(name, {}).get("returned")):
            raise user_error("desk.feedback.none")
        paths = []
        for notebook, page in returned["pages"].items():
            paths.append(f"{name}/feedback/{returned['folder']}/{notebook}.html")
            write_if_changed(
                self._home / paths[-1], (self._exchange / "feedback" / page).read_bytes()
            )
        return paths

    def _ask(self) -> None:
        try:
            self._term = class_link.ask(os.environ["STATELAB_CLASS"], {})
        except OSError:
            self._term = {}  # an old deadline or score would mislead
        self._outdated = {name: self._has_update(name) for name in self._released()}
        self._asked_at = time.monotonic()

    def _released(self) -> list[str]:
        return [path.name for path in self._outbox.glob("[!.]*/")]

    def _has_update(self, name: str) -> bool:
        folder, released = self._home / name, self._outbox / name
        if not folder.is_dir() or fetching.has_papers(released):  # a paper never changes
            return False
        try:
            return fetching.has_update(folder, fetching.read_files(released))
        except OSError:  # it is being released this moment
            return False

    def _lesson(
        self,
        name: str,
        standing: Mapping[str, Any],
        open_cells: Mapping[str, Sequence[NotebookNode]],
    ) -> LessonProgress:
        folder, title = self._home / name, standing.get("title", name)
        usual = folder / f"{name}.ipynb"
        own = {
            Path(p).name: cells for p, cells in open_cells.items() if Path(p).parent == Path(name)
        }
        try:
            found = course_progress(folder, own)
        except StatelabError as error:
            return LessonProgress(usual, title, problem=str(error))
        named = (each for each in found if each.path == usual)
        if lesson := next(named, None) or next(iter(one_per_lesson(found)), None):
            return lesson
        # Not fetched yet, or an ordinary nbgrader assignment.
        return LessonProgress(next(iter(notebooks_in(folder)), usual), title)

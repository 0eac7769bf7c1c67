"""A kernel's link to its notebook's file, and to the progress that is kept beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell

from statelab.checking import history
from statelab.notebook_file import NotebookNode
from statelab.outline import CheckEntry
from statelab.tracking.answers import has_model_answers
from statelab.tracking.location import find_lesson
from statelab.tracking.log import Event, Verdict, append_event, log_path, read_events
from statelab.tracking.model import ExerciseProgress
from statelab.tracking.states import lesson_progress


@dataclass
class Memory:
    lesson: str = ""
    folder: Path | None = None  # where the kernel started. None: no file is read or written.
    events: list[Event] = field(default_factory=list)  # of this kernel
    failure: str = ""  # why the latest of them is not in the file
    has_model_answers: bool = field(default=False, init=False)
    _log: Path | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if found := self.notebook():
            self._log = log_path(found[0].parent, self.lesson)
            self.has_model_answers = has_model_answers(*found, self.lesson)

    def notebook(self) -> tuple[Path, NotebookNode] | None:
        """As it was last saved."""
        shell = get_ipython()
        if self.folder is None or shell is None:
            return None
        return find_lesson(self.lesson, self.folder, shell.user_ns)

    def add(self, event: Event) -> None:
        self.events.append(event)
        if self._log is None or _repeats(event, read_events(self._log)):
            return
        try:
            append_event(self._log, event)
            self.failure = ""
        except OSError as error:
            self.failure = f"{self._log.parent}: {error.strerror}"

    def progress(self, checks: Sequence[CheckEntry]) -> list[ExerciseProgress]:
        """Of the saved notebook, with the cells that have been run since it was saved."""
        shell = InteractiveShell.instance()
        cells, saved_at = [], 0.0
        if found := self.notebook():
            cells, saved_at = found[1].cells, found[0].stat().st_mtime
        by_id = {str(cell.get("id")): cell for cell in cells}
        unsaved: dict[object, str] = {}
        for place, executed in enumerate(history.executed_cells(shell)):
            if executed.ended > saved_at and executed.id in by_id:
                by_id[executed.id].source = executed.typed
            elif executed.ended > saved_at:
                unsaved.pop(executed.id, None)
                unsaved[executed.id or place] = executed.typed
        stored = read_events(self._log) if self._log else []
        return lesson_progress(checks, cells, [*stored, *self.events], list(unsaved.values()))


def _repeats(event: Event, stored: Sequence[Event]) -> bool:
    """Running a whole lesson again must not move the place where the learner left off."""
    if not isinstance(event, Verdict):
        return False
    earlier = [each for each in stored if isinstance(each, Verdict) and each.check == event.check]
    return bool(earlier) and replace(earlier[-1], time=event.time) == event

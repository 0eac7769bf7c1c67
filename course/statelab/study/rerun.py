"""Run a learner's notebook afresh. Its saved outputs count for nothing, and it is never written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from statelab.checking.outcome import MIME_TYPE, Outcome
from statelab.checking.session import LESSON_MIME_TYPE
from statelab.locale import current_language, say, use_language, user_error
from statelab.notebook_file import NotebookNode, read_notebook
from statelab.outline import CheckEntry
from statelab.recording.storage import from_data
from statelab.setup_cell import find_setup_cell
from statelab.study.kernel import SECONDS_TO_START, CellReply, new_kernel
from statelab.tracking.model import ExerciseProgress, exercises_of
from statelab.tracking.states import with_notebook_details

_MAX_QUOTE = 200


@dataclass(frozen=True)
class Rerun:
    language: str
    checks: Sequence[CheckEntry]  # all that the lesson has, whether or not they ran
    outcomes: Mapping[str, Outcome]
    notes: Sequence[str]  # about cells that raised or did not finish
    exercises: Sequence[ExerciseProgress]

    @property
    def passes(self) -> bool:
        passed = {name for name, outcome in self.outcomes.items() if outcome.status == "right"}
        return all(check.id in passed for check in self.checks if check.kind != "predict")


def rerun(path: Path, seconds_per_cell: float) -> Rerun:
    notebook = read_notebook(path)
    if (setup := find_setup_cell(notebook)) is None:
        raise user_error("cli.check.not_a_lesson", name=path)
    executions = _execute(notebook, path, setup, seconds_per_cell)
    lessons = [data for _, run in executions for data in run.displayed[LESSON_MIME_TYPE]]
    language = lessons[0]["language"] if lessons else current_language()
    with use_language(language):
        notes = [note for cell, run in executions if (note := _note(cell, run, seconds_per_cell))]
    if not lessons:
        raise user_error("cli.check.setup_failed", name=path, cause="\n".join(notes))
    checks = [CheckEntry.from_entry(entry) for entry in lessons[0]["checks"]]
    if not checks and "checks=" not in setup.source:  # nothing would be required of it
        raise user_error("progress.no_checks", name=path)
    displayed = (data for _, run in executions for data in run.displayed[MIME_TYPE])
    outcomes = {each.check: each for each in (from_data(Outcome, data) for data in displayed)}
    exercises = exercises_of(checks, {name: each.status for name, each in outcomes.items()})
    return Rerun(
        language, checks, outcomes, notes, with_notebook_details(exercises, notebook.cells)
    )


def _execute(
    notebook: NotebookNode, path: Path, setup: NotebookNode, seconds: float
) -> list[tuple[str, CellReply]]:
    executions = []
    try:
        with new_kernel(path.absolute()) as kernel:
            for cell in notebook.cells:
                if cell.cell_type != "code":
                    continue
                # The setup cell's imports take a few seconds that are not the learner's doing.
                limit = max(seconds, SECONDS_TO_START) if cell is setup else seconds
                run = kernel.execute(cell.source, (LESSON_MIME_TYPE, MIME_TYPE), limit)
                executions.append((cell.source, run))
                if run.ending == "died":
                    break
    except RuntimeError as error:
        raise user_error("cli.check.no_kernel", name=path, cause=error) from error
    return executions


def _note(source: str, run: CellReply, seconds: float) -> str | None:
    first_line = source.strip().partition("\n")[0][:_MAX_QUOTE]
    if run.ending != "finished":
        return say(f"cli.check.{run.ending}", cell=first_line, seconds=f"{seconds:g}")
    if run.error and not run.displayed[MIME_TYPE]:  # a check's own verdict is shown apart
        return say("cli.check.raised", cell=first_line, error=run.error[:_MAX_QUOTE])
    return None

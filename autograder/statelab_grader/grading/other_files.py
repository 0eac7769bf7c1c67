"""The files that were handed in beside the notebook: what it may use, and what may be the work."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from statelab_grader.grading import python_cells
from statelab_grader.grading.key import AnswerKey
from statelab_grader.grading.results import ExerciseResult
from statelab_grader.grading.work import Work, is_all_untouched, is_notebook

_DOCUMENT = re.compile(r"\.(pdf|docx?|odt|rtf|pages|hwpx?|md|txt|html?|png|jpe?g|heic)$", re.I)
_MAX_SEARCHED_BYTES = 200_000


def files_to_run_with(work: Work, key: AnswerKey) -> dict[str, bytes]:
    """The student's, as they lay, and the assignment's own beside the notebook.

    An LMS puts loose files above a zipped folder, so those are put beside the notebook too.
    """
    inside = (name.removeprefix(work.folder) for name in work.files if name.startswith(work.folder))
    taken = {name.partition("/")[0] for name in inside}
    top = work.folder.partition("/")[0]
    loose = {n: data for n, data in work.files.items() if n.partition("/")[0] not in (top, *taken)}
    beside = {work.folder + name: data for name, data in {**loose, **key.files}.items()}
    return {**work.files, **beside}


def files_with_answers(work: Work, key: AnswerKey, missed: Sequence[ExerciseResult]) -> set[str]:
    """Those that may hold an answer which the notebook lacks."""
    given = {*key.files, *(work.folder + name for name in key.files)}
    names = work.files.keys() - given
    if not names or not missed:
        return set()
    if is_all_untouched(work):
        return names
    code = [c.source for c in work.cells if c.is_code and (not c.match or c.match.role == "answer")]
    used = {word for source in code for word in python_cells.words(source)}
    cells = {exercise.cell for exercise in missed}
    answers = [cell for cell in key.cells if cell.id in cells]
    wanted = {name for answer in answers for name in key.needed_names(answer)}
    is_unwritten = any(exercise.is_blank and exercise.manual_points for exercise in missed)
    is_uncoded = any(exercise.is_blank and exercise.checks for exercise in missed)
    return {
        name
        for name in names
        if (is_unwritten and (_DOCUMENT.search(name) or is_notebook(name)))
        or (is_uncoded and is_notebook(name))
        or (PurePosixPath(name).stem not in used and _has_other_try(work, name, wanted))
    }


def _has_other_try(work: Work, name: str, wanted: set[str]) -> bool:
    """Whether it defines such a name, and is more than a copy of the notebook's code."""
    text = work.files[name][:_MAX_SEARCHED_BYTES].decode("utf-8-sig", errors="replace")
    if is_notebook(name):
        return not wanted.isdisjoint(python_cells.words(text))
    if not wanted & python_cells.names_defined_in_text(text):
        return False
    if (statements := python_cells.statements(text)) is None:
        return True
    ours = (part for cell in work.cells for part in python_cells.statements(cell.source) or ())
    known = set(map(python_cells.structure, ours))
    definitions = filter(python_cells.bound_names, statements)
    return any(python_cells.structure(part) not in known for part in definitions)

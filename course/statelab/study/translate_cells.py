"""Carry a notebook from one language's edition of its lesson over to another's.

Only what is still as the first edition has it is replaced. So a learner's answers stay, and so do
an instructor's points, checks and wording.
"""

import re

from statelab.checking.wording import KINDS, byline
from statelab.editions import nbgrader_metadata
from statelab.locale import use_language
from statelab.notebook_file import NotebookNode, statelab_metadata
from statelab.setup_cell import with_language
from statelab.study.lesson_cells import Originals, match_cells, role_of

_TITLE = re.compile(r'"id":\s*"([\w-]+)",\s*"title":\s*("(?:[^"\\]|\\.)*")')
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")


def translate_cells(notebook: NotebookNode, before: Originals, after: NotebookNode) -> list[str]:
    """Change `notebook`, and return the ids of the prose that someone's edits kept as it was."""
    languages = statelab_metadata(before.notebook)["language"], statelab_metadata(after)["language"]
    matched, kept = match_cells(notebook, before), []
    for new in after.cells:
        if new.id in matched and (old := before.cells.get(new.id)):
            is_prose = old.cell_type == "markdown" and role_of(old) != "answer"
            if not _translate(matched[new.id], old, new, languages) and is_prose:
                kept.append(new.id)
    noted = notebook.metadata.get("statelab")
    noted = noted if isinstance(noted, dict) else after.metadata.statelab
    notebook.metadata["statelab"] = {**noted, "language": languages[1]}
    return kept


def _translate(
    cell: NotebookNode, old: NotebookNode, new: NotebookNode, languages: tuple[str, str]
) -> bool:
    """Return whether the cell is wholly in the new language."""
    role, was, is_whole = role_of(old), cell.source, True
    if was.strip() in (old.source.strip(), new.source.strip()):
        cell.source = new.source
    elif role == "setup":
        cell.source = _setup(was, old.source, new.source, languages[1])
    elif role == "prompt":
        cell.source = _prompt(was, old.source, new.source, languages)
        is_whole = cell.source.endswith(new.source.split("\n\n", 2)[2])
    else:
        is_whole = False
    # nbgrader's Validate holds a cell's checksum against its source and points.
    nbgrader = nbgrader_metadata(cell)
    if nbgrader.get("checksum") == nbgrader_metadata(old).get("checksum", False):
        nbgrader["checksum"] = nbgrader_metadata(new).get("checksum")
    elif cell.source != was:
        nbgrader.pop("checksum", None)
    return is_whole


def _setup(source: str, old: str, new: str, language: str) -> str:
    old_titles, new_titles = dict(_TITLE.findall(old)), dict(_TITLE.findall(new))

    def retitled(found: re.Match[str]) -> str:
        check, title = found.groups()
        if old_titles.get(check) != title:
            return found[0]
        return found[0].removesuffix(title) + str(new_titles.get(check, title))

    source = source.replace(old.partition("\n")[0], new.partition("\n")[0], 1)  # its comment
    return with_language(_TITLE.sub(retitled, source), language)


def _prompt(source: str, old: str, new: str, languages: tuple[str, str]) -> str:
    """A heading, a byline and a task. An instructor may have changed the number or the points."""
    if len(parts := source.split("\n\n", 2)) < 3:
        return source
    heading, line, task = parts
    (old_heading, _, old_task), (new_heading, _, new_task) = (
        text.split("\n\n", 2) for text in (old, new)
    )
    if (number := _NUMBER.search(heading)) and heading == _NUMBER.sub(number[0], old_heading, 1):
        heading = _NUMBER.sub(number[0], new_heading, 1)
    points = float(found[0]) if (found := _NUMBER.search(line)) else 0
    old_lines, new_lines = (_bylines(points, language) for language in languages)
    line = dict(zip(old_lines, new_lines, strict=True)).get(line, line)
    return "\n\n".join([heading, line, new_task if task.strip() == old_task.strip() else task])


def _bylines(points: float, language: str) -> list[str]:
    with use_language(language):
        return [byline(kind, points) for kind in KINDS]

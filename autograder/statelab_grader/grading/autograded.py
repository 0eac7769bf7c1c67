"""The notebook that goes to autograded/, for Formgrader to show.

Formgrader renders Markdown and HTML outputs as they are, in the instructor's session. So nothing
that a student wrote is carried over but as plain text or a picture.
"""

import base64
import html
import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from statelab_grader.grading.execution import CellResult, Execution
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.pictures import inline_pictures, without_inline_pictures
from statelab_grader.grading.repaired import Repaired, RepairedCell
from statelab_grader.grading.results import CheckResult, Note, Results, as_metadata
from statelab_grader.locale import say
from statelab_grader.statelab_api import Outcome, as_text

_CELL_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_WIDTH = 110
_MAX_TEXT_LENGTH = 100_000
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# Markdown and MathJax get nothing that they would act on.
_ENTITIES = {ord(char): f"&#{ord(char)};" for char in "\n$\\`"}
_TEXT_STYLE = (
    "white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;"
    "font:inherit;line-height:1.5;margin:0.5em 0"
)

Json = dict[str, Any]


def autograded_notebook(
    key: AnswerKey, repaired: Repaired, execution: Execution, results: Results
) -> Json:
    checks = {check.cell: check for check in results.checks}
    last_copies = {cell.key.id: cell for cell in repaired.cells if cell.key}
    tried = {each.cell for each in results.exercises if each.manual_points and not each.is_blank}
    notes = (*results.flags, *results.repairs)
    cells = [_notes_cell(notes)] if notes else []
    for number, cell in enumerate(repaired.cells):
        saved: Json = {"id": f"statelab-{number}", "metadata": {}, "source": cell.source}
        if cell.key and last_copies[cell.key.id] is cell:  # nbgrader allows one cell a grade id
            if _CELL_ID.fullmatch(cell.key.id):
                saved["id"] = cell.key.id
            saved["metadata"] = {"nbgrader": cell.key.nbgrader} if cell.key.nbgrader else {}
        if cell.is_code:
            check = checks.get(cell.key.id) if cell.key else None
            outputs = list(_outputs(cell, execution, check))
            saved.update(cell_type="code", outputs=outputs, execution_count=None)
        else:
            saved.update(cell_type="markdown", source=_markdown_source(cell))
            if cell.is_blank and cell.key and cell.key.id in tried and _is_answer_box(cell.key):
                saved["source"] += f"\n\n**{say('grading.text_elsewhere')}**"
        cells.append(saved)
    about = {**key.metadata.get("statelab", {}), "results": as_metadata(results)}
    metadata = {**key.metadata, "statelab": about}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def as_bytes(notebook: Json) -> bytes:
    return json.dumps(notebook, ensure_ascii=False).encode(errors="replace")


def _as_plain_text(text: str) -> str:
    """Markdown that shows `text` as it is, wrapped to the window: one line of escaped HTML."""
    escaped = html.escape(_clean(text[:_MAX_TEXT_LENGTH])).translate(_ENTITIES)
    return f'<pre style="{_TEXT_STYLE}">{escaped}</pre>'


def _students_text(cell: RepairedCell) -> str:
    parts = [_as_plain_text(without_inline_pictures(cell.source))]
    for picture in (*cell.pictures, *inline_pictures(cell.source)):
        if picture.address:
            parts.append(f'<p><img src="{picture.address}" style="max-width:100%;border:0"></p>')
        else:
            parts.append(f"*{say('grading.picture_left_out')}*")
    return "\n\n".join(parts)


def _markdown_source(cell: RepairedCell) -> str:
    if cell.is_students:
        return _students_text(cell)
    if cell.key and cell.key.metadata.get("statelab", {}).get("role") == "rubric":
        return cell.source.replace("<details>", "<details open>")  # the instructor grades by it
    return cell.source


def _is_answer_box(cell: KeyCell) -> bool:
    """A task's cell is never written in."""
    return not cell.nbgrader.get("task")


def _wrap_lines(text: str) -> str:
    lines = text.split("\n")
    return "\n".join(textwrap.fill(line, _WIDTH) if len(line) > _WIDTH else line for line in lines)


def _notes_cell(notes: tuple[Note, ...]) -> Json:
    lines = _as_plain_text("\n".join(f"- {note.text}" for note in notes))
    source = f"**{say('grading.notes_heading')}**\n\n{lines}"
    return {"cell_type": "markdown", "id": "statelab-notes", "metadata": {}, "source": source}


def _outputs(cell: RepairedCell, execution: Execution, check: CheckResult | None) -> Iterator[Json]:
    if cell.source.strip() == "progress()":  # it knows of no retries and no changed points
        return
    ran = execution.ran.get(cell, CellResult())
    for output in ran.outputs:
        if "png" in output:
            yield from _picture_output(str(output["png"]))
        elif "cut" in output:
            yield _text_output(say("grading.output_cut"))
        elif "stream" in output:
            name = "stderr" if output["stream"] == "stderr" else "stdout"
            yield {"output_type": "stream", "name": name, "text": _clean(output.get("text", ""))}
        else:
            yield _text_output(output.get("text", ""))
    if ran.error:
        yield _error_output(ran.error.type, ran.error.message, ran.error.line)
    if check and check.stop:
        yield _error_output("Stopped", check.stop.text)
    elif stop := execution.stops.get(cell):
        yield _error_output("Stopped", stop.why.text)
    elif check and check.status == "right":
        yield _text_output(as_text(Outcome(check.id, "right")))
    elif check and check.status != "stopped" and not ran.error:
        explanation = as_text(Outcome(check.id, check.status, check.report))
        yield _error_output("CheckFailed", _wrap_lines(explanation))


def _picture_output(encoded: str) -> Iterator[Json]:
    try:
        data = {"image/png": base64.b64encode(base64.b64decode(encoded)).decode()}
    except ValueError:
        return
    yield {"output_type": "display_data", "data": data, "metadata": {}}


def _text_output(text: object) -> Json:
    return {"output_type": "display_data", "data": {"text/plain": _clean(text)}, "metadata": {}}


def _error_output(name: str, message: str, line: str = "") -> Json:
    traceback = [_clean(text) for text in (line, f"{name}: {message}") if text]
    about = {"ename": _clean(name), "evalue": _clean(message), "traceback": traceback}
    return {"output_type": "error", **about}


def _clean(text: object) -> str:
    return _CONTROLS.sub("", _COLOURS.sub("", str(text)))

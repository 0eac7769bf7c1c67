"""Validate and Submit, with short explanations. All that depends on nbgrader's handlers is here."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jupyter_server.utils import url_path_join
from markupsafe import Markup
from nbgrader.server_extensions.assignment_list import handlers as assignment_list
from nbgrader.server_extensions.validate_assignment import handlers as validate_assignment
from tornado import web

from statelab.errors import StatelabError
from statelab.locale import as_html, say, use_language

_EXCHANGE_ERROR = "ExchangeError: "
# By this class, the panel's style wraps the text and hides "The following cell failed".
_MISS = Markup('<span class="statelab-miss">{}</span>')


def install(server: Any) -> None:
    """In place of nbgrader's two server extensions."""
    assignment_list.load_jupyter_server_extension(server)
    assignments = ShortAssignmentList(parent=server)
    assignments.root_dir = server.root_dir
    server.web_app.settings.update(assignment_list_manager=assignments, root_dir=server.root_dir)
    address = url_path_join(server.base_url, "assignments/validate")
    server.web_app.add_handlers(".*$", [(address, ValidateHandler)])


class ShortAssignmentList(assignment_list.AssignmentList):  # type: ignore[misc]
    def submit_assignment(self, course_id: str, assignment_id: str) -> dict[str, Any]:
        reply: dict[str, Any] = super().submit_assignment(course_id, assignment_id)
        if not reply["success"]:  # its value is a traceback
            _, is_exchange_error, message = reply["value"].rpartition(_EXCHANGE_ERROR)
            reply["value"] = message if is_exchange_error else message.strip().splitlines()[-1]
        return reply


class ValidateHandler(validate_assignment.ValidateAssignmentHandler):  # type: ignore[misc]
    @web.authenticated
    async def post(self) -> None:
        name = self.get_argument("path", None) or self.get_json_body()["path"]
        root = Path(self.root_dir).resolve()
        if not (path := (root / name).resolve()).is_relative_to(root):
            raise web.HTTPError(403)
        # On a thread, so that the student can go on saving meanwhile.
        reply = await asyncio.to_thread(validate, path)
        self.finish(json.dumps(reply or self.validate_notebook(name)))


def validate(path: Path) -> dict[str, Any] | None:
    """What `statelab check` finds, as nbgrader's dialog takes it. None if this is no lesson."""
    from statelab.commands.check import SECONDS_PER_CELL
    from statelab.notebook_file import read_notebook
    from statelab.setup_cell import is_lesson
    from statelab.study.rerun import rerun

    try:
        if not is_lesson(read_notebook(path)):
            return None
        result = rerun(path, SECONDS_PER_CELL)
    except StatelabError as error:
        return {"success": False, "value": str(error)}
    with use_language(result.language):
        # The dialog shows `source` as text, and `error` as HTML.
        failed = [
            {"source": title.replace("`", ""), "error": str(_MISS.format(_as_html(text)))}
            for title, text in _misses(result)
        ]
    return {"success": True, "value": {"failed": failed} if failed else {}}


def _as_html(text: str) -> Markup:
    """Line by line, so that a backtick in one of the student's values spoils no other line."""
    return Markup("\n").join(map(as_html, text.split("\n")))


def _misses(result: Any) -> Iterator[tuple[str, str]]:
    from statelab.checking.wording import as_text

    if result.passes:
        return
    if result.notes:
        yield say("desk.validate.other_cells"), "\n".join(result.notes)
    for check in result.checks:
        outcome = result.outcomes.get(check.id)
        if check.kind == "predict" or (outcome and outcome.status == "right"):
            continue
        yield check.title, as_text(outcome) if outcome else say("desk.validate.not_run")

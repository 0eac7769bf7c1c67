"""Subclasses of Formgrader's request handlers. All that depends on how those work is here."""

import asyncio
import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader
from jupyter_server.utils import url_path_join
from nbgrader.exchange.default import Exchange
from nbgrader.server_extensions.formgrader import apihandlers as api
from nbgrader.server_extensions.formgrader import handlers as pages
from nbgrader.server_extensions.formgrader.base import BaseHandler
from tornado import web

from statelab_grader.course.folder import Course
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError, as_html
from statelab_grader.workflows.converters import SubmissionExporter
from statelab_grader.workflows.served_course import served_course

_TEMPLATES = Path(__file__).parent / "templates"
_INSTALLED = "statelab_formgrader"
_DEFAULT_EXCHANGE = Exchange.root.default_value
_saving = ThreadPoolExecutor(1)  # one, so that grades are saved in the order in which they came


class _Handler(BaseHandler):  # type: ignore[misc]
    """One server may go on to show a course that is not statelab's, which is left as it is."""

    @property
    def formgrader_config(self) -> Any:
        return self.settings["nbgrader_formgrader"].config

    @property
    def is_ours(self) -> bool:
        return self.formgrader_config.Autograde.get("exporter_class") is SubmissionExporter

    @property
    def has_no_hub(self) -> bool:
        config = self.formgrader_config
        is_configured = "root" in config.Exchange or config.ExchangeFactory
        return self.is_ours and not is_configured and not Path(_DEFAULT_EXCHANGE).exists()

    def course(self) -> Course:
        return served_course(self.coursedir, self.formgrader_config)


class _Page(_Handler):
    def render(self, name: str, **values: Any) -> str:
        if not self.is_ours or name.startswith("base_"):  # the pages of errors
            return str(super().render(name, **values))
        if values.get("exchange_missing") and self.has_no_hub:
            values |= {"exchange_missing": False, "note": as_html(say("formgrader.no_hub"))}
        theirs = self.settings["nbgrader_jinja2_env"]
        ours = theirs.overlay(loader=ChoiceLoader([FileSystemLoader(_TEMPLATES), theirs.loader]))
        script = (_TEMPLATES / "rows.js").read_text(encoding="utf-8")  # it is no template
        return str(ours.get_template("page.html").render(page=name, rows_script=script, **values))


class _List(_Handler):
    place_of: Callable[..., tuple[str, str, str]]  # from a row and the parts of the address

    def write(self, chunk: Any) -> None:
        from statelab_grader.workflows.formgrader.scores import points_handed_out, show_lateness

        if self.get_status() == 200 and self.is_ours and chunk.startswith(("[", "{")):
            data = json.loads(chunk)
            rows = data if isinstance(data, list) else [data]
            places = [type(self).place_of(row, *self.path_args) for row in rows]
            try:
                show_lateness(self.course(), list(zip(places, rows, strict=True)))
                if totals := [row for row, place in zip(rows, places, strict=True) if not place[0]]:
                    points = points_handed_out(self.course(), self.api.get_released_assignments())
                    for row in totals:
                        row["max_score"] = points
            except StatelabError as error:
                self.log.error("%s", error)
                for row in rows:
                    row["lateness"] = say("formgrader.unknown_penalty")
            chunk = json.dumps(data)
        super().write(chunk)


class _Grade(_Handler):
    @web.authenticated
    async def put(self, grade_id: str) -> None:
        if not self.is_ours:
            super().put(grade_id)
            return
        # On a thread, so that the server goes on while another command has the course.
        await asyncio.wrap_future(_saving.submit(self._save, grade_id))
        self.gradebook.db.expire_all()  # each thread has its own session

    def _save(self, grade_id: str) -> None:
        from statelab_grader.workflows.formgrader.scores import grading_by_hand

        is_saved = False
        try:
            with grading_by_hand(self.course(), grade_id):
                super().put(grade_id)
                is_saved = True
        except StatelabError as error:
            self.log.error("%s", error)
            if not is_saved:  # a mistake in the settings must not lose it; the history catches up
                super().put(grade_id)
        finally:
            self.gradebook.db.remove()


class _ReleaseFeedback(_Handler):
    @web.authenticated
    def post(self, *names: str) -> None:
        if self.has_no_hub:
            self.write(json.dumps({"success": False, "log": say("formgrader.no_hub"), "error": ""}))
        else:
            super().post(*names)


_PLACES: dict[type, Callable[..., tuple[str, str, str]]] = {
    api.SubmissionCollectionHandler: lambda row, *_: (row["name"], row["student"], ""),
    api.SubmissionHandler: lambda row, *_: (row["name"], row["student"], ""),
    api.StudentSubmissionCollectionHandler: lambda row, student: (row["name"], student, ""),
    api.SubmittedNotebookCollectionHandler: lambda row, name, nb: (name, row["student"], nb),
    api.StudentNotebookSubmissionCollectionHandler: lambda row, s, name: (name, s, row["name"]),
    api.StudentCollectionHandler: lambda row: ("", row["id"], ""),
    api.StudentHandler: lambda row, _: ("", row["id"], ""),
}
_MIXINS: dict[type, type] = {
    **dict.fromkeys(_PLACES, _List),
    api.GradeHandler: _Grade,
    api.ReleaseFeedbackHandler: _ReleaseFeedback,
    api.ReleaseAllFeedbackHandler: _ReleaseFeedback,
    pages.ManageAssignmentsHandler: _Page,
    pages.ManageSubmissionsHandler: _Page,
    pages.GradebookAssignmentsHandler: _Page,
    pages.GradebookNotebooksHandler: _Page,
    pages.GradebookNotebookSubmissionsHandler: _Page,
    pages.ManageStudentsHandler: _Page,
    pages.ManageStudentsAssignmentsHandler: _Page,
    pages.ManageStudentNotebookSubmissionsHandler: _Page,
}


def install(server: Any) -> None:
    """The configuration is read again at each request, so only the first call does anything."""
    app = server.web_app
    if app.settings.get(_INSTALLED):
        return
    app.settings[_INSTALLED] = True
    routes = [
        (url_path_join(server.base_url, pattern), _subclass(handler))
        for pattern, handler, *_ in (*pages.default_handlers, *api.default_handlers)
        if handler in _MIXINS
    ]
    app.add_handlers(".*$", routes)
    # Tornado puts them last but one, and Formgrader's own may be there already.
    rules = app.default_router.rules
    rules.insert(0, rules.pop(-2))
    server.log.addFilter(_is_news)


def _subclass(handler: type) -> type:
    members = {"place_of": _PLACES[handler]} if handler in _PLACES else {}
    return type(handler.__name__, (_MIXINS[handler], handler), members)


def _is_news(record: logging.LogRecord) -> bool:
    """Without a hub, nbgrader logs at each request that its default exchange is missing."""
    is_about_exchange = str(record.msg).endswith(f"instructor: {_DEFAULT_EXCHANGE}")
    return not is_about_exchange or Path(_DEFAULT_EXCHANGE).exists()

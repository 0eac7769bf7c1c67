"""The requests that the panel makes. They are internal: both ends are installed together."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from statelab.errors import StatelabError
from statelab.lab.course_view import course_view, update_view
from statelab.notebook_file import NotebookNode, parse_notebook

_SECONDS = 120  # to make a problem, on a cold disk


class _FolderHandler(APIHandler):
    auth_resource = "contents"

    def body(self) -> dict[str, Any]:
        body = self.get_json_body()
        if not isinstance(body, dict) or not isinstance(body.get("folder"), str):
            raise web.HTTPError(400, "The request must name a folder.")
        return body

    def folder(self) -> Path:
        """As the server's own file requests do, it allows nothing above the root."""
        root = Path(self.contents_manager.root_dir)
        folder = Path(os.path.normpath(root / self.body()["folder"].strip("/")))
        if not folder.is_relative_to(root) or not os.path.isdir(folder):  # noqa: PTH112
            raise web.HTTPError(404, "There is no such folder.")
        return folder


class CourseHandler(_FolderHandler):
    @web.authenticated
    @authorized("read")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        self.finish(await asyncio.to_thread(course_view, self.folder(), open_cells(self.body())))


class UpdateHandler(_FolderHandler):
    @web.authenticated
    @authorized("write")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        self.finish(await asyncio.to_thread(update_view, self.folder()))


class PracticeHandler(_FolderHandler):
    @web.authenticated
    @authorized("write")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        command = [sys.executable, "-P", "-m", "statelab.study.practice", str(self.folder())]
        reply = await asyncio.to_thread(lambda: subprocess.check_output(command, timeout=_SECONDS))
        self.finish(reply)


def open_cells(body: dict[str, Any]) -> dict[str, list[NotebookNode]]:
    """The cells of the notebooks whose edits are not saved, by file."""
    try:
        return {
            name: parse_notebook(json.dumps({"cells": cells}).encode(), name).cells
            for name, cells in dict(body.get("open", {})).items()
        }
    except (StatelabError, TypeError, ValueError) as error:
        raise web.HTTPError(400, "The open notebooks can't be read.") from error


def routes(base_url: str) -> list[tuple[str, type[APIHandler]]]:
    handlers: dict[str, type[APIHandler]] = {
        "course": CourseHandler,
        "update": UpdateHandler,
        "practice": PracticeHandler,
    }
    return [(url_path_join(base_url, "statelab", name), each) for name, each in handlers.items()]

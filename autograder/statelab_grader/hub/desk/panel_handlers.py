"""The requests that the course panel makes in a classroom. Both ends are installed together."""

import asyncio
import json
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from statelab.errors import StatelabError
from statelab.lab.handlers import open_cells
from statelab.locale import say

from .class_view import StudentClass
from .passwords import change_password


class ClassHandler(APIHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized("write")  # type: ignore[untyped-decorator]
    async def post(self, action: str) -> None:
        if not isinstance(body := self.get_json_body(), dict):
            raise web.HTTPError(400, "The request must be a JSON object.")
        try:
            reply = await self._act(action, body)
        except StatelabError as error:
            reply = {"error": str(error)}
        except OSError as error:
            reply = {"error": say("desk.disk", cause=error)}
        self.finish(json.dumps(reply))

    async def _act(self, action: str, body: dict[str, Any]) -> dict[str, Any]:
        own: StudentClass = self.settings["statelab_class"]
        name = str(body.get("name"))
        if action == "view":
            is_fresh = body.get("isFresh") is True
            return await asyncio.to_thread(own.view, open_cells(body), is_fresh=is_fresh)
        if action == "fetch":
            return {"told": await asyncio.to_thread(own.fetch, name)}
        if action == "feedback":
            return {"paths": await asyncio.to_thread(own.fetch_feedback, name)}
        if action == "password":
            await asyncio.to_thread(change_password, str(body.get("old")), str(body.get("new")))
            return {}
        return self._submit(own, name, is_retry=body.get("isRetry") is True)

    def _submit(self, own: StudentClass, name: str, *, is_retry: bool) -> dict[str, Any]:
        """Not on a thread, since nbgrader changes the process's folder."""
        own.require_released(name)
        # After a cut, the first request may have arrived. A second would be later, and use a try.
        if is_retry and own.is_submitted(name):
            return {}
        manager = self.settings["assignment_list_manager"]
        reply = manager.submit_assignment(own.course_id, name)
        return {} if reply["success"] else {"error": reply["value"]}


def install(server: Any) -> None:
    server.web_app.settings["statelab_class"] = StudentClass(Path(server.root_dir))
    address = url_path_join(server.base_url, "statelab/class/(view|fetch|submit|feedback|password)")
    server.web_app.add_handlers(".*$", [(address, ClassHandler)])

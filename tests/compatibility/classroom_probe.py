"""Load a classroom's configuration files as their programs would, and print what comes of it.

It is a script, because the desk reads its environment and is importable only in a classroom.
Nothing listens on a port, and the accounts exist only in this process.
"""

import asyncio
import json
import os
import pwd
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from traitlets import import_item
from traitlets.config.loader import PyFileConfigLoader


class Passwords:
    """In place of PAM. Each account's password is its name, which shows what PAM was asked."""

    async def authenticate(self, handler, data):
        return data["username"] if data["username"] == data["password"] else None


def hub(accounts):
    folder = Path(os.environ["STATELAB_HUB"])
    # JupyterHub is an extra, which the tests' environment lacks.
    sys.modules["jupyterhub"] = mock.Mock()
    sys.modules["jupyterhub.auth"] = mock.Mock(PAMAuthenticator=Passwords)
    sys.modules["jupyterhub.spawner"] = mock.Mock(LocalProcessSpawner=object)
    entries = {
        name: pwd.struct_passwd((name, "x", 5000, 5000, "", str(folder / "home" / login), ""))
        for login, name in accounts.items()
    }
    pwd.getpwnam = entries.__getitem__
    c = PyFileConfigLoader("jupyterhub_config.py", str(folder)).load_config()

    def log_in(login, password):
        data = {"username": login, "password": password}
        return asyncio.run(c.JupyterHub.authenticator_class().authenticate(None, data))

    spawner = c.JupyterHub.spawner_class()
    spawner.user = SimpleNamespace(name="teacher")
    return {
        "url": c.JupyterHub.bind_url,
        "services": c.JupyterHub.services,
        "logins": {login: log_in(login, name) for login, name in accounts.items()},
        "teacher": spawner.user_env({}),
    }


def desk(routes):
    from jupyter_server.serverapp import ServerApp
    from nbgrader.apps import NbGrader
    from tornado.httputil import HTTPServerRequest
    from tornado.web import RequestHandler

    async def handlers():
        server = ServerApp.instance()
        server.initialize([], new_httpserver=False)
        found = {}
        for route in routes:
            method, path = route.split()
            request = HTTPServerRequest(method, path, connection=mock.Mock())
            handler = server.web_app.find_handler(request).handler_class
            if getattr(handler, method.lower()) is not getattr(RequestHandler, method.lower()):
                found[route] = handler.__module__.partition(".")[0]
        return found

    app = NbGrader()
    app.load_config_file()
    c = app.config
    classes = {
        step: import_item(name) if isinstance(name, str) else name
        for step, name in c.ExchangeFactory.items()
    }
    return {
        "course": c.CourseDirectory.course_id,
        "exchange": c.Exchange.root,
        "steps": {step: each.__module__.partition(".")[0] for step, each in classes.items()},
        "routes": asyncio.run(handlers()),
    }


if __name__ == "__main__":
    answer = {"hub": hub, "desk": desk}[sys.argv[1]](json.loads(sys.argv[2]))
    Path(sys.argv[3]).write_text(json.dumps(answer, default=str), encoding="utf-8")

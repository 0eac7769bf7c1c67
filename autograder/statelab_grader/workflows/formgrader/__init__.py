"""What statelab adds to Formgrader: late penalties in its lists, and a history of its grades."""

import sys


def extend_running_server() -> None:
    """A course's configuration is all that Formgrader loads of ours, so `configure` calls this."""
    module = sys.modules.get("jupyter_server.serverapp")
    if module and module.ServerApp.initialized():
        server = module.ServerApp.instance()
        if hasattr(server, "web_app"):
            from statelab_grader.workflows.formgrader.handlers import install

            install(server)

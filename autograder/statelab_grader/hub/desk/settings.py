"""The configuration of a student's server and of Formgrader. Their config files only call this."""

import os
from typing import Any

_NBGRADER = "nbgrader.server_extensions"


def student_server(c: Any) -> None:
    replaced = ("assignment_list", "validate_assignment", "formgrader")
    _server(c, without=[f"{_NBGRADER}.{name}" for name in replaced])
    c.ServerApp.jpserver_extensions |= {"statelab.lab": True, "statelab_desk": True}


def formgrader_server(c: Any) -> None:
    _server(c, without=[f"{_NBGRADER}.assignment_list"])
    framed_by_jupyterlab = {"Content-Security-Policy": "frame-ancestors 'self'"}
    c.ServerApp.tornado_settings = {"headers": framed_by_jupyterlab}


def student_nbgrader(c: Any) -> None:
    if _exchange_is_a_folder(c):
        c.ExchangeFactory.submit = "statelab_desk.submitting.Submit"
        c.ExchangeFactory.fetch_assignment = "statelab_desk.fetching.Fetch"
        # The account has another name. Collecting checks this one against the folder's owner.
        c.CourseDirectory.student_id = os.environ["JUPYTERHUB_USER"]


def formgrader_nbgrader(c: Any) -> None:
    c.FormgradeExtension.debug = False
    c.ExchangeCollect.update = True
    if _exchange_is_a_folder(c):
        c.ExchangeFactory.collect = "statelab_grader.hub.collecting.Collect"
        c.ExchangeFactory.release_assignment = "statelab_grader.hub.publishing.ReleaseAssignment"
        c.ExchangeFactory.release_feedback = "statelab_grader.hub.publishing.ReleaseFeedback"


def _server(c: Any, without: list[str]) -> None:
    # Any account on the machine could listen to a kernel's TCP ports, but not to its sockets.
    c.KernelManager.transport = "ipc"
    c.ServerApp.terminado_settings = {"shell_command": ["/bin/bash"]}
    c.LabApp.extension_manager = "readonly"
    c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
    c.LabApp.news_url = None
    unused = ["jupyter_lsp", "jupyterlab_jupytext", "notebook", f"{_NBGRADER}.course_list"]
    c.ServerApp.jpserver_extensions = dict.fromkeys([*unused, *without], False)


def _exchange_is_a_folder(c: Any) -> bool:
    """Configure the exchange. If it is no folder, it is ngshare's address."""
    exchange = os.environ["STATELAB_EXCHANGE"]
    c.CourseDirectory.course_id = os.environ["STATELAB_COURSE"]
    if exchange.startswith("/"):
        c.Exchange.root = exchange
        return True
    from .remote import use_ngshare

    use_ngshare(c, exchange)
    return False

"""A JupyterHub classroom for one course. Its interface is `statelab hub`, and `configure`."""

from typing import Any

__all__ = ["configure"]


def configure(c: Any, *, idle_minutes: float = 60) -> None:
    """A classroom's `jupyterhub_config.py` calls this. Settings after the call take precedence."""
    from statelab_grader.hub.configuration import configure_hub

    configure_hub(c, idle_minutes)

"""What a classroom adds to each JupyterLab.

It is installed by itself, as `statelab_desk`, where students can read it. So it imports `statelab`
and nbgrader, and never the grader.
"""

import os
from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    from statelab.locale import DEFAULT_LANGUAGE, catalogue, current_language, set_language

    from . import handlers

    set_language(os.environ.get("STATELAB_LANGUAGE", DEFAULT_LANGUAGE))
    handlers.install(server)
    if has_class := "STATELAB_CLASS" in os.environ:  # a cluster has no class service
        from . import panel_handlers

        panel_handlers.install(server)
    page = server.web_app.settings.setdefault("page_config_data", {})
    page["statelabDesk"] = {
        "formgrader": os.environ.get("STATELAB_FORMGRADER"),
        "classPage": os.environ.get("STATELAB_CLASS_PAGE"),
        "hasClass": has_class,
        "language": current_language(),
        "wording": catalogue.section("panel") | catalogue.section("desk.page"),
    }

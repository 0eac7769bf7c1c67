"""Puts the tracing tools, and nothing of the course, into the light wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = (
    *("contract", "diagnosis", "locale", "recording", "templates", "viewer", "py.typed"),
    *("__init__.py", "errors.py", "files.py", "lazy.py", "rendering.py", "versions.py"),
    *("apps.py", "chat.py", "run.py", "viewing.py", "coroutines.py"),
    *("light_cli.py", "showing.py", "pytest_plugin.py", "suites.py"),
    *(f"checking/{name}.py" for name in ("__init__", "expectations", "explaining", "lookalikes")),
    *(f"checking/{name}.py" for name in ("matching", "outcome", "wording")),
)


class TracingTools(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root).parent / "course" / "statelab"
        build_data["force_include"] |= {str(package / part): f"statelab/{part}" for part in PARTS}
        build_data["force_include"][str(Path(self.root, "__main__.py"))] = "statelab/__main__.py"

"""The best that macOS offers: a profile for its `sandbox-exec`. The last rule that fits wins."""

import json
from pathlib import Path

from statelab_grader.paths import PACKAGE
from statelab_grader.sandbox.policy import Policy, hidden_paths, visible_paths

PROGRAM = Path("/usr/bin/sandbox-exec")


def command(policy: Policy, scratch: Path) -> list[str]:
    """What to put before a command, to keep it from the network and the course."""
    # Unlike a fork, a new interpreter has yet to import the grader's code. The lessons stay hidden.
    reading = dict.fromkeys((path.resolve() for path in visible_paths()), "allow")
    reading |= dict.fromkeys([Path.home().resolve(), *hidden_paths(policy)], "deny")
    reading |= {PACKAGE.parent: "allow", PACKAGE: "allow", PACKAGE / "solutions": "deny"}
    reading[scratch.resolve()] = "allow"
    rules = ["(version 1)", "(allow default)", "(deny network*)", "(deny file-write*)"]
    rules += [f"(allow file-write* {_subpath(path)})" for path in (Path("/dev/null"), scratch)]
    rules += [f"({reading[path]} file-read-data {_subpath(path)})" for path in sorted(reading)]
    return [str(PROGRAM), "-p", "\n".join(rules)]


def _subpath(path: Path) -> str:
    return f"(subpath {json.dumps(str(path.resolve()), ensure_ascii=False)})"

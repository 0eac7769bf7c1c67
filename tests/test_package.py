import re
import subprocess
import sys
from pathlib import Path

from statelab import audit, trace
from support.graphs import line

SCRIPT = """
import sys
import statelab.cli, statelab.viewer.page
assert "langgraph" not in sys.modules
from statelab import *
import statelab
assert all(name in dir(statelab) for name in statelab.__all__)
assert callable(timeline) and statelab.timeline is timeline
"""


def test_the_public_names_load_on_first_use_whatever_was_imported_before():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)


def test_what_the_package_returns_has_only_the_documented_attributes():
    graph = line(a=lambda state: {"unknown": 1})
    run, contract = trace(graph, {}), audit(graph)
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"`(?:Run\.)?(\w+)[`(]", page))
    parts = run.steps[0], run.findings[0], contract.keys["trail"], contract.concerns[0]
    for item in (run, contract, *parts):
        assert {name for name in dir(item) if not name.startswith("_")} <= documented

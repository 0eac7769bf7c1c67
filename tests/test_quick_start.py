"""What the quicker start assumes of jsonschema. Each test needs a new process."""

import subprocess
import sys

import pytest

UNLOADED = """
import sys
assert "jsonschema" in sys.modules
assert not {"lark", "rfc3987_syntax"} & sys.modules.keys()
"""
SERVER = """
import gc
from statelab.quick_start import importing_quickly
with importing_quickly():
    assert not gc.isenabled()
    import jupyter_server.serverapp, statelab_grader.hub.desk.handlers
    jupyter_server.serverapp.ServerApp().init_event_logger()
assert gc.isenabled()
"""
OWN_CODE = """
import statelab.notebook_file
from jsonschema import FormatChecker
assert FormatChecker().conforms("urn:example:state", "iri")
assert not FormatChecker().conforms("no iri", "iri")
"""
STARTS = {
    "a server": SERVER,
    "a lesson": "from statelab import begin",
    "the sandbox": "import statelab_grader.kernel.process",
    "statelab check": "import statelab.commands.check_report",
    "statelab update": "import statelab.study.renewing",
}


@pytest.mark.parametrize("start", STARTS)
def test_starting_builds_no_parser_for_iris(start):
    subprocess.run([sys.executable, "-c", STARTS[start] + UNLOADED], check=True)


def test_a_students_own_code_can_still_check_an_iri():
    subprocess.run([sys.executable, "-c", OWN_CODE], check=True)

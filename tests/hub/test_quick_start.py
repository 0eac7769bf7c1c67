"""What a classroom's quicker start assumes of jsonschema. Each test needs a new process."""

import subprocess
import sys

from statelab_grader.hub.classroom import fill_template


def run_after_import(code):
    start = fill_template("kernel_startup.txt").replace("statelab_desk", "statelab_grader.hub.desk")
    subprocess.run([sys.executable, "-c", f"{start}\nimport gc, sys\n{code}"], check=True)


def test_a_server_checks_no_iri_as_it_starts_and_then_collects_garbage_again():
    run_after_import(
        "from statelab_grader.hub.desk.quick_start import pause_garbage_collection\n"
        "with pause_garbage_collection():\n"
        "    assert not gc.isenabled()\n"
        "    import jupyter_server.serverapp, statelab_grader.hub.desk.handlers\n"
        "    jupyter_server.serverapp.ServerApp().init_event_logger()\n"
        "assert gc.isenabled()\n"
        "assert not {'lark', 'rfc3987_syntax'} & sys.modules.keys()"
    )


def test_a_students_own_code_can_still_check_an_iri():
    run_after_import(
        "from jsonschema import FormatChecker\n"
        "assert FormatChecker().conforms('urn:example:state', 'iri')\n"
        "assert not FormatChecker().conforms('no iri', 'iri')\n"
        "assert 'lark' in sys.modules"
    )

import compileall
import gc
from pathlib import Path

import pytest

import statelab
import statelab_grader
from support.browser import browser, jupyterlab, jupyterlab_server, page
from support.courses import course, grade, pristine_course, sandbox

pytest.register_assert_rewrite("support.twins")

# Here, and in no folder below: pytest makes a fixture anew for each file that imports it.
__all__ = [
    "browser",
    "course",
    "grade",
    "jupyterlab",
    "jupyterlab_server",
    "page",
    "pristine_course",
    "sandbox",
]


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "slow: runs JupyterLab, pip, nbgrader's commands or whole lessons"
    )
    if not hasattr(config, "workerinput"):
        # With PYTHONDONTWRITEBYTECODE set, each kernel and command would compile the source anew.
        for package in (statelab, statelab_grader):
            compileall.compile_dir(Path(package.__file__).parent, quiet=2)


def pytest_collection_finish():
    gc.freeze()  # or else each full collection goes through all that the tests import

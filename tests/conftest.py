import compileall
import gc
from pathlib import Path

import pytest

import statelab
import statelab_grader
from support.browser import browser, jupyterlab, jupyterlab_server, page

pytest.register_assert_rewrite("support.twins")

__all__ = ["browser", "jupyterlab", "jupyterlab_server", "page"]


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

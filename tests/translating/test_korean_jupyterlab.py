"""`statelab start --lang ko`, in a browser."""

import sys

import pytest
from playwright.sync_api import expect

from statelab.notebook_file import read_notebook, statelab_metadata
from support.starting import started

pytestmark = pytest.mark.slow


def test_the_notebooks_and_the_menus_are_korean(page, tmp_path):
    folder = tmp_path / "내 강좌"
    with started([sys.executable, "-m", "statelab"], tmp_path, folder, "--lang", "ko") as lab:
        lab.open(page, "index.ipynb")
        expect(page.get_by_role("menuitem", name="커널", exact=True)).to_be_visible()
    assert {
        statelab_metadata(read_notebook(path))["language"] for path in folder.glob("*.ipynb")
    } == {"ko"}

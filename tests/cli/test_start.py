import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from typer.testing import CliRunner

from statelab.cli import application
from statelab.commands import start
from statelab.errors import StatelabError
from support.starting import started

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """Run the command in an empty folder, up to the point at which JupyterLab would take over."""
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(start, "_open_jupyterlab", lambda at, _, rest: calls.append((at, rest)))

    def run(*arguments):
        CliRunner().invoke(application(), ["start", *map(str, arguments)], catch_exceptions=False)
        return calls.pop()

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}


def test_a_learner_gets_the_checkouts_current_notebooks(opened, tmp_path):
    assert opened() == (tmp_path / "my-course", [])
    assert contents(tmp_path / "my-course") == contents(CHECKOUT / "notebooks/en") != {}


def test_starting_again_restores_what_is_missing_and_overwrites_nothing(opened):
    folder, _ = opened("내 강좌")
    first = min(folder.glob("*.ipynb"))
    first.write_text("my work")
    expected = contents(folder)
    (folder / "index.ipynb").unlink()
    opened("내 강좌")
    assert contents(folder) == expected
    assert {path.suffix for path in folder.iterdir()} == {".ipynb"}


@pytest.mark.parametrize("note", ["", "My own note"])
def test_the_index_gains_new_lessons_unless_the_learner_has_written_in_it(opened, note):
    path = opened()[0] / "index.ipynb"
    index = nbformat.read(path, as_version=4)
    index.cells[0].source = "# An older index"
    index.cells.append(nbformat.v4.new_markdown_cell(note))
    nbformat.write(index, path)
    opened()
    assert ("An older index" in path.read_text(encoding="utf-8")) == bool(note)


def test_starting_inside_the_course_opens_it_and_makes_no_second_copy(opened, monkeypatch):
    folder, _ = opened()
    monkeypatch.chdir(folder)
    assert opened() == (folder, [])


@pytest.mark.parametrize(
    ("typed", "name", "options"),
    [
        ("--port 9999", "my-course", "--port 9999"),
        ("mine --port 9999 --lang en --no-browser", "mine", "--port 9999 --no-browser"),
        ("--no-browser mine --ip=127.0.0.1", "mine", "--no-browser --ip=127.0.0.1"),
    ],
)
def test_other_options_go_to_jupyterlab(opened, tmp_path, typed, name, options):
    assert opened(*typed.split()) == (tmp_path / name, options.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--lang", "xx"], "no notebooks in `xx`"),
        (["--lang", "../en"], "no notebooks in"),
        (["file"], "is a file"),
        (["file/inside"], "can't be copied"),
        ([CHECKOUT / "notebooks/en"], "original notebooks"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(opened, tmp_path, arguments, cause):
    (tmp_path / "file").touch()
    with pytest.raises(StatelabError, match=cause):
        opened(*arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.slow
def test_jupyterlab_opens_on_the_index_offline_with_its_own_kernel_and_no_instructor_menu(
    page, tmp_path
):
    (other := tmp_path / "data/kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Other"}))
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    with started([sys.executable, "-m", "statelab"], tmp_path, tmp_path / "mine") as lab:
        page.goto(f"{lab.url}?token={lab.token}")
        page.locator(".jp-Notebook table a[href*='.ipynb']").first.wait_for()
        assert "Nbgrader" not in page.locator("#jp-MainMenu").inner_text()
        assert page.locator(".jp-Notification-Toast-info, .Toastify__toast").count() == 0
        notebook = lab.open(page, lab.create("which.ipynb", "import sys\nprint(sys.prefix)"))
        assert notebook.run(0).locator(".jp-OutputArea-output").inner_text().strip() == sys.prefix

    assert {urlsplit(url).hostname for url in requests if url.startswith("http")} == {"127.0.0.1"}
    assert not [url for url in requests if "/api/news" in url or "/api/update" in url]

"""Where the two packages meet, and the module paths that are held as strings."""

import ast
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import get_args

import pytest
from traitlets import import_item

from statelab_grader import lms, statelab_api
from statelab_grader.course.folder import open_course
from statelab_grader.hub import desk


def test_every_declared_name_exists():
    nodes = ast.walk(ast.parse(Path(statelab_api.__file__).read_bytes()))
    names = [node.name for node in nodes if isinstance(node, ast.alias)]
    assert "Outcome" in names
    assert [name for name in names if not hasattr(statelab_api, name)] == []
    assert not hasattr(statelab_api, "undeclared")


@pytest.mark.parametrize("older", ["statelab", "statelab-grader"])
@pytest.mark.parametrize(
    "arguments",
    [["-m", "statelab", "--help"], ["-c", "import statelab_grader as g; g.configure(None)"]],
    ids=["command", "nbgrader"],
)
def test_packages_from_two_releases_say_so(tmp_path, older, arguments):
    installed = metadata.distribution(older)
    copy = shutil.copytree(installed._path, tmp_path / installed._path.name)
    about = (copy / "METADATA").read_text("utf-8")
    (copy / "METADATA").write_text(about.replace(installed.version, "0.0.9", 1), "utf-8")
    done = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    last_line = done.stderr.splitlines()[-1]
    assert all(words in last_line for words in ("0.0.9", installed.version, "the same release"))


def test_help_loads_neither_langgraph_nor_nbgrader():
    script = (
        "import sys, statelab.cli\n"
        "commands = statelab.cli.application().registered_commands\n"
        "assert 'grade' in [command.callback.__name__ for command in commands]\n"
        "assert not {'langgraph', 'nbgrader'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_classes_that_the_desk_names_exist():
    settings = Path(desk.__file__).with_name("settings.py").read_text("utf-8")
    names = re.findall(r'"(statelab_(?:grader|desk)\.[\w.]+)"', settings)
    assert len(names) == 5
    assert all(import_item(name.replace("statelab_desk", desk.__name__)) for name in names)


def test_each_format_of_export_is_an_lms(tmp_path):
    (tmp_path / "nbgrader_config.py").touch()
    assert sorted(get_args(lms.LmsName)) == sorted(lms.every_lms(open_course(tmp_path)))

import subprocess
import sys
from importlib import metadata

import pytest
from typer.testing import CliRunner

from statelab import cli
from statelab.errors import StatelabError


def test_bad_input_gets_its_message_and_no_traceback(tmp_path):
    command = [sys.executable, "-m", "statelab", "start", "one", "two"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Name one folder") and result.stderr.count("\n") == 1


def test_version_is_that_of_the_installed_package():
    result = CliRunner().invoke(cli.application(), ["--version"])
    assert result.output == f"statelab {metadata.version('statelab')}\n"


def test_an_add_on_that_fails_to_load_is_named_and_leaves_the_learners_commands(
    monkeypatch, capsys
):
    broken = metadata.EntryPoint("broken", "no_such_package:register", cli.ENTRY_POINTS)
    monkeypatch.setattr(metadata, "entry_points", lambda group: [broken])
    commands = cli.application().registered_commands
    assert [command.callback.__name__ for command in commands] == [
        "start",
        "check",
        "progress",
        "update",
        "translate",
        "show",
    ]
    assert "no_such_package" in capsys.readouterr().err


@pytest.mark.parametrize("words", [["init", "class", "--lang", "ko"], ["hub", "start", "-h"]])
def test_without_the_grader_its_first_commands_say_what_to_install(monkeypatch, words):
    monkeypatch.setattr(metadata, "entry_points", lambda group: [])
    with pytest.raises(StatelabError, match=f"`statelab {words[0]}` comes with .* statelab-grader"):
        cli.application()(words)

"""How the sandbox chooses its confinement when a start goes wrong."""

from types import ModuleType

import pytest
from tests.support.courses import SMALL_LIMITS, linux_only

from statelab_grader.sandbox.client import Sandbox
from statelab_grader.sandbox.policy import Policy

pytestmark = linux_only

PROGRAM = """
import os
from pathlib import Path
from statelab_grader.sandbox import wire

class Program:
    def take_snapshot(self):
        pass

    def run(self, channel, scratch, limits):
        {in_fork}
        wire.send_reply(channel, ready=True)
        os._exit(0)

def start():
    starts = Path(__file__).with_name("starts")
    starts.write_text(starts.read_text() + "+")
    if len(starts.read_text()) <= {deaths}:
        os._exit(1)
    return Program()
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    def open_with(deaths=0, in_fork="pass"):
        (tmp_path / "starts").write_text("")
        (tmp_path / "program.py").write_text(PROGRAM.format(deaths=deaths, in_fork=in_fork))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        with Sandbox(ModuleType("program")) as sandbox:
            sandbox.open(Policy(SMALL_LIMITS))
        return sandbox

    return open_with


def test_a_process_that_dies_once_costs_no_protection(opened, sandbox):
    after_a_death = opened(deaths=1)
    assert (after_a_death.missing, after_a_death.cause) == (sandbox.missing, sandbox.cause)


def test_a_process_that_always_dies_is_given_up(opened):
    sandbox = opened(deaths=99)
    assert "files" in sandbox.missing
    assert sandbox.cause


def test_any_error_while_a_fork_is_set_up_is_named(opened, sandbox):
    if sandbox.missing:
        pytest.skip("the cause names the first thing that this system lacks")
    assert "MemoryError" in opened(in_fork="raise MemoryError").cause

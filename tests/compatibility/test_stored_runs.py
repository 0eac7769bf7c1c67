"""Runs that release 1 saved."""

import pytest

from compatibility.observing import RELEASE_1, run_figures, stored
from statelab import Run, expect, timeline

THEN = stored("runs.json")


@pytest.mark.parametrize("name", THEN)
def test_a_saved_run_loads_whole_and_can_be_saved_again(name, tmp_path):
    run = Run.load(RELEASE_1 / "runs" / name)
    assert run_figures(run) == THEN[name]
    run.save(tmp_path / name)
    assert run_figures(Run.load(tmp_path / name)) == THEN[name]


def test_a_saved_run_is_drawn_with_its_subgraph_and_can_be_checked():
    run = Run.load(RELEASE_1 / "runs/subgraph.json")
    page = run.to_html()
    assert "look_up" in page and "It is 8." in page
    assert timeline(run, step=2).step == 2
    expect(run, {"seen": {1, 2}}, visited=["ask", "research", "reply"], finding="unknown-key")

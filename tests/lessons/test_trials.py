import pytest

from statelab_grader.lessons.verify.trials import CAN_FORK, Trial, TrialSettings, run_trials

FORK = pytest.param(True, marks=pytest.mark.skipif(not CAN_FORK, reason="only Linux forks"))


@pytest.mark.parametrize("fork", [FORK, False])
def test_trials_see_only_their_part_of_the_trunk_and_an_endless_one_costs_only_itself(fork):
    trunk = ["import asyncio, pathlib\nitems = [1]", "await asyncio.to_thread(items.append, 2)"]
    trials = [
        Trial(1, ("assert items == [1]\nitems.append(9)\npathlib.Path('made').touch()",)),
        Trial(1, ("1", "while True: pass", "2")),
        Trial(1, ("assert items == [1] and not pathlib.Path('made').exists()", "items[5]")),
        Trial(2, ("assert await asyncio.to_thread(sum, items) == 3",)),
    ]
    trunk_runs, runs = run_trials(trunk, trials, TrialSettings(seconds_per_cell=2, fork=fork))
    assert [run.error for run in trunk_runs] == ["", ""]
    assert [[run.error for run in trial] for trial in runs] == [
        [""],
        [""],
        ["", "IndexError: list index out of range"],
        [""],
    ]


@pytest.mark.skipif(not CAN_FORK, reason="only Linux forks")
def test_whatever_a_notebook_would_show_in_red_is_reported():
    cells = [
        "print('plain output is fine')",
        "import logging\nlogging.getLogger('library').warning('logged')",
        "import warnings\nwarnings.warn('going away', DeprecationWarning)",
        "class Shy:\n    def _repr_html_(self):\n        raise ValueError('no')\nShy()",
    ]
    runs, _ = run_trials(cells, [], TrialSettings(seconds_per_cell=60))
    assert [(run.noise, run.error) for run in runs] == [
        ("", ""),
        ("logged", ""),
        ("DeprecationWarning: going away", ""),
        ("", "ValueError: no"),
    ]

"""The runs that an exercise's checks make of the learner's answer, and of the model answer."""

import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython.display import display

from statelab.checking import session
from statelab.recording.model import Recording
from statelab.recording.storage import from_data, to_data
from statelab.study.kernel import SECONDS_TO_START, new_kernel

_MIME_TYPE = "application/vnd.statelab.recording+json"


def runs_in_namespace(checks: Sequence[str], namespace: dict[str, Any]) -> list[list[Recording]]:
    """For each check, the runs that it made until it ended. It leaves no verdict and no name."""
    runs = []
    for source in checks:
        session.current.recordings = []
        with contextlib.suppress(Exception), session.watching(lambda outcome: None, quiet=True):
            exec(source, dict(namespace))
        runs.append(session.current.recordings)
    return runs


def runs_in_new_kernel(cells: Sequence[str], checks: Sequence[str]) -> list[list[Recording]]:
    """In a kernel and a folder of its own, so that nothing of the learner's is used or changed."""
    last = f"from {__name__} import display_runs\ndisplay_runs({list(checks)!r}, globals())"
    with (
        tempfile.TemporaryDirectory(prefix="statelab-", ignore_cleanup_errors=True) as folder,
        new_kernel(Path(folder, "answer.ipynb"), {"NBGRADER_EXECUTION": "autograde"}) as kernel,
    ):
        for source in (*cells, last):
            reply = kernel.execute(source, [_MIME_TYPE], SECONDS_TO_START)
    shown = reply.displayed[_MIME_TYPE]
    return [[from_data(Recording, run) for run in each["runs"]] for each in shown]


def display_runs(checks: Sequence[str], namespace: dict[str, Any]) -> None:
    for runs in runs_in_namespace(checks, namespace):
        display({_MIME_TYPE: {"runs": list(map(to_data, runs))}}, raw=True)

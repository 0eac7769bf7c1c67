"""On a class's hub, each verdict goes to the instructor's live view. A check never waits for it."""

import contextlib
import os
import queue
import threading
from dataclasses import replace
from functools import cache

from statelab import class_link
from statelab.checking.outcome import Outcome
from statelab.recording.storage import to_data

SOCKET_VARIABLE = "STATELAB_LIVE"
MAX_WAITING = 100


def share(lesson: str, outcome: Outcome) -> None:
    # The socket is gone while the instructor has the live view turned off.
    if (path := os.environ.get(SOCKET_VARIABLE)) and os.path.lexists(path):
        with contextlib.suppress(queue.Full):
            _outbox(path).put_nowait((lesson, outcome))


@cache
def _outbox(path: str) -> queue.Queue[tuple[str, Outcome]]:
    outbox: queue.Queue[tuple[str, Outcome]] = queue.Queue(MAX_WAITING)

    def send_all() -> None:
        while True:
            with contextlib.suppress(Exception):  # a traceback would land in the learner's cell
                class_link.ask(path, _message(*outbox.get()))

    threading.Thread(target=send_all, daemon=True).start()
    return outbox


def _message(lesson: str, outcome: Outcome) -> dict[str, object]:
    """A report that is too large goes without its run, or not at all."""
    verdict: dict[str, object] = {"lesson": lesson, "check": outcome.check}
    verdict["status"] = outcome.status
    for report in (
        (outcome.report, replace(outcome.report, recording=None)) if outcome.report else ()
    ):
        message = verdict | {"report": to_data(report)}
        if len(class_link.encode(message)) <= class_link.MAX_REQUEST_BYTES:
            return message
    return verdict

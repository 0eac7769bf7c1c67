"""One thread makes every change to the course, in turn, and keeps the view of the term current."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from statelab_grader.course.folder import Course, open_course
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.service import on_submit
from statelab_grader.hub.service.actions import Progress
from statelab_grader.hub.service.term import TermView, read_term, term_version
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError

Work = Callable[[Course, Progress], list[str]]

POLL_SECONDS = 1.0
RETRY_SECONDS = 60  # after grading on submit has failed
MAX_WAITING = 20
MAX_KEPT = 6


@dataclass
class Job:
    title: str
    work: Work
    is_listed: bool = True  # on everyone's page; not so for a password
    is_running: bool = False
    done: int = 0
    count: int = 0
    has_failed: bool = False
    ended: float = 0.0
    lines: Future[list[str]] = field(default_factory=Future)


class Worker:
    def __init__(self, room: Classroom) -> None:
        self.term: TermView | None = None  # the last that could be read
        self.problem = ""  # why the present one can't
        self.jobs: deque[Job] = deque(maxlen=MAX_WAITING + MAX_KEPT)
        self.changes = 0  # it rises whenever the course may have changed
        self._room = room
        self._queue: queue.Queue[Job] = queue.Queue(MAX_WAITING)
        self._version: object = None
        self._inbox_version: object = None
        self._retry_at = 0.0

    def start(self) -> None:
        threading.Thread(target=self._work_forever, daemon=True).start()

    def submit(self, job: Job) -> Job:
        try:
            self._queue.put_nowait(job)
        except queue.Full:
            raise user_error("class_page.refused.busy") from None
        if job.is_listed:
            self.jobs.append(job)
        return job

    def step(self) -> None:
        """Do what is waiting, or wait a moment for something."""
        self._refresh()
        self._grade_new_work()
        try:
            job = self._queue.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return
        self._run(job)

    def _work_forever(self) -> None:
        while True:
            try:
                self.step()
            except Exception:  # the page and the panels must outlive any one fault
                logging.exception("The class service failed")
                time.sleep(POLL_SECONDS)

    def _run(self, job: Job) -> None:
        def progress(done: int, count: int) -> None:
            job.done, job.count = done, count

        job.is_running = True
        try:
            lines = job.work(open_course(self._room.course), progress)
        except Exception as error:
            job.has_failed, lines = True, [_cause(error)]
        self._refresh(is_forced=True)
        job.ended = time.time()
        job.lines.set_result(lines)

    def _refresh(self, *, is_forced: bool = False) -> None:
        version = term_version(self._room, self.term.course if self.term else None)
        if version == self._version and not is_forced:
            return
        self._version = version
        try:
            self.term, self.problem = read_term(), ""
        except Exception as error:
            self.problem = _cause(error)
        self.changes += 1

    def _grade_new_work(self) -> None:
        version = (self._room.inbox.stat().st_mtime_ns, self.changes)
        is_new = version != self._inbox_version and time.time() >= self._retry_at
        if self.term is None or self.problem or not is_new:
            return
        self._inbox_version = version
        for name, deliveries in on_submit.waiting(self.term).items():
            work = partial(on_submit.grade_and_return, assignment=name, deliveries=deliveries)
            job = Job(say("class_page.job.on_submit", assignment=name), work)
            self.jobs.append(job)
            self._run(job)
            if job.has_failed:
                self._retry_at = time.time() + RETRY_SECONDS


def _cause(error: Exception) -> str:
    if isinstance(error, StatelabError):
        return str(error)
    logging.error("A job of the class service failed", exc_info=error)
    return say("class_page.refused.unexpected", cause=f"{type(error).__name__}: {error}")

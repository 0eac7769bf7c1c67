"""What the class service holds while it runs, and its two sockets for students."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Any

from statelab_grader.hub import sockets
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.service.class_status import ClassStatus, class_status
from statelab_grader.hub.service.live import Live
from statelab_grader.hub.service.student_view import own_paper, student_view
from statelab_grader.hub.service.term import TermView
from statelab_grader.hub.service.worker import Worker
from statelab_grader.locale import say, user_error
from statelab_grader.statelab_api import StatelabError, write_file

MIN_STATUS_SECONDS = 3.0


def _utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Service:
    def __init__(self, room: Classroom) -> None:
        self.room, self.worker, self.live = room, Worker(room), Live()
        self._live_server: asyncio.Server | None = None
        self._off_mark = room.course / ".statelab/live-view-off"
        self._status: asyncio.Task[ClassStatus] | None = None
        self._status_changes, self._status_expiry = 0, 0.0

    @property
    def is_live(self) -> bool:
        return self._live_server is not None

    @property
    def term(self) -> TermView:
        if self.worker.term is None:
            raise StatelabError(self.worker.problem or say("class_page.starting"))
        return self.worker.term

    async def start(self) -> None:
        self.worker.start()
        await self.set_live(not self._off_mark.exists())
        self._server = await sockets.serve(self.room.class_socket, self._answer_student)

    async def set_live(self, is_on: bool) -> None:
        """Turning it off forgets everything, and leaves kernels nowhere to send to."""
        if is_on:
            self._off_mark.unlink(missing_ok=True)
            if self._live_server is None:
                path = self.room.live_socket
                self._live_server = await sockets.serve(path, self._take_verdict)
            return
        if self._live_server:
            self._live_server.close()
        self._live_server, self.live = None, Live()
        self.room.live_socket.unlink(missing_ok=True)
        write_file(self._off_mark, b"")

    async def status(self) -> ClassStatus:
        """Reading a large class takes seconds, so all open pages share one reading."""
        is_old = self._status_changes != self.worker.changes or time.time() > self._status_expiry
        if self._status is None or (self._status.done() and is_old):
            self._status_changes = self.worker.changes
            self._status = asyncio.create_task(self._read_status(self.term))
        return await asyncio.shield(self._status)

    async def _read_status(self, term: TermView) -> ClassStatus:
        began = time.time()
        try:
            return await asyncio.to_thread(class_status, term, _utc_now())
        finally:
            self._status_expiry = time.time() + max(MIN_STATUS_SECONDS, 10 * (time.time() - began))

    def _login(self, uid: int) -> str:
        if self.worker.term is None or (login := self.term.owners.get(uid)) is None:
            raise user_error("class_page.starting")  # a student is not told of the course's faults
        return login

    async def _answer_student(self, uid: int, request: dict[str, Any]) -> object:
        login = self._login(uid)
        if "paper" in request:
            return {
                "paper": await asyncio.to_thread(own_paper, self.term, login, str(request["paper"]))
            }
        view = await asyncio.to_thread(student_view, self.term, login, _utc_now())
        return view | {"isLive": self.is_live}

    async def _take_verdict(self, uid: int, message: dict[str, Any]) -> object:
        login, lesson = self._login(uid), str(message.get("lesson"))
        term = self.term
        student, is_released = term.student_of(login), lesson in term.released
        if self.is_live and student in term.students and is_released and lesson in term.assignments:
            self.live.add(student, term.assignments[lesson], message, time.time())
        return {}

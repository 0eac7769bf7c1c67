"""Serves requests on a Unix socket, where the system says which account is asking."""

import asyncio
import contextlib
import json
import socket
import struct
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from statelab_grader.statelab_api import MAX_REQUEST_BYTES, StatelabError, encode

Answer = Callable[[int, dict[str, Any]], Awaitable[object]]  # from a user id and a request

BURST = 60  # requests from one account; Run All on the longest lesson sends a third of it
PER_SECOND = 2
MAX_OPEN = 8  # connections of one account
SECONDS_TO_SEND = 10

_CREDENTIALS = struct.Struct("iII")


class Allowance:
    """Each account's share, so that no one can crowd the others out."""

    def __init__(self) -> None:
        self._left: dict[int, tuple[float, float]] = {}  # with the time at which it was counted
        self.open: Counter[int] = Counter()

    def take(self, uid: int) -> bool:
        now = time.monotonic()
        left, then = self._left.get(uid, (BURST, now))
        left = min(BURST, left + (now - then) * PER_SECOND)
        is_allowed = left >= 1 and self.open[uid] < MAX_OPEN
        self._left[uid] = (left - 1 if is_allowed else left), now
        return is_allowed


async def serve(path: Path, answer: Answer) -> asyncio.Server:
    """Whoever can enter the socket's folder may connect."""
    allowance = Allowance()

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = writer.get_extra_info("socket")
        peer = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        _, uid, _ = _CREDENTIALS.unpack(peer)
        if not allowance.take(uid):
            writer.transport.abort()
            return
        allowance.open[uid] += 1
        try:
            with contextlib.suppress(OSError):  # time-outs among them
                if (request := await _read(reader)) is not None:
                    writer.write(encode(await _reply(answer, uid, request)))
                    writer.close()
                    await asyncio.wait_for(writer.wait_closed(), SECONDS_TO_SEND)
        finally:
            allowance.open[uid] -= 1
            writer.transport.abort()

    server = await asyncio.start_unix_server(handle, path, limit=MAX_REQUEST_BYTES, backlog=1024)
    path.chmod(0o666)
    return server


async def _read(reader: asyncio.StreamReader) -> dict[str, Any] | None:
    try:
        request = json.loads(await asyncio.wait_for(reader.readline(), SECONDS_TO_SEND))
    except (ValueError, RecursionError):  # too long, or no JSON
        return None
    return request if isinstance(request, dict) else None


async def _reply(answer: Answer, uid: int, request: dict[str, Any]) -> object:
    try:
        return await answer(uid, request)
    except StatelabError as error:
        return {"error": str(error)}

"""Messages between the grader and the processes that it starts.

Requests are pickled, since they come from the grader. Replies are lines of JSON of bounded
length, since submitted code could write them.
"""

import json
import pickle
import socket
from typing import Any

_HEADER_BYTES = 8
_MAX_REPLY_LENGTH = 8 * 1024 * 1024


def send_request(channel: socket.socket, request: object) -> None:
    data = pickle.dumps(request)
    channel.sendall(len(data).to_bytes(_HEADER_BYTES) + data)


def receive_request(channel: socket.socket) -> Any:
    size = int.from_bytes(_receive_exactly(channel, _HEADER_BYTES))
    return pickle.loads(_receive_exactly(channel, size))


def send_reply(channel: socket.socket, **fields: object) -> None:
    channel.sendall(json.dumps(fields).encode() + b"\n")


class Replies:
    def __init__(self, channel: socket.socket, received: bytes = b"") -> None:
        self._channel = channel
        self._buffer = bytearray(received)
        self.size = 0  # of all so far

    def has_more(self) -> bool:
        """Whether `next` has something to read at once, if only the end."""
        if b"\n" in self._buffer:
            return True
        self._channel.settimeout(0)
        try:
            self._channel.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            return False
        return True

    def next(self, timeout: float) -> dict[str, Any] | None:
        """The next reply, or None if it isn't whole yet. Raises EOFError if none will come."""
        if b"\n" not in self._buffer:
            self._channel.settimeout(timeout)
            try:
                received = self._channel.recv(1 << 18)
            except TimeoutError:
                return None
            except ConnectionError:
                raise EOFError from None
            if not received or len(self._buffer) > _MAX_REPLY_LENGTH:
                raise EOFError
            self._buffer += received
            self.size += len(received)
        end = self._buffer.find(b"\n")
        if end < 0:
            return None
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            raise EOFError from None
        if not isinstance(reply, dict):
            raise EOFError
        return reply


def _receive_exactly(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        received = channel.recv(min(size - len(data), 1 << 20))
        if not received:
            raise EOFError
        data += received
    return bytes(data)

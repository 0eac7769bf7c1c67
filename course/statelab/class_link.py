"""One request to a classroom's service: a line of JSON each way, over a Unix socket.

The system tells the service which account is asking, so a request carries no name or token.
"""

import json
import socket
from typing import Any

MAX_REQUEST_BYTES = 200_000


def encode(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def ask(path: str, request: object, seconds: float = 10) -> dict[str, Any]:
    """It raises `OSError` if there is no answer."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
        link.settimeout(seconds)
        link.connect(path)
        link.sendall(encode(request))
        if not (line := replies.readline()).endswith(b"\n"):
            raise ConnectionResetError("no answer")
    return dict(json.loads(line))

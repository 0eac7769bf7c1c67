"""One new interpreter for one submission, where there is no safe fork: macOS and Windows."""

import importlib
import socket
import sys
from pathlib import Path

from statelab_grader.sandbox import wire

if __name__ == "__main__":
    if sys.platform == "win32":
        channel = socket.fromshare(sys.stdin.buffer.read())
    else:
        channel = socket.socket(fileno=int(sys.stdin.buffer.read()))
    channel.setblocking(True)
    policy = wire.receive_request(channel)
    program = importlib.import_module(sys.argv[1]).start()
    program.take_snapshot()
    program.run(channel, Path.cwd(), policy.limits)

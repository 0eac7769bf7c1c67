"""A cell's outputs, kept up to a limit."""

import contextlib
import io
import os
import sys
import tempfile
from typing import Any

Output = dict[str, Any]

_MAX_PICTURE_BYTES = 500_000
_MAX_OUTPUTS = 200


class Outputs:
    def __init__(self) -> None:
        self._limit = self._room = 0
        self._picture_room = _MAX_PICTURE_BYTES
        self._kept: list[Output] = []
        self._is_cut = False

    def capture(self, limit: int) -> None:
        """Take over both streams, also from child processes and extension modules."""
        self._limit = self._room = limit
        self._raw_file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(self._raw_file.fileno(), descriptor)
        sys.stdout, sys.stderr = _Stream(self, "stdout", 1), _Stream(self, "stderr", 2)

    def write(self, name: str, text: str) -> None:
        if text := self._cut_to_fit(text):
            if self._kept and self._kept[-1].get("stream") == name:
                self._kept[-1]["text"] += text
            else:
                self._kept.append({"stream": name, "text": text})

    def display(self, data: dict[str, Any]) -> None:
        picture = data.get("image/png")
        if isinstance(picture, str) and len(picture) <= self._picture_room:
            self._picture_room -= len(picture)
            self._kept.append({"png": picture})
        elif text := self._cut_to_fit(str(data.get("text/plain", ""))):
            self._kept.append({"text": text})

    def take(self) -> list[Output]:
        self.collect_raw_output()
        kept = self._kept + ([{"cut": True}] if self._is_cut else [])
        self._kept, self._room, self._is_cut = [], self._limit, False
        self._picture_room = _MAX_PICTURE_BYTES
        return kept

    def collect_raw_output(self) -> None:
        with contextlib.suppress(OSError):
            if self._limit and self._raw_file.seek(0, os.SEEK_END):
                self._raw_file.seek(0)
                self.write("stdout", self._raw_file.read(self._limit + 1).decode(errors="replace"))
                self._raw_file.truncate(0)

    def _cut_to_fit(self, text: str) -> str:
        room = self._room if len(self._kept) < _MAX_OUTPUTS else 0
        self._is_cut |= len(text) > room
        self._room -= min(room, len(text))
        return text[:room]


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, outputs: Outputs, name: str, descriptor: int) -> None:
        self._outputs, self.name, self._descriptor = outputs, name, descriptor

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self._outputs.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need it."""

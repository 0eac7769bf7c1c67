"""Watches a submission's processes from outside, where its code can't interfere."""

import contextlib
import time
from pathlib import Path
from typing import Literal

import psutil

from statelab_grader.sandbox.limits import MEGABYTE, Limits

INTERVAL = 0.25
_MIN_SHARE = 0.02  # of the clock's time, so that a wait ends however busy the machine is

Excess = Literal["time", "memory", "processes"]


class Watch:
    """Counts time spent computing or asleep, but not waiting for a core: load changes no grade."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._pid = pid
        self._limits = limits
        self._measured_at = time.monotonic()
        self._cpu_seconds = 0.0
        self.seconds = 0.0
        self.begin_cell()

    def begin_cell(self) -> None:
        self._cell_began = time.monotonic()
        self._cell_seconds = 0.0

    def excess(self) -> Excess | None:
        now = time.monotonic()
        elapsed = now - self._measured_at
        if elapsed < INTERVAL:
            return None
        self._measured_at = now
        processes = self._processes()
        tasks, resident, cpu_seconds = 0, 0, 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                tasks += process.num_threads()
                resident += process.memory_info().rss
                cpu_seconds += sum(process.cpu_times()[:4])
        if tasks > self._limits.processes:
            return "processes"
        most = self._limits.memory_mb * MEGABYTE
        if resident > most and sum(map(_proportional_memory, processes)) > most:
            return "memory"

        busy, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        used = elapsed
        if any(map(_wants_a_core, processes)):
            used = min(elapsed, max(busy, elapsed * _MIN_SHARE))
        self.seconds += used
        self._cell_seconds += min(used, now - self._cell_began)
        return "time" if self._cell_seconds > self._limits.cell_seconds else None

    def _processes(self) -> list[psutil.Process]:
        try:
            top = psutil.Process(self._pid)
            return [top, *top.children(recursive=True)]
        except psutil.Error:
            return []


def _wants_a_core(process: psutil.Process) -> bool:
    """Whether one of its threads is running, or would be on an idle machine. Only Linux tells."""
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{process.pid}/task").iterdir():
            if (task / "stat").read_bytes().rpartition(b") ")[2].startswith((b"R", b"D")):
                return True
    return False


def _proportional_memory(process: psutil.Process) -> int:
    """Its memory, with what it shares with its forks counted once among them."""
    with contextlib.suppress(psutil.Error):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.uss))
    with contextlib.suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0

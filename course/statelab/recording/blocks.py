"""Which of the open `record()` blocks a graph that starts now belongs to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from statelab.recording import hooks


class Listener(Protocol):
    def began(self, log: Any) -> None: ...
    def finished(self, log: Any, error: Exception | None) -> None: ...
    def passed_over(self) -> None: ...


@dataclass(eq=False)
class _Block:
    listener: Listener
    all_threads: bool
    node: object  # the one that it was opened in. A graph inside any other is that node's subgraph.


_lock = threading.Lock()
_open: list[_Block] = []
_entered: ContextVar[tuple[_Block, ...]] = ContextVar("entered", default=())
# A new thread doesn't get its starter's context, so its blocks are noted when it starts.
_inherited: WeakKeyDictionary[threading.Thread, tuple[_Block, ...]] = WeakKeyDictionary()
_start_thread = threading.Thread.start

is_private = ContextVar("is_private", default=False)  # statelab is running a graph of its own


def listening() -> list[Listener]:
    if not _open or is_private.get():
        return []
    enclosing, node = _enclosing_blocks(), hooks.current_task.get()
    return [
        block.listener
        for block in tuple(_open)
        if (block.all_threads or block in enclosing) and node in (None, block.node)
    ]


def _enclosing_blocks() -> tuple[_Block, ...]:
    return (*_inherited.get(threading.current_thread(), ()), *_entered.get())


def _start_in_blocks(thread: threading.Thread) -> None:
    _inherited[thread] = tuple(block for block in _enclosing_blocks() if block in _open)
    _start_thread(thread)


@contextmanager
def opened(listener: Listener, all_threads: bool) -> Iterator[None]:
    global _start_thread
    block = _Block(listener, all_threads, hooks.current_task.get())
    _entered.set((*_entered.get(), block))
    with _lock:
        if not _open and threading.Thread.start is not _start_in_blocks:
            _start_thread = threading.Thread.start
            threading.Thread.start = _start_in_blocks  # type: ignore[method-assign, assignment]
        _open.append(block)
    try:
        yield
    finally:
        # No token, since a generator or a server's lifespan may leave in another context.
        _entered.set(tuple(other for other in _entered.get() if other is not block))
        with _lock:
            _open.remove(block)
            if not _open and threading.Thread.start is _start_in_blocks:
                threading.Thread.start = _start_thread  # type: ignore[method-assign]

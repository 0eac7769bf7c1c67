"""Run a coroutine from code that can't `await`."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


def run_coroutine(coroutine: Coroutine[Any, Any, T]) -> T:
    """On a thread of its own, since a kernel's event loop is busy with the cell that calls this."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(asyncio.run(coroutine))
        except BaseException as error:
            future.set_exception(error)

    # A daemon, so that interrupting the kernel doesn't wait for a node that never returns.
    Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future.result()

"""One event loop for each process, on which threads run their asynchronous work."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar, cast

import uvloop

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_thread: threading.Thread | None = None
_starting = threading.Lock()
_tasks: set[asyncio.Task[Any]] = set()  # the loop itself keeps only weak references


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    global _loop, _thread
    if _loop and threading.current_thread() is _thread:
        # The end of one send starts the next. Nothing may block here, so a task is future enough.
        _tasks.add(task := _loop.create_task(work))
        task.add_done_callback(_tasks.discard)
        return cast(Future[T], task)
    with _starting:
        if _loop is None:
            _loop = uvloop.new_event_loop()
            _thread = threading.Thread(target=_loop.run_forever, name="loop", daemon=True)
            _thread.start()
    return asyncio.run_coroutine_threadsafe(work, _loop)

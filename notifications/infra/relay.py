"""Threads for blocking work, where the end of one job often starts the next."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_Job = tuple[Future[Any], Callable[[], Any]]


class _Turn(threading.local):
    is_free = False
    next: _Job | None = None


class Relay:
    """A job that a callback submits stays on that thread, since waking another costs as much."""

    def __init__(self, threads: int, name: str) -> None:
        self._threads, self._turn = ThreadPoolExecutor(threads, name, _wait_your_turn), _Turn()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        if self._turn.is_free:
            self._turn.is_free, self._turn.next = False, (future, work)
        else:
            self._threads.submit(self._run, (future, work))
        return future

    def _run(self, job: _Job | None) -> None:
        turn = self._turn
        while job:
            future, work = job
            try:
                result = work()
            except Exception as error:
                future.set_exception(error)
            else:
                turn.is_free = True
                future.set_result(result)
            job, turn.is_free, turn.next = turn.next, False, None


def _wait_your_turn() -> None:
    """A thread that Linux lets in ahead of the one that woke it finds the GIL still taken."""
    with suppress(AttributeError, OSError):  # not on Linux, or not allowed
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))

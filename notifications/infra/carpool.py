"""Lets threads that want the same slow thing done share one trip."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 0.05  # seconds. A trip that is stuck holds up only those who are on it


class Carpool(Generic[T, R]):
    """A lone caller goes at once. Those who come meanwhile go together, on the first's thread."""

    def __init__(self, serve: Callable[[list[T]], list[R]]) -> None:
        self._serve = serve
        self._boarding: tuple[list[T], Future[list[R]]] | None = None
        self._door, self._road = threading.Lock(), threading.Lock()

    def take(self, item: T) -> R:
        with self._door:
            items, results = self._boarding = self._boarding or ([], Future())
            seat = len(items)
            items.append(item)
        if seat == 0:
            self._drive(items, results)
        return results.result()[seat]

    def _drive(self, items: list[T], results: Future[list[R]]) -> None:
        has_road = self._road.acquire(timeout=PATIENCE)
        with self._door:
            self._boarding = None
        try:
            results.set_result(self._serve(items))
        except BaseException as error:
            results.set_exception(error)
        finally:
            if has_road:
                self._road.release()

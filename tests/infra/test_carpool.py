import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from notifications.infra import carpool
from tests.support.services import wait_until


class Road:
    """Doubles numbers. The trip that carries 0 is stuck until it is let through."""

    def __init__(self):
        self.trips, self.is_open = [], threading.Event()
        self.pool = carpool.Carpool(self.serve)

    def serve(self, numbers):
        self.trips.append(sorted(numbers))
        if 0 in numbers:
            self.is_open.wait(20)
        return [2 * number if number >= 0 else int("no") for number in numbers]


@pytest.fixture
def threads():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def queue_behind_a_trip(road, threads, numbers, monkeypatch):
    monkeypatch.setattr(carpool, "PATIENCE", 20)
    threads.submit(road.pool.take, 0)
    wait_until(lambda: road.trips)
    waiting = [threads.submit(road.pool.take, number) for number in numbers]
    wait_until(lambda: road.pool._boarding and len(road.pool._boarding[0]) == len(numbers))
    road.is_open.set()
    return waiting


def test_those_who_come_during_a_trip_share_the_next(threads, monkeypatch):
    waiting = queue_behind_a_trip(road := Road(), threads, [1, 2, 3], monkeypatch)
    assert [each.result() for each in waiting] == [2, 4, 6]
    assert road.trips == [[0], [1, 2, 3]]


def test_a_failure_reaches_all_who_were_on_the_trip_and_nobody_later(threads, monkeypatch):
    waiting = queue_behind_a_trip(road := Road(), threads, [1, -1], monkeypatch)
    assert [type(each.exception()) for each in waiting] == [ValueError, ValueError]
    assert road.pool.take(4) == 8


def test_a_trip_that_is_stuck_is_overtaken(threads):
    road = Road()
    stuck = threads.submit(road.pool.take, 0)
    wait_until(lambda: road.trips)
    assert road.pool.take(1) == 2
    assert not stuck.done()
    road.is_open.set()

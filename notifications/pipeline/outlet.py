"""A provider's connections, shared out among all the lanes of this process that use it.

Where each address has an endpoint of its own, each endpoint gets an outlet, and ails alone.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial  # noqa: TID251 (it must connect only once)
from typing import NamedTuple

from notifications.models import Event, Priority, Provider
from notifications.pipeline import latency
from notifications.pipeline.rates import BULK_SHARE
from notifications.rendering import RenderError
from notifications.transports import connect
from notifications.transports.base import Outgoing, Result, Verdict
from notifications.transports.connection import Connection

logger = logging.getLogger(__name__)

# Once this many messages in a row have met trouble it is an outage, and the rest wait untried.
STRIKES, REST_SECONDS = 3, 1.0
LONGEST_REST = 3600
ENDPOINTS_KEPT = 5000
# Connections that bulk leaves to the rest. A few are enough, as those also get each one it frees.
MOST_KEPT_FREE = 3


class Untried(NamedTuple):
    """A message that was held back because of what others met."""

    cause: Result
    seconds: float


# What became of a parcel. None means that its turn did not come.
Outcome = Result | RenderError | Untried | None


class Parcel(NamedTuple):
    id: int
    event: Event
    priority: int
    may_start: Callable[[], bool]
    render: Callable[[], Outgoing]  # called at the last moment, so little waits in memory
    report: Callable[[Outcome], None]


class Outlet:
    """Each finished send starts the most urgent one that waits, so a slow reply stalls no other."""

    def __init__(self, provider: Provider, endpoint: str = "", parent: "Outlet | None" = None):
        self.provider, self.endpoint, self._parent = provider, endpoint, parent
        # How many may be on the wire. Where there is doubt it is one, and grows with each answer.
        self.window = 1 if endpoint else provider.connections
        self._lock = threading.Lock()
        self._waiting: list[deque[Parcel]] = [deque() for _ in Priority]
        self._sending = [0] * len(Priority)
        self._struck: set[int] = set()
        self._worked_at = 0.0
        self._rest_cause = Result(Verdict.PROVIDER_DOWN)
        self._rest_until = 0.0
        self._endpoints: dict[str, Outlet] = {}

    def to(self, endpoint: str) -> "Outlet":
        with self._lock:
            if endpoint not in self._endpoints:
                if len(self._endpoints) > ENDPOINTS_KEPT:
                    self._endpoints = {k: v for k, v in self._endpoints.items() if v._is_in_use()}
                self._endpoints[endpoint] = Outlet(self.provider, endpoint, self)
            return self._endpoints[endpoint]

    def offer(self, parcel: Parcel) -> None:
        self._waiting[parcel.priority].append(parcel)

    def pump(self) -> None:
        """Starts what there is room for, and hands back what may no longer start."""
        while parcel := self._next():
            started = self._start(parcel)
            if isinstance(started, Outcome):
                self._finish(parcel, started)
            else:
                started.add_done_callback(partial(self._done, parcel, time.monotonic()))

    def _is_in_use(self) -> bool:
        return any(self._sending) or any(self._waiting) or time.time() < self._rest_until

    def _next(self) -> Parcel | None:
        with self._lock:
            has_room = sum(self._sending) < self.window
            for priority, waiting in enumerate(self._waiting):
                while waiting and not waiting[0].may_start():
                    waiting.popleft().report(None)
                if waiting and has_room and (priority != Priority.BULK or self._has_bulk_room()):
                    self._sending[priority] += 1
                    return waiting.popleft()
        return None

    def _has_bulk_room(self) -> bool:
        share = max(int(self.window * BULK_SHARE), self.window - MOST_KEPT_FREE, 1)
        return self._sending[Priority.BULK] < share

    def _start(self, parcel: Parcel) -> Future[Result] | Outcome:
        if (rest := self._rest_until - time.time()) > 0:
            return Untried(self._rest_cause, rest)
        try:
            connection = self._connection
        except Exception as error:
            return Result(Verdict.PROVIDER_DOWN, f"The provider cannot be used: {error}")
        try:
            return connection.send(parcel.render())
        except RenderError as error:
            return error
        except Exception as error:
            return _unexpected(parcel, error)

    @cached_property
    def _connection(self) -> Connection:
        return self._parent._connection if self._parent else connect(self.provider)

    def _done(self, parcel: Parcel, started_at: float, future: Future[Result]) -> None:
        error = future.exception()
        result = _unexpected(parcel, error) if error else future.result()
        latency.note(self.provider, result.verdict, time.monotonic() - started_at)
        if result.verdict is not Verdict.SENT:
            result = self._connection.redacted(result, parcel.event.secrets.values())
        self._finish(parcel, self._learn(parcel, result))
        self.pump()

    def _learn(self, parcel: Parcel, result: Result) -> Result:
        if result.verdict in (Verdict.PROVIDER_DOWN, Verdict.TROUBLE):
            result = result._replace(worked_at=self._worked_at)
            if len(self._struck) < STRIKES:
                self._struck.add(parcel.id)
            if len(self._struck) >= STRIKES:
                result = result._replace(verdict=Verdict.PROVIDER_DOWN)
                self._rest(result)
        elif result.verdict is Verdict.SLOW_DOWN:
            self._rest(result)
        else:
            self._struck.clear()
            self._worked_at = time.time()
            self.window = min(self.window + 1, self.provider.connections)
        return result

    def _rest(self, cause: Result) -> None:
        seconds = min(max(cause.retry_after or 0, REST_SECONDS), LONGEST_REST)
        self.window, self._rest_cause, self._rest_until = 1, cause, time.time() + seconds

    def _finish(self, parcel: Parcel, outcome: Outcome) -> None:
        with self._lock:
            self._sending[parcel.priority] -= 1
        parcel.report(outcome)


_outlets: dict[tuple[int | None, str], Outlet] = {}
_opening = threading.Lock()


def outlet_for(provider: Provider) -> Outlet:
    """The provider's outlet, opened afresh if its settings have changed."""
    with _opening:
        outlet = _outlets.get(key := (provider.pk, provider.kind))
        if outlet is None or _settings(outlet.provider) != _settings(provider):
            outlet = _outlets[key] = Outlet(provider)
    if provider.down_since:
        outlet.window = 1
    return outlet


def _settings(provider: Provider) -> list[object]:
    names = ("options", "sealed_secrets", "secret_variables", "connections", "is_trusted")
    return [getattr(provider, name) for name in names]


def _unexpected(parcel: Parcel, error: BaseException) -> Result:
    logger.error("A message could not be sent", exc_info=error, extra={"event": parcel.event.pk})
    return Result(Verdict.TRY_AGAIN, f"{type(error).__name__}: {error}")

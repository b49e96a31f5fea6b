"""Works a lane until it is empty: claim, check, send and record, all at the same time.

Claims are topped up while earlier messages are still on the wire, to about a second's worth at
the pace that the provider has just shown.
"""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import close_old_connections, connection
from django.utils import timezone

from notifications.infra import db
from notifications.infra.wake import stopping
from notifications.models import Priority, Provider
from notifications.pipeline import breaker, outgoing, rates, results
from notifications.pipeline.claims import Lease
from notifications.pipeline.lanes import Lane
from notifications.pipeline.outgoing import Cleared
from notifications.pipeline.outlet import Outcome, Outlet, Parcel, Untried, outlet_for
from notifications.pipeline.results import Finished
from notifications.transports import TRANSPORTS
from notifications.transports.base import Result, Verdict

# Between storing results. With the time that takes, it bounds what a crash can repeat to 250 ms.
TICK = 0.1
# A message that has not started this long after its last check is handed back, to be checked
# again. Leases are longer, so nothing starts on one that has lapsed.
FRESH_FOR = 2.0
FIRST_CLAIM = 10
SHORTEST_WATCH = 0.1
ENDPOINT_CONNECTIONS = 200  # to all the endpoints of a lane together

_runs: dict[Lane, "_Run"] = {}
_registry = threading.Lock()


def drain(lane: Lane) -> None:
    """A process gives each lane one thread. A second call only tells that thread to look again."""
    with _registry:
        if run := _runs.get(lane):
            return run.poke()
        run = _runs[lane] = _Run(lane)
    try:
        while True:
            run.step()
            with _registry:
                if run.is_finished():
                    del _runs[lane]
                    return None
    except BaseException:
        run.has_failed = True
        with _registry:
            del _runs[lane]
        raise


class _Run:
    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.has_failed = False
        self._lease = Lease(lane)
        self._held: dict[int, Outlet | None] = {}
        self._loads: Counter[Outlet] = Counter()  # how many of those are at each outlet
        self._finished: deque[Finished] = deque()
        # What a rate limit leaves room for.
        self._largest_claim, self._next_claim_at = db.chunk_size(), 0.0
        self._pace: deque[tuple[float, int]] = deque()  # when, and how many were dealt with
        self._connections = FIRST_CLAIM
        self._may_have_more = True
        self._attention = threading.Event()
        self._enough_finished = 1
        self._started_at = self._renewed_at = time.monotonic()

    def poke(self) -> None:
        self._may_have_more = True
        self._attention.set()

    def is_finished(self) -> bool:
        return not self._held and (stopping.is_set() or not self._may_have_more)

    def step(self) -> None:
        self._attention.clear()
        record_at = time.monotonic() + TICK  # the time that claiming takes is part of the tick
        self._record()
        low, high = self._water_marks()
        is_early = time.monotonic() < self._next_claim_at
        if self._may_have_more and not (is_early or stopping.is_set()):
            self._top_up(low, high)
        for outlet in self._loads:
            outlet.pump()
        if not self._held:
            if is_early and self._may_have_more:
                self._sleep(min(self._next_claim_at - time.monotonic(), TICK))
            return
        if time.monotonic() - self._renewed_at > settings.NOTIFICATION_LEASE / 3:
            self._renewed_at = time.monotonic()
            self._lease.renew(self._held)
        # Sleep until it is time to claim again, or until the last claims are done.
        self._enough_finished = max(len(self._held) - self._may_have_more * (low - 1), 1)
        if len(self._finished) < self._enough_finished:
            self._sleep(record_at - time.monotonic())

    def _sleep(self, seconds: float) -> None:
        if not connection.in_atomic_block:
            close_old_connections()  # a lane that waits on its provider needs no database
        self._attention.wait(seconds)

    def _water_marks(self) -> tuple[int, int]:
        """How few claims call for more, and how many to have then."""
        if self.lane.alone:
            return 1, 1
        while self._pace and self._pace[0][0] < time.monotonic() - 1:
            self._pace.popleft()
        # A young run is judged by the time that it has had, or it would take a second to speed up.
        watched = min(max(time.monotonic() - self._started_at, SHORTEST_WATCH), 1)
        per_second = min(int(sum(count for _, count in self._pace) / watched), db.chunk_size() // 2)
        return self._connections + per_second // 4, self._connections + per_second

    def _top_up(self, low: int, high: int) -> None:
        # An endpoint with a queue of its own is given no more, and takes no room from the others.
        queues = {o: n - o.window for o, n in self._loads.items() if o.endpoint and n > o.window}
        busy = len(self._held) - (0 if self.lane.alone else sum(queues.values()))
        if busy < low:
            self._claim(min(high - busy, self._largest_claim), [o.endpoint for o in queues])

    def _claim(self, room: int, crowded: list[str]) -> None:
        self._may_have_more = bool(crowded)  # before the query, so that a poke during it is kept
        may_start = partial(self._may_start, time.monotonic() + FRESH_FOR)
        but = TRANSPORTS[self.lane.channel].bound_for(crowded) if crowded else None
        if not (claims := self._lease.claim(room, but)):
            return
        if len(claims) == room:
            self._may_have_more = True
            self.lane.wake()  # other workers can help
        cleared, stopped = outgoing.check(self.lane, claims, now := timezone.now())
        self._pace.append((time.monotonic(), len(self._lease.settle(stopped))))
        by_network = defaultdict(list)
        for each in cleared:
            by_network[each.address.network].append(each)
        for messages in by_network.values():
            is_urgent = self.lane.priority == Priority.URGENT
            shares, stranded = breaker.share_out(messages, now, is_urgent=is_urgent)
            for provider, share in shares:
                self._offer(provider, self._within_rate(provider, share), may_start)
            if stranded:
                first = min(messages[0].providers, key=lambda each: each.probe_at or now)
                wait = ((first.probe_at or now) - now).total_seconds()
                self._give_back(
                    stranded, Untried(Result(Verdict.PROVIDER_DOWN, first.last_error), wait)
                )

    def _within_rate(self, provider: Provider, messages: list[Cleared]) -> list[Cleared]:
        if not provider.rate_limit:
            self._largest_claim = db.chunk_size()
            return messages
        granted, wait = rates.take(provider, self.lane.priority, len(messages))
        self._largest_claim = rates.most_at_once(provider.rate_limit)
        if granted < len(messages):
            self._next_claim_at = time.monotonic() + min(max(wait, TICK), 1)
            self._give_back(messages[granted:], None)
        return messages[:granted]

    def _offer(
        self, provider: Provider, messages: list[Cleared], may_start: Callable[[], bool]
    ) -> None:
        shared = outlet_for(provider)
        # Nothing more is claimed behind a probe until its answer is known.
        self._connections = 1 if provider.down_since else provider.connections
        for each in messages:
            outlet = shared
            if each.address.endpoint:
                outlet, self._connections = shared.to(each.address.endpoint), ENDPOINT_CONNECTIONS
            self._held[each.claim.id] = outlet
            self._loads[outlet] += 1
            report = partial(self._report, each, provider)
            parcel = each.claim.id, each.event, self.lane.priority, may_start, each.render, report
            outlet.offer(Parcel(*parcel))

    def _give_back(self, messages: list[Cleared], outcome: Outcome) -> None:
        for each in messages:
            self._held[each.claim.id] = None
            self._report(each, None, outcome)

    def _may_start(self, start_by: float) -> bool:
        return time.monotonic() < start_by and not (self.has_failed or stopping.is_set())

    def _report(self, message: Cleared, provider: Provider | None, outcome: Outcome) -> None:
        self._finished.append(Finished(message, provider, outcome))
        if len(self._finished) >= self._enough_finished:
            self._attention.set()

    def _record(self) -> None:
        if not (finished := [self._finished.popleft() for _ in range(len(self._finished))]):
            return
        if results.record(self._lease, finished):
            self._may_have_more = True
        self._loads -= Counter(filter(None, (self._held.pop(f.message.claim.id) for f in finished)))
        self._pace.append((time.monotonic(), sum(each.outcome is not None for each in finished)))

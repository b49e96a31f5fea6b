"""How long providers take to answer.

Each process adds its figures to shared rows, so the totals cover every host and survive restarts.
"""

import math
from bisect import bisect_left
from collections import defaultdict, deque

from notifications.infra import db
from notifications.models import LatencyBucket, Provider
from notifications.transports.base import Verdict

BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, math.inf)
TABLE = LatencyBucket._meta.db_table

# Bounded, for a process that sends but never sweeps.
_noted: deque[tuple[int, str, Verdict, float]] = deque(maxlen=500_000)


def note(provider: Provider, verdict: Verdict, seconds: float) -> None:
    """Touches only memory, so any thread may call it."""
    _noted.append((provider.pk or 0, provider.channel, verdict, seconds))


def store() -> None:
    times = defaultdict(list)
    for _ in range(len(_noted)):
        provider_id, channel, verdict, seconds = _noted.popleft()
        bucket = bisect_left(BOUNDS, seconds)
        times[provider_id, channel, verdict.name.lower(), bucket].append(seconds)
    db.insert_rows(
        LatencyBucket,
        ("provider_id", "channel", "verdict", "bucket", "number", "seconds"),
        # One order for everyone, so that none can deadlock.
        [(*key, len(each), sum(each)) for key, each in sorted(times.items())],
        on_conflict=(
            "ON CONFLICT (provider_id, channel, verdict, bucket) DO UPDATE SET "
            f"number = {TABLE}.number + excluded.number, "
            f"seconds = {TABLE}.seconds + excluded.seconds"
        ),
    )

"""Counts crashes in work that takes one transaction, and so would leave no trace of them.

Rows under suspicion are marked in a commit of their own. The transaction that works on them takes
the mark off, so it stays only if that one never commits. Other rows pay nothing.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet

from notifications.pipeline.claims import LAPSES_BEFORE_DEAD

OVERDUE = timedelta(seconds=1)
MOST_DOUBLINGS = 11


def is_suspect(crashes: int, due_at: datetime, now: datetime, *, is_first: bool) -> bool:
    """What killed a worker is still at the head of its queue when the next one begins."""
    return crashes > 0 or (is_first and now - due_at > OVERDUE)


def are_too_many(crashes: int) -> bool:
    return crashes >= LAPSES_BEFORE_DEAD


def mark(rows: QuerySet[Any], crashes: int, now: datetime) -> None:
    """Also leases them, so that the queue moves on. Rows that crash past the limit wait longer."""
    doublings = min(max(crashes - LAPSES_BEFORE_DEAD, 0), MOST_DOUBLINGS)
    lease = timedelta(seconds=settings.NOTIFICATION_LEASE * 2**doublings)
    rows.update(crashes=F("crashes") + 1, due_at=now + lease)


def unmark(rows: QuerySet[Any], now: datetime) -> None:
    rows.update(crashes=0, due_at=now)

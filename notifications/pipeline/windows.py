"""Keys that only one event can hold at a time. A unique index decides, so there is no race."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.utils import timezone

from notifications.infra import db
from notifications.models import Window

TABLE = Window._meta.db_table
PURGE_BATCH = 2000


class Bid(NamedTuple):
    key: str
    holder: UUID
    expires_at: datetime | None


def take(bids: Iterable[Bid], now: datetime) -> set[str]:
    """Returns the keys that were free or had expired. They must all differ."""
    won = db.insert_rows(
        Window,
        Bid._fields,
        sorted(bids, key=lambda bid: bid.key),  # one order for everyone, so none can deadlock
        same={"taken_at": now},
        on_conflict=(
            'ON CONFLICT ("key") DO UPDATE SET holder = excluded.holder, '
            "taken_at = excluded.taken_at, expires_at = excluded.expires_at "
            f"WHERE {TABLE}.expires_at <= %s"
        ),
        params=[connection.ops.adapt_datetimefield_value(now)],
        returning="key",
    )
    return set(won)


def holders(keys: Collection[str]) -> dict[str, UUID]:
    return dict(Window.objects.filter(key__among=keys).values_list("key", "holder"))


def purge_expired() -> None:
    expired = Window.objects.filter(expires_at__lt=timezone.now())
    while expired.filter(key__in=expired.values("key")[:PURGE_BATCH]).delete()[0]:
        pass

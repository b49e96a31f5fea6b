"""Leases on deliveries. A worker sends, and stores a result, only while it holds the lease."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from notifications.infra import db
from notifications.models import DeliveryRecord, Reason, Status
from notifications.pipeline.lanes import Lane

LAPSES_BEFORE_ALONE = 2
LAPSES_BEFORE_DEAD = 5

# New values for a delivery's fields.
Change = dict[str, Any]


class Claim(NamedTuple):
    id: int
    event_id: UUID | None
    notification_id: int | None
    recipient_id: int | None
    device_id: int | None
    destination_id: int | None
    status: str
    reason: str
    stop: str
    attempts: int
    errors: list[dict[str, str]]
    lapses: int
    down_since: datetime | None
    created_at: datetime
    due_at: datetime
    provider_id: int | None  # the last that was tried


def ended(status: Status, reason: str = "") -> Change:
    return {"status": status, "reason": reason, "due_at": None}


def waiting(until: datetime) -> Change:
    return {"status": Status.PENDING, "due_at": until}


class Lease:
    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self._id = secrets.randbits(63)

    @transaction.atomic
    def claim(self, most: int, but: Q | None = None) -> list[Claim]:
        """Takes due rows, among them those whose lease has run out."""
        db.walk_indexes()
        now = timezone.now()
        due = DeliveryRecord.objects.filter(lane=str(self.lane), due_at__lte=now).order_by("due_at")
        due = due.exclude(but) if but else due
        rows = due.select_for_update(skip_locked=True).values_list(*Claim._fields)[:most]
        if not (claims := list(map(Claim._make, rows))):
            return []
        taken = DeliveryRecord.objects.filter(id__among=[claim.id for claim in claims])
        taken.update(status=Status.QUEUED, lease=self._id, due_at=_lease_end())

        lapsed = {claim.id: claim.lapses + 1 for claim in claims if claim.status == Status.QUEUED}
        counts = list(lapsed.items())
        db.update_rows(DeliveryRecord, ["lapses"], counts)
        set_aside = {id_: change for id_, n in counts if (change := self._after_lapses(n, now))}
        self.settle(set_aside)
        return [claim for claim in claims if claim.id not in set_aside]

    def _after_lapses(self, lapses: int, now: datetime) -> Change | None:
        if lapses >= LAPSES_BEFORE_DEAD:
            return ended(Status.DEAD, Reason.CRASHED)
        if lapses >= LAPSES_BEFORE_ALONE and not self.lane.alone:
            return {**waiting(now), "lane": str(self.lane._replace(alone=True))}
        return None

    @transaction.atomic
    def renew(self, ids: Collection[int]) -> None:
        # A row that is locked is left for the next renewal, since waiting could deadlock.
        held = DeliveryRecord.objects.filter(id__among=ids, lease=self._id)
        free = held.select_for_update(skip_locked=True).values("id")
        DeliveryRecord.objects.filter(id__in=free).update(due_at=_lease_end())

    def settle(self, changes: Mapping[int, Change]) -> set[int]:
        """Stores the changes and gives the rows up. Returns the ids that were still held."""
        return self._settle(changes) if changes else set()

    @transaction.atomic(savepoint=False)
    def _settle(self, changes: Mapping[int, Change]) -> set[int]:
        if len(changes) > 1:  # in order of id, as cancelling takes them, or the two could deadlock
            taken = DeliveryRecord.objects.filter(id__among=changes).order_by("id")
            list(taken.select_for_update().values_list("id"))
        by_fields = defaultdict(list)
        for id_, change in changes.items():
            by_fields[tuple(change)].append((id_, *change.values()))
        held = {"lease": self._id}
        return {
            id_
            for names, rows in by_fields.items()
            for id_ in db.update_rows(DeliveryRecord, names, rows, same={"lease": None}, where=held)
        }


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.NOTIFICATION_LEASE)

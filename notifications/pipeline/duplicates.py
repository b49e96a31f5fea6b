"""Tells a request that repeats an earlier one, by its idempotency key or by what it says."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from notifications.infra import crypto
from notifications.infra.errors import Refused
from notifications.models import Event
from notifications.pipeline import windows
from notifications.pipeline.plans import Plan

DUPLICATE_WINDOW = timedelta(minutes=2)
IDEMPOTENCY_WINDOW = timedelta(hours=24)


class Signature(NamedTuple):
    bid: windows.Bid
    fingerprints: list[str]  # several, since a retry may come after SECRET_KEY has changed


def sign(plan: Plan, idempotency_key: str, request: Any) -> Signature | None:
    """Marks the event with its request. None for one that can repeat no other."""
    event = plan.event
    fingerprints = crypto.fingerprints(event.tenant_id, event.type_id, request)
    event.fingerprint = fingerprints[0]
    event.idempotency_key = idempotency_key
    if idempotency_key:
        key = crypto.digest("idempotency", event.tenant_id, idempotency_key)
        until = event.send_at + IDEMPOTENCY_WINDOW
    elif plan.type.is_mandatory:
        return None  # two equal deposits are two receipts
    else:
        key, until = event.fingerprint, event.created_at + DUPLICATE_WINDOW
    return Signature(windows.Bid(key, event.pk, until), fingerprints)


def earlier_events(signatures: Sequence[Signature | None]) -> dict[UUID, Event]:
    """The events that these repeat, by the new event's id. The rest now hold their windows."""
    signed = [each for each in signatures if each]
    won = windows.take([each.bid for each in signed], timezone.now())
    if not (lost := [each for each in signed if each.bid.key not in won]):
        return {}
    holders = windows.holders([each.bid.key for each in lost])
    events = Event.objects.in_bulk(holders.values())
    firsts = {}
    for bid, fingerprints in lost:
        first = firsts[bid.holder] = events[holders[bid.key]]
        if first.fingerprint not in fingerprints:
            raise Refused("idempotency_key", "Was already used for a different request.")
    return firsts

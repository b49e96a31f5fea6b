"""Freezes who an event is for, as chunks of recipient ids that wait for fan-out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Count, F, QuerySet, Sum
from django.utils import timezone

from notifications.infra import db
from notifications.infra.wake import Queue, wake
from notifications.models import AudienceChunk, Event, Priority, Recipient, Tenant
from notifications.pipeline.selection import Selection

OwnData = Sequence[dict[str, Any]]  # in the order of the recipients; empty when they share it

FAN_OUT = "notifications.fan_out"

# An event for more people than this is bulk, and gives way to the rest.
MOST_IN_A_REQUEST = 100

_QUEUES = {
    Priority.URGENT: Queue.URGENT,
    Priority.REQUEST: Queue.REQUESTS,
    Priority.BULK: Queue.BULK,
}


def priority(is_urgent: bool, size: int) -> Priority:
    if is_urgent:
        return Priority.URGENT
    return Priority.REQUEST if size <= MOST_IN_A_REQUEST else Priority.BULK


def within(tenant: Tenant, selection: QuerySet[Recipient]) -> QuerySet[Recipient]:
    """Each of the tenant's recipients in `selection`, once, even if it is sliced or joined."""
    return tenant.recipients.filter(pk__in=selection.values("pk"))


def census(recipients: QuerySet[Recipient]) -> tuple[int, Any]:
    """How many there are, and a signature that tells one set from another."""
    sums = recipients.aggregate(n=Count("*"), a=Sum("id"), b=Sum(F("id") * F("id") % (2**31 - 1)))
    return sums["n"], list(sums.values())


def freeze(
    event: Event, recipients: Sequence[int] | QuerySet[Recipient], own_data: OwnData = ()
) -> None:
    queue = queue_of(event)
    if isinstance(recipients, QuerySet):
        same = {"event": event.pk, "queue": queue.value, "due_at": event.send_at}
        db.insert_id_lists(
            AudienceChunk, recipients, list_field="recipient_ids", size_field="size", same=same
        )
        _wake_if_due(queue, event.send_at)
    else:
        add(event.pk, recipients, own_data, queue, event.send_at)


def add(
    event_id: UUID,
    recipient_ids: Sequence[int],
    own_data: OwnData,
    queue: Queue,
    due_at: datetime,
    stop: str = "",
) -> None:
    same = {"event_id": event_id, "queue": queue.value, "due_at": due_at, "stop": stop}
    size = db.chunk_size()
    for start in range(0, len(recipient_ids), size):
        ids, data = recipient_ids[start : start + size], own_data[start : start + size]
        db.insert(AudienceChunk(recipient_ids=ids, size=len(ids), own_data=data or None, **same))
        _wake_if_due(queue, due_at)


def defer(event: Event, *, selection: Selection | None = None, for_teams: bool = False) -> None:
    """Adds those who can be known only when the event is due."""
    chunk = AudienceChunk(event=event, size=1, queue=queue_of(event).value, due_at=event.send_at)
    chunk.selection, chunk.for_teams = selection and asdict(selection), for_teams
    db.insert(chunk)
    _wake_if_due(queue_of(event), event.send_at)


def resolve(chunk: AudienceChunk, now: datetime) -> None:
    """Turns a selection into chunks of ids. Someone whom the event already has is left out."""
    event, selection = chunk.event, Selection(**chunk.selection)
    queue, count = Queue(chunk.queue), 0
    groups: dict[datetime, list[int]] = defaultdict(list)
    due_at = due_by_zone(selection, event.tenant, now)
    for id_, zone in _newcomers(chunk).order_by("id").values_list("id", "timezone").iterator():
        count += 1
        groups[moment := now if chunk.stop else due_at(zone)].append(id_)
        if len(groups[moment]) == db.chunk_size():
            add(event.pk, groups.pop(moment), (), queue, moment, chunk.stop)
    for moment, ids in groups.items():
        add(event.pk, ids, (), queue, moment, chunk.stop)
    count_in(event.pk, count)


def due_by_zone(selection: Selection, tenant: Tenant, now: datetime) -> Callable[[str], datetime]:
    """Gives the moment for a recipient's time zone, which may be blank."""
    return cache(lambda zone: selection.due_at(zone or tenant.timezone, now))


def count_in(event_id: UUID, count: int) -> None:
    Event.objects.filter(pk=event_id).update(recipient_count=F("recipient_count") + count)


def size_of(chunk: AudienceChunk) -> int:
    return _newcomers(chunk).count() if chunk.selection else len(chunk.recipient_ids)


def lock_chunks(chunks: QuerySet[AudienceChunk]) -> list[AudienceChunk]:
    """Waits for any fan-out that has one of them, and for the chunks that it leaves behind."""
    while True:
        locked = list(chunks.select_for_update(of=["self"]).order_by("id").defer("own_data"))
        if len(locked) == chunks.count():
            return locked


def take_out(chunk: AudienceChunk, unwanted: set[int]) -> tuple[list[int], OwnData | None]:
    """Removes people from a locked chunk, and returns those who were in it, with their data.

    A selection loses them once they are put in another of the event's chunks.
    """
    if chunk.selection:
        found = list(_newcomers(chunk).filter(id__among=unwanted).values_list("id", flat=True))
        count_in(chunk.event_id, len(found))
        return found, None
    if unwanted.isdisjoint(ids := chunk.recipient_ids):
        return [], None
    own_data = chunk.own_data

    def part(values: list[Any], is_unwanted: bool) -> list[Any]:
        return [v for id_, v in zip(ids, values, strict=True) if (id_ in unwanted) == is_unwanted]

    chunk.recipient_ids, chunk.own_data = part(ids, False), own_data and part(own_data, False)
    chunk.size = len(chunk.recipient_ids)
    chunk.save(update_fields=["recipient_ids", "own_data", "size"])
    if not chunk.size:
        AudienceChunk.objects.filter(pk=chunk.pk).delete()
    return part(ids, True), own_data and part(own_data, True)


def queue_of(event: Event) -> Queue:
    if event.resend_of_id and event.priority != Priority.URGENT:
        return Queue.FOLLOW_UPS
    return _QUEUES[Priority(event.priority)]


def _newcomers(chunk: AudienceChunk) -> QuerySet[Recipient]:
    event = chunk.event
    # Chunks are read before notifications, so that fan-out cannot move anyone past both reads.
    waiting = {id_ for ids in event.chunks.values_list("recipient_ids", flat=True) for id_ in ids}
    known = waiting.union(event.notifications.values_list("recipient", flat=True))
    return Selection(**chunk.selection).recipients(event.tenant).exclude(id__among=known)


def _wake_if_due(queue: Queue, due_at: datetime) -> None:
    if due_at <= timezone.now():
        wake(FAN_OUT, queue, queue.value)

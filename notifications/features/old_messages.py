"""Removes old notifications with their deliveries, and then what only they needed."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import accumulate
from uuid import UUID

from django.apps import apps
from django.db import transaction
from django.db.models import PROTECT, Exists, ForeignKey, OuterRef, Q, QuerySet
from django.utils import timezone

from notifications.features import outcomes
from notifications.inbox import state
from notifications.inbox.cursors import REMOVAL_SHOWN_FOR
from notifications.infra.retention import BATCH, delete_in_batches
from notifications.models import (
    AudienceChunk,
    DeliveryRecord,
    Event,
    Notification,
    Priority,
    Template,
    Window,
)

MOST_RECIPIENTS = 50_000  # of the events that are worked on together

_MESSAGES = (Notification, DeliveryRecord, AudienceChunk)
_WAITING = Q(due_at__isnull=False) | Q(merged_into__due_at__isnull=False)


def remove(before: datetime, tenant_id: int | None) -> Iterator[int]:
    gone_since = timezone.now() - REMOVAL_SHOWN_FOR
    is_out = Q(in_inbox=False) & (Q(deleted_at=None) | Q(deleted_at__lt=gone_since))
    for events in _settled_events(before, tenant_id):
        _keep_counts(events)
        yield from _take_from_inboxes(events, before, is_read=True)
        for ids in _batches(events, is_out & Q(created_at__lt=before)):
            yield _delete(ids, before)
        posts = DeliveryRecord.objects.filter(event__among=events, notification=None)
        yield from delete_in_batches(posts.exclude(_in_use(before)))
        yield from delete_in_batches(_empty(events))
    digests = DeliveryRecord.objects.filter(tenant=tenant_id, event=None, due_at=None)
    members = DeliveryRecord.objects.filter(merged_into=OuterRef("pk"))
    yield from delete_in_batches(digests.filter(~Exists(members), created_at__lt=before))
    yield from delete_in_batches(_unused_one_offs(before, tenant_id))


def clear_unread(before: datetime, tenant_id: int | None) -> Iterator[int]:
    for events in _settled_events(before, tenant_id):
        yield from _take_from_inboxes(events, before, is_read=False)


def _settled_events(before: datetime, tenant_id: int | None) -> Iterator[set[UUID]]:
    """The old events that nothing needs any longer, some at a time."""
    # A threshold can outlast the period, and it counts only while its holder's rows are there.
    in_force = Window.objects.filter(expires_at__gt=timezone.now(), taken_at__lt=before)
    holders = set(in_force.values_list("holder", flat=True).distinct())
    old = remaining = (
        Event.objects.filter(tenant=tenant_id, send_at__lt=before)
        .only("recipient_count", "nudges", "follows")
        .order_by("id")
    )
    while events := list(remaining[:BATCH]):
        totals = accumulate(event.recipient_count for event in events)
        del events[max(sum(total <= MOST_RECIPIENTS for total in totals), 1) :]
        families = _families(events)
        busy = _busy(set().union(*families.values()))
        yield {id_ for id_, family in families.items() if busy.isdisjoint(family)} - holders
        remaining = old.filter(id__gt=events[-1].pk)


def _families(events: Collection[Event]) -> dict[UUID, set[UUID]]:
    """Each event with its nudges and what it follows.

    A nudge asks whether the earlier ones were read, and gets its recipients from their fan-out.
    """
    nudges = {event.pk: event.nudges for event in events}
    while unknown := {UUID(id_) for each in nudges.values() for id_, _ in each} - nudges.keys():
        found = dict(Event.objects.filter(id__among=unknown).values_list("id", "nudges"))
        nudges |= {id_: found.get(id_, []) for id_ in unknown}

    def with_nudges(id_: UUID) -> set[UUID]:
        return {id_}.union(*(with_nudges(UUID(later)) for later, _ in nudges[id_]))

    return {event.pk: with_nudges(event.pk) | set(map(UUID, event.follows)) for event in events}


def _busy(event_ids: set[UUID]) -> set[UUID]:
    # Chunks first, so that fan-out cannot move an event past both reads.
    chunks = AudienceChunk.objects.filter(event__among=event_ids)
    deliveries = DeliveryRecord.objects.filter(_WAITING, event__among=event_ids)
    return {
        *chunks.values_list("event", flat=True).distinct(),
        *deliveries.values_list("event", flat=True).distinct(),
    }


def _keep_counts(event_ids: set[UUID]) -> None:
    """So that the report of a broadcast or a bulk event does not shrink as its rows go."""
    reported = Q(broadcast__isnull=False) | Q(priority=Priority.BULK)
    uncounted = Event.objects.filter(id__among=event_ids, final_counts__isnull=True)
    for event in list(uncounted.filter(reported)):
        uncounted.filter(pk=event.pk).update(final_counts=outcomes.counts(event))


def _batches(event_ids: set[UUID], wanted: Q) -> Iterator[list[int]]:
    found = Notification.objects.filter(wanted, event__among=event_ids)
    ids = sorted(found.values_list("id", flat=True))
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))


def _take_from_inboxes(event_ids: set[UUID], before: datetime, *, is_read: bool) -> Iterator[int]:
    old = Q(in_inbox=True, read_at__isnull=not is_read, snoozed_until=None, created_at__lt=before)
    for ids in _batches(event_ids, old):
        yield state.remove(Notification.objects.filter(old, id__among=ids))


def _in_use(before: datetime) -> Q:
    """Deliveries that wait, or that went within the period, alone or in a digest."""
    in_a_digest = Q(merged_into__created_at__gte=before) | Q(merged_into__sent_at__gte=before)
    return _WAITING | Q(sent_at__gte=before) | in_a_digest


@transaction.atomic
def _delete(notification_ids: list[int], before: datetime) -> int:
    deliveries = DeliveryRecord.objects.filter(notification__among=notification_ids)
    # Locked, so that staff cannot retry a dead one between the check and the delete.
    list(deliveries.select_for_update().order_by("id").values_list("id"))
    kept = deliveries.filter(_in_use(before)).values_list("notification", flat=True)
    spent = Notification.objects.filter(id__among=set(notification_ids) - set(kept))
    return spent.only("id").delete()[0]


def _empty(event_ids: set[UUID]) -> QuerySet[Event]:
    """Those without messages, which no app protects with a foreign key."""
    keys = [
        (model, field.name)
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, ForeignKey) and field.related_model is Event
        if model in _MESSAGES or field.remote_field.on_delete is PROTECT
    ]
    unused = [~Exists(model._base_manager.filter(**{name: OuterRef("pk")})) for model, name in keys]
    return Event.objects.filter(*unused, id__among=event_ids).only("id")


def _unused_one_offs(before: datetime, tenant_id: int | None) -> QuerySet[Template]:
    """The texts of tests whose events have gone, resends included. A broadcast's event stays."""
    with_own_text = Q(is_test=True) | Q(category__isnull=False)
    events = Event.objects.filter(with_own_text, tenant=tenant_id)
    pinned = {
        id_
        for templates in events.values_list("templates", flat=True)
        for by_language in templates.values()
        for id_ in by_language.values()
    }
    one_offs = Template.with_one_offs.filter(is_one_off=True, tenant=tenant_id)
    return one_offs.filter(versions__created_at__lt=before).exclude(versions__id__among=pinned)

"""All that is kept about one person: handing it over, and erasing it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any
from uuid import UUID

import orjson
from django.apps import apps
from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.db.models.functions import Coalesce

from notifications import signals
from notifications.features import outcomes
from notifications.inbox import live
from notifications.models import (
    Attachment,
    AudienceChunk,
    DeliveryRecord,
    Event,
    Notification,
    Recipient,
    Suppression,
)
from notifications.models.ownership import path_to
from notifications.pipeline import audience, withdrawal


def export(recipient: Recipient) -> dict[str, Any]:
    """Plain JSON data. Any app's rows are in it, found by their foreign keys."""
    document = {
        "id": recipient.external_id,
        **{name: getattr(recipient, name) for name in (*Recipient.PROFILE, "created_at")},
        "notifications": list(_notifications(recipient)),
        "scheduled": list(_scheduled(recipient)),
        "suppressions": list(_suppressions(recipient).values("channel", "address", "cause")),
        "topics": list(recipient.subscriptions.values_list("topic__key", flat=True)),
        "records": {
            model._meta.label_lower: rows
            for model in apps.get_models()
            if model not in (Recipient, Notification) and (rows := _rows(model, recipient))
        },
    }
    return orjson.loads(orjson.dumps(document, default=str, option=orjson.OPT_UTC_Z))  # type: ignore[no-any-return]


@transaction.atomic
def erase(recipient: Recipient) -> None:
    id_ = recipient.pk
    # First, as a change to their profile does, which goes on to lock their deliveries too.
    list(Recipient.objects.filter(pk=id_).select_for_update(no_key=True).values_list("id"))
    event_ids = _leave_audiences(id_)
    notifications = dict(recipient.notifications.values_list("id", "event"))
    _empty_events(event_ids | set(notifications.values()))
    others = recipient.tenant.recipients.exclude(pk=id_)
    for suppression in _suppressions(recipient):
        address = suppression.address
        if not others.filter(Q(email__iexact=address) | Q(phone=address)).exists():
            suppression.delete()
    _delete_messages(id_)
    Recipient.objects.filter(pk=id_).delete()
    signals.send_after_commit(signals.notifications_deleted, notifications)
    live.announce([id_])
    # A worker that had loaded them before this commit may still be writing their rows.
    transaction.on_commit(partial(_delete_messages, id_))


@transaction.atomic
def _delete_messages(recipient_id: int) -> None:
    _leave_audiences(recipient_id)
    deliveries = DeliveryRecord.objects.filter(recipient=recipient_id)
    list(deliveries.select_for_update().order_by("id").values_list("id"))  # in the workers' order
    deliveries.delete()
    Notification.objects.filter(recipient=recipient_id).only("id").delete()


def _leave_audiences(recipient_id: int) -> set[Any]:
    """Returns the ids of the events that were waiting to reach them."""
    chunks = audience.lock_chunks(_chunks(recipient_id))
    return {chunk.event_id for chunk in chunks if audience.take_out(chunk, {recipient_id})[0]}


def _empty_events(event_ids: set[Any]) -> None:
    """The data of an event for one person is theirs. The event stays, for its idempotency key."""
    alone = Event.objects.filter(id__among=event_ids, recipient_count=1, topic="", follows=[])
    withdrawal.cancel(
        list(
            alone.filter(
                Q(chunks__isnull=False)
                | Q(deliveries__recipient=None, deliveries__due_at__isnull=False)
            ).distinct()
        )
    )
    events = alone
    while found := dict(events.values_list("id", "nudges")):
        Attachment.objects.filter(event__among=found).delete()
        Event.objects.filter(id__among=found).update(
            data={}, inbox_texts={}, sealed_secrets="", address="", entity="", has_attachments=False
        )
        nudge_ids = [UUID(id_) for nudges in found.values() for id_, _ in nudges]
        events = Event.objects.filter(id__among=nudge_ids)


def _chunks(recipient_id: int) -> QuerySet[AudienceChunk]:
    return AudienceChunk.objects.filter(recipient_ids__regex=rf"[^0-9]{recipient_id}[^0-9]")


def _suppressions(recipient: Recipient) -> QuerySet[Suppression]:
    return recipient.tenant.suppressions.filter(
        address__in=[recipient.email.lower(), recipient.phone]
    )


def _notifications(recipient: Recipient) -> Iterator[dict[str, Any]]:
    # Plain rows, since building the models of a long history takes most of the time.
    of_deliveries = defaultdict(list)
    carried = (Coalesce(f"merged_into__{name}", name) for name in ("status", "reason"))
    deliveries = DeliveryRecord.objects.filter(recipient=recipient).order_by("id")
    for id_, channel, *outcome in deliveries.values_list("notification", "channel", *carried):
        of_deliveries[id_].append((channel, outcomes.Outcome(*outcome)))
    times = ("created_at", "read_at", "deleted_at")
    rows = recipient.notifications.order_by("id").values(
        *("id", "own_text", "own_data", "language", "skips", *times),
        *("event__type__key", "event__data", "event__inbox_texts", "event__templates"),
    )
    for row in rows.iterator():
        shared_text = row["event__inbox_texts"].get(row["language"], (None, None))
        title, body, *_ = row["own_text"] or shared_text
        found = outcomes.combined(row["event__templates"], row["skips"], of_deliveries[row["id"]])
        yield {
            "id": str(row["id"]),
            "type": row["event__type__key"],
            "title": title,
            "body": body,
            "data": row["own_data"] or row["event__data"],
            **{name: row[name] for name in times},
            "channels": {
                channel: {"status": outcome.status, "reason": outcome.reason or None}
                for channel, outcome in found.items()
            },
        }


def _scheduled(recipient: Recipient) -> Iterator[dict[str, Any]]:
    for chunk in _chunks(recipient.pk).filter(stop="").select_related("event__type"):
        own_data = chunk.own_data and chunk.own_data[chunk.recipient_ids.index(recipient.pk)]
        data = own_data or chunk.event.data
        yield {"type": chunk.event.type.key, "data": data, "due_at": chunk.due_at}


def _rows(model: type[Model], recipient: Recipient) -> list[Any]:
    fields = model._meta.concrete_fields
    direct = (field.name for field in fields if field.related_model is Recipient)
    if not (path := next(direct, None) or path_to(Recipient, model)):
        return []
    # Credentials are not data about the person, and a hash of a short code gives the code away.
    names = [f.name for f in fields if not f.name.startswith("sealed_") and "hash" not in f.name]
    return list(model._base_manager.filter(**{path: recipient.pk}).order_by("pk").values(*names))

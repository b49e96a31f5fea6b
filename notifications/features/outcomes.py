"""What became of an event, for each recipient and channel."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from notifications.models import (
    AudienceChunk,
    Channel,
    DeliveryRecord,
    Event,
    Notification,
    Reason,
    Status,
)
from notifications.transports import TRANSPORTS

CHANNELS = [Channel.IN_APP.value, *map(str, TRANSPORTS)]
DELIVERIES = "deliveries__merged_into"  # to prefetch, with `event`, for many notifications
PROGRESS = ("scheduled", "pending", "paused", "cancelled", "done")

# With several devices, the one that got furthest speaks for the channel.
_BEST_FIRST: list[str] = [
    *(Status.DELIVERED, Status.SENT, Status.QUEUED, Status.PENDING),
    *(Status.DEAD, Status.FAILED, Status.CANCELLED, Status.SKIPPED),
]
_IN_ORDER = Channel.values


class Outcome(NamedTuple):
    status: str
    reason: str = ""
    due_at: datetime | None = None
    deliveries: tuple[DeliveryRecord, ...] = ()
    digest: DeliveryRecord | None = None  # what it went in, and takes this outcome from

    @property
    def explanation(self) -> str:
        return Reason(self.reason).label if self.reason else ""


def progress(event: Event) -> str:
    return progress_of([event])[event.pk]


def progress_of(events: Collection[Event]) -> dict[UUID, str]:
    """One of PROGRESS each. It is `pending` while anything waits, in a digest or alone."""
    due = DeliveryRecord.objects.filter(due_at__isnull=False)
    chunks = AudienceChunk.objects.filter(event__in=events).values_list("event", flat=True)
    unfinished = {*chunks.distinct(), *among(events, due)}

    def of(event: Event) -> str:
        if event.cancelled_at:
            return "cancelled"
        if event.is_paused:
            return "paused"
        if event.send_at > timezone.now():
            return "scheduled"
        return "pending" if event.pk in unfinished else "done"

    return {event.pk: of(event) for event in events}


def among(events: Collection[Event], deliveries: QuerySet[DeliveryRecord]) -> set[UUID]:
    """The events that have a message in `deliveries`, or in a digest that is."""
    members = DeliveryRecord.objects.filter(merged_into__in=deliveries.filter(event=None))
    return {
        id_
        for rows in (deliveries, members)
        for id_ in rows.filter(event__in=events).values_list("event", flat=True).distinct()
    }


def by_channel(notification: Notification) -> dict[str, Outcome]:
    event, records = notification.event, notification.deliveries.all()

    def of(record: DeliveryRecord) -> Outcome:
        carrier = record.merged_into or record
        beside = tuple(each for each in records if each.channel == record.channel)
        digest = carrier if carrier.is_digest else None
        return Outcome(carrier.status, carrier.reason, _goes_at(carrier, event), beside, digest)

    return combined(event.templates, notification.skips, [(r.channel, of(r)) for r in records])


def combined(
    used: Collection[str], skips: Mapping[str, str], of_deliveries: Iterable[tuple[str, Outcome]]
) -> dict[str, Outcome]:
    """A notification's outcome by channel. `used` are the channels that its event goes on."""
    best: dict[str, Outcome] = {}
    for channel, outcome in sorted(
        of_deliveries, key=lambda pair: _BEST_FIRST.index(pair[1].status)
    ):
        best.setdefault(channel, outcome)
    found = dict(_without_deliveries(used, skips)) | best
    return {channel: found[channel] for channel in _IN_ORDER if channel in found}


def counts(event: Event) -> dict[str, dict[str, int]]:
    """Messages by channel and status. Each device's push is one, and so is a post to a team."""
    if event.final_counts is not None:
        return dict(event.final_counts)
    tally: dict[str, Counter[str]] = {channel: Counter() for channel in _channels(event.templates)}
    for skips, number in event.notifications.values_list("skips").annotate(n=Count("*")):
        for channel, outcome in _without_deliveries(event.templates, skips):
            tally[channel][str(outcome.status)] += number
    records = event.deliveries.values_list("channel", Coalesce("merged_into__status", "status"))
    for channel, status, number in records.annotate(n=Count("*")):
        tally[channel][status] += number
    return {channel: dict(by_status) for channel, by_status in tally.items()}


def _goes_at(carrier: DeliveryRecord, event: Event) -> datetime | None:
    """None too for what will have expired by then."""
    moment = carrier.goes_at
    return None if moment and event.expires_at and event.expires_at <= moment else moment


def _channels(used: Collection[str]) -> list[str]:
    return list(dict.fromkeys([*CHANNELS, *used]))


def _without_deliveries(
    used: Collection[str], skips: Mapping[str, str]
) -> Iterator[tuple[str, Outcome]]:
    """The outcomes that a notification holds itself."""
    off = Reason.DISABLED if Reason.DISABLED in skips.values() else Reason.CHANNEL_OFF
    for channel in _channels(used):
        if channel in skips or channel not in used:
            reason = Reason(skips.get(channel, off))
            yield channel, Outcome(reason.status, reason)
        elif channel == Channel.IN_APP:
            yield channel, Outcome(Status.SENT)

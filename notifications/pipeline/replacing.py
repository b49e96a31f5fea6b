"""A newer event takes the place of an older one: by its `replace_key`, or as a resend of it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Q

from notifications.inbox import state
from notifications.infra import db
from notifications.models import DeliveryRecord, Event, Notification, Reason
from notifications.pipeline import history, withdrawal
from notifications.pipeline.facts import IN_APP
from notifications.pipeline.items import Item
from notifications.pipeline.plans import Plan


def lock(plans: Collection[Plan]) -> None:
    """Events with one key are fanned out one at a time, or each would miss the other."""
    db.lock(f"replace {p.tenant.pk} {p.event.replace_key}" for p in plans if p.event.replace_key)
    if any(p.event.replace_key or p.event.resend_of_id for p in plans):
        # Or a table that is not yet huge would be read whole for each chunk.
        db.walk_indexes()


def stop_outdated(items: Sequence[Item]) -> None:
    """Stops those that a newer event has overtaken. The order is that of acceptance."""
    for event, group in _by_event(items).items():
        if event.replace_key:
            ids = [item.person.id for item in group]
            # A resend says nothing new, so it overtakes nothing.
            others = history.events(ids, replace_key=event.replace_key, resend_of=None)
            newer = [id_ for id_ in others.values_list("id", flat=True) if id_ > event.pk]
            theirs = history.rows(Notification, ids, newer)
            overtaken = {
                recipient_id
                for recipient_id, skips in theirs.values_list("recipient", "skips")
                if not skips.keys() >= {*event.templates} or Reason.REPLACED in skips.values()
            }
            for item in group:
                if item.person.id in overtaken:
                    item.stop = item.stop or Reason.REPLACED


def withdraw_older(items: Sequence[Item]) -> None:
    """Takes its locks in the order that retracting does: deliveries, nudges, inbox items."""
    for event, group in _by_event(items).items():
        going = [item for item in group if item.routes]
        (_withdraw_resent if event.resend_of_id else _withdraw_replaced)(event, going)


def _withdraw_replaced(event: Event, going: list[Item]) -> None:
    ids = [item.person.id for item in going]
    others = history.events(ids, replace_key=event.replace_key).only("nudges")
    if older := {each.pk: each for each in others if each.pk < event.pk}:
        withdrawal.stop_deliveries(history.rows(DeliveryRecord, ids, older), Reason.REPLACED)
        withdrawal.stop_nudges(list(older.values()), ids, Reason.REPLACED)
        state.remove(history.rows(Notification, ids, older))


def _withdraw_resent(event: Event, going: list[Item]) -> None:
    """Only on the channels that the resend goes on."""
    ids, first = [item.person.id for item in going], event.resend_of_id
    assert first
    resends = history.events(ids, resend_of=first).values_list("id", flat=True)
    earlier = {first, *resends} - {event.pk}
    reached = {
        channel: [item.person.id for item in going if channel in item.routes]
        for channel in event.templates
    }
    in_inbox, repeated = reached.pop(IN_APP, []), Q(pk__in=[])
    for channel, theirs in reached.items():
        repeated |= Q(channel=channel, recipient__among=theirs)
    deliveries = history.rows(DeliveryRecord, ids, earlier).filter(repeated)
    withdrawal.stop_deliveries(deliveries, Reason.REPLACED)
    state.remove(history.rows(Notification, in_inbox, earlier))


def _by_event(items: Sequence[Item]) -> dict[Event, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        if item.plan.event.replace_key or item.plan.event.resend_of_id:
            groups[item.plan.event].append(item)
    return groups

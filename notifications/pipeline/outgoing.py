"""The last look before sending. Someone may have opted out, or left, while a message waited."""

import logging
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.functional import cached_property

from notifications.inbox import feed
from notifications.infra import crypto, db
from notifications.models import (
    DeliveryRecord,
    Destination,
    Event,
    Notification,
    NotificationType,
    Provider,
    Reason,
    Status,
)
from notifications.pipeline import (
    conditions,
    digests,
    holds,
    people,
    plans,
    policy,
    references,
    teams,
)
from notifications.pipeline.claims import Change, Claim, ended, waiting
from notifications.pipeline.facts import Facts, Route
from notifications.pipeline.items import Item
from notifications.pipeline.lanes import Lane
from notifications.pipeline.pausing import paused_hold
from notifications.transports import TRANSPORTS
from notifications.transports.base import Address, Outgoing

logger = logging.getLogger(__name__)

AFTER_A_BROKEN_CONDITION = timedelta(minutes=1)


class Cleared(NamedTuple):
    """A delivery that may go."""

    claim: Claim
    providers: list[Provider]  # in order of preference
    address: Address
    render: Callable[[], Outgoing]
    event: Event  # of a digest, its first member's


def check(
    lane: Lane, claims: list[Claim], now: datetime
) -> tuple[list[Cleared], dict[int, Change]]:
    """Splits claims into those to send, and what to store for the rest."""
    members = _members([claim.id for claim in claims if not claim.event_id])
    messages = [c for c in claims if c.event_id] + [m for each in members.values() for m in each]
    look = _Look(lane, messages, now)

    cleared, stopped = [], {}
    for claim in claims:
        verdict = (
            look.at_message(claim) if claim.event_id else look.at_digest(claim, members[claim.id])
        )
        if isinstance(verdict, Cleared):
            cleared.append(verdict)
        else:
            stopped[claim.id] = verdict
    left_out = [(id_, reason.status, reason) for id_, reason in look.left_out.items()]
    db.update_rows(
        DeliveryRecord,
        ["status", "reason"],
        left_out,
        same={"merged_into": None},
        where={"status": Status.MERGED},
    )
    return cleared, stopped


def _members(digest_ids: list[int]) -> dict[int, list[Claim]]:
    members = defaultdict(list)
    if digest_ids:
        merged = DeliveryRecord.objects.filter(merged_into__among=digest_ids).order_by("id")
        for digest_id, *member in merged.values_list("merged_into", *Claim._fields):
            members[digest_id].append(Claim._make(member))
    return members


@db.prepared
def _notifications() -> QuerySet[Any]:
    found = Notification.objects.filter(id__among=db.slot("ids"))
    return found.values_list("id", "own_data", "read_at", "deleted_at")


class _Look:
    """All that there is to know about some messages, loaded in a fixed number of queries."""

    def __init__(self, lane: Lane, messages: list[Claim], now: datetime) -> None:
        self.left_out: dict[int, Reason] = {}  # the members that their digests go without
        self._lane, self._now = lane, now
        planned = plans.load({message.event_id for message in messages if message.event_id})
        persons = people.load({each.recipient_id for each in messages if each.recipient_id})
        self._facts = Facts(persons, planned.values(), [lane.channel])
        self._counts = feed.counts(persons) if TRANSPORTS[lane.channel].shows_badge else {}
        self._teams = Destination.objects.in_bulk(
            {message.destination_id for message in messages if not message.recipient_id}
        )
        ids = {message.notification_id for message in messages if message.notification_id}
        own_data, self._read = {}, set()
        for id_, data, *dealt_with in _notifications().rows(ids=ids):
            own_data[id_] = data
            if any(dealt_with):
                self._read.add(id_)

        self._items: dict[int, Item] = {}
        for message in messages:
            plan = planned.get(message.event_id) if message.event_id else None
            person = persons.get(message.recipient_id) if message.recipient_id else people.NOBODY
            if plan and person:  # or else it was deleted since the claim
                item = self._items[message.id] = Item(plan, person)
                item.notification_id = message.notification_id
                item.own_data = own_data.get(message.notification_id or 0)
        self._undecided = _check_conditions(list(self._items.values()))

    def at_message(self, claim: Claim) -> Cleared | Change:
        if isinstance(route := self._route(claim), Reason):
            return ended(route.status, route)
        item = self._items[claim.id]
        if item.plan.event.is_paused:
            return {**waiting(paused_hold(self._now).until), "reason": Reason.PAUSED}
        return self._wait([item]) or self._cleared(
            claim, item, route, partial(self._alone, item, route)
        )

    def at_digest(self, claim: Claim, members: list[Claim]) -> Cleared | Change:
        entries = []
        for member in members:
            route = self._route(member)
            entry = route if isinstance(route, Reason) else self._entry(member, route)
            if isinstance(entry, Reason):
                self.left_out[member.id] = entry
            else:
                entries.append(entry)
        if not entries:
            return ended(Status.SKIPPED, Reason.EMPTY)
        item, route, _ = entries[0]
        compose = (
            digests.composer(self._digest_type, claim.id, self._lane.channel, entries)
            if len(entries) > 1
            else partial(self._alone, item, route)
        )
        items = [entry.item for entry in entries]
        return self._wait(items) or self._cleared(claim, item, route, compose)

    @cached_property
    def _digest_type(self) -> NotificationType:
        return digests.find_type(next(iter(self._items.values())).plan.tenant)

    def _entry(self, member: Claim, route: Route) -> digests.Entry | Reason:
        return digests.entry(self._items[member.id], self._lane.channel, route)

    def _route(self, message: Claim) -> Route | Reason:
        if message.stop or message.id not in self._items:
            return Reason(message.stop or Reason.CANCELLED)
        item, channel = self._items[message.id], self._lane.channel
        if stop := item.plan.lapse(self._now) or item.stop:
            return stop
        if not message.recipient_id:
            return teams.route(item.plan, self._teams.get(message.destination_id))
        target = (message.device_id, message.destination_id)
        route = self._facts.route(item.plan, item.person, channel, target)
        was_read = isinstance(route, Route) and message.notification_id in self._read
        if was_read and policy.is_stale_once_read(item.plan.rules[channel], message.reason):
            return Reason.ALREADY_READ
        return route

    def _wait(self, items: list[Item]) -> Change | None:
        if self._undecided.intersection(items):
            return waiting(self._now + AFTER_A_BROKEN_CONDITION)
        plan, person = items[0].plan, items[0].person
        rule = plan.rules[self._lane.channel]
        if hold := policy.quiet_hold(rule, person.choices, person.zone(plan.tenant), self._now):
            held = {"lane": holds.lane_of(plan.tenant.pk), "counted_at": None}
            return {**waiting(hold.until), "reason": hold.reason, **held}
        return None

    def _cleared(
        self, claim: Claim, item: Item, route: Route, compose: Callable[..., Outgoing]
    ) -> Cleared:
        tenant, person, address = item.plan.tenant, item.person, route.addresses[0]
        item.plan.attachments  # noqa: B018 (loaded now: rendering runs on a thread with no database)
        render = partial(
            compose,
            reference=references.of(claim.id, claim.created_at),
            created_at=claim.created_at,
            tenant=tenant,
            address=address,
            recipient_id=person.external_id,
            badge=self._counts[person.id]["unread"] if self._counts else 0,
        )
        providers = self._facts.providers[tenant.pk, self._lane.channel, address.network]
        return Cleared(claim, providers, address, render, item.plan.event)

    def _alone(self, item: Item, route: Route, **envelope: Any) -> Outgoing:
        plan, event, channel = item.plan, item.plan.event, self._lane.channel
        # A team is many people, and a secret is for one.
        renderer = plan.wire_renderer if item.person.id else plan.renderer
        return Outgoing(
            content=renderer.render(channel, route.language, item.person, item.own_data),
            data=plan.type.client_data(item.data, item.notification_id),
            replaces=event.replace_key and crypto.digest(event.tenant_id, event.replace_key),
            expires_at=event.expires_at,
            event_id=event.pk,
            type_key=plan.type.key,
            template_id=renderer.versions[channel][route.language].template_id,
            event_data=item.data,
            attachments=plan.attachments,
            is_urgent=plan.type.is_urgent,
            **envelope,
        )


def _check_conditions(items: list[Item]) -> set[Item]:
    """Returns those that have to wait, because an app's condition failed to answer."""
    by_type = defaultdict(list)
    for item in items:
        by_type[item.plan.type].append(item)
    undecided = set()
    for type_, group in by_type.items():
        try:
            conditions.check(group)
        except Exception:
            logger.exception(
                "A condition of the type '%s' failed",
                type_.key,
                extra={"event": group[0].plan.event.pk},
            )
            undecided.update(group)
    return undecided

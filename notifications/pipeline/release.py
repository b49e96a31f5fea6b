"""Lets held deliveries go when their time comes. Those that go together become one digest.

Each is decided afresh from the recipient's wishes as they are now. Nothing is kept open between
the first item and the last, so items that arrive in the same instant have nothing to race for.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifications.infra import db
from notifications.infra.wake import stopping
from notifications.models import DeliveryRecord, Priority, Reason, Status, Tenant
from notifications.pipeline import crashes, held_rows, holds, pausing, people, plans, policy
from notifications.pipeline.claims import ended
from notifications.pipeline.held_rows import Held, Message
from notifications.pipeline.policy import Hold

logger = logging.getLogger(__name__)

RELEASE = "notifications.release"

_running = threading.Lock()


def due_tenants() -> list[int]:
    lanes = db.due_groups(DeliveryRecord, "lane", timezone.now())
    held = (lane for lane in lanes if lane.startswith(holds.LANE_PREFIX))
    return [int(lane.removeprefix(holds.LANE_PREFIX)) for lane in held]


def drain() -> None:
    """One thread in a process is enough."""
    if _running.acquire(blocking=False):
        try:
            moving = _round(set())
            while moving:
                moving = _round(moving)
        finally:
            _running.release()


def _round(moving: set[int]) -> set[int]:
    """Tenants take turns, a chunk each. Takes and returns the ids of those that got anywhere."""
    moved = set()
    for tenant in Tenant.objects.filter(id__among=due_tenants()):
        try:
            if not stopping.is_set() and _step(tenant, is_first=tenant.pk not in moving):
                moved.add(tenant.pk)
        except Exception:
            logger.exception("Held messages could not be released")
    return moved


def _step(tenant: Tenant, is_first: bool) -> bool:
    """Says whether it dealt with anyone. The sweep comes back for the rest."""
    lane = holds.lane_of(tenant.pk)
    with transaction.atomic():
        now = _take_turn(lane)
        due = DeliveryRecord.objects.filter(lane=lane, due_at__lte=now).order_by("due_at")
        load = list(due.values_list("recipient", "crashes", "due_at")[: db.chunk_size()])
        if not load:
            return False
        head, _, due_at = load[0]
        crashed = max(count for id_, count, _ in load if id_ == head)
        # Someone whose messages were in a crash goes alone, to spoil nobody else's.
        apart = {id_ for id_, count, _ in load if count}
        ids = {head} if crashed else {id_ for id_, _, _ in load} - apart
        if not crashes.is_suspect(crashed, due_at or now, now, is_first=is_first):
            return _release(tenant, ids, now)
        theirs = _free(holds.held(ids).filter(due_at__lte=now))
        if crashes.are_too_many(crashed):
            logger.error("Held messages keep crashing, and were given up")
            return bool(theirs.update(**ended(Status.DEAD, Reason.CRASHED), crashes=0))
        crashes.mark(theirs, crashed, now)
    with transaction.atomic():
        now = _take_turn(lane)
        crashes.unmark(_free(holds.held(ids).filter(crashes__gt=0)), now)
        return _release(tenant, ids, now)


def _take_turn(lane: str) -> datetime:
    db.lock([lane])  # two workers would each take part of one person's digest
    db.walk_indexes()
    return timezone.now()


def _free(rows: QuerySet[DeliveryRecord]) -> QuerySet[DeliveryRecord]:
    """Those that nobody has locked, since waiting could deadlock."""
    free = rows.select_for_update(skip_locked=True)
    return DeliveryRecord.objects.filter(id__among=list(free.values_list("id", flat=True)))


def _release(tenant: Tenant, recipient_ids: set[int], now: datetime) -> bool:
    rows = held_rows.take(recipient_ids)
    # Read after the rows are locked, or a change of wishes in between would be missed.
    persons = people.load({row.recipient_id for row in rows})
    capped = {id_: each.zone(tenant) for id_, each in persons.items() if each.choices.daily_cap}
    planned = plans.load({row.event_id for row in rows if row.event_id})
    decision = _Decision(tenant, now, holds.Caps(capped, now), planned)
    by_mailbox = defaultdict(list)
    for row in rows:
        by_mailbox[row.mailbox].append(row)
    for (recipient_id, _, _), waiting in by_mailbox.items():
        decision.decide(persons.get(recipient_id, people.NOBODY), waiting)
    decision.store()
    return bool(rows)


class _Decision:
    def __init__(
        self, tenant: Tenant, now: datetime, caps: holds.Caps, planned: dict[UUID, plans.Plan]
    ) -> None:
        self._tenant, self._now, self._caps, self._planned = tenant, now, caps, planned
        self._lapsed: list[tuple[Held, Reason]] = []
        self._held_again: list[tuple[Held, Hold]] = []
        self._messages: list[Message] = []

    def decide(self, person: people.Person, waiting: list[Held]) -> None:
        """For all that waits to go to one address."""
        groups: dict[object, list[Held]] = defaultdict(list)
        for row in self._due(waiting):
            if (plan := self._plan(row)) and (reason := plan.lapse(self._now)):
                self._lapsed.append((row, reason))  # before it can use up the cap
            elif hold := self._hold(row, person):
                self._held_again.append((row, hold))
            else:
                groups[self._group(row)].append(row)
        for name, group in groups.items():  # the oldest first
            if hold := self._hold(group[0], person, self._caps.allowance(group[0].mailbox)):
                self._held_again += [(row, hold) for row in group]
                continue
            if not name:  # what the cap holds can ride along, at no cost to the cap
                group += [
                    row
                    for row in waiting
                    if row.reason == Reason.DAILY_CAP
                    and row.due_at > self._now
                    and not (self._group(row) or self._hold(row, person))
                ]
            self._caps.use(group[0].mailbox)
            self._messages.append(self._message(group))

    def _due(self, waiting: list[Held]) -> Iterator[Held]:
        """A batch closes for all of its items when it closes for the first."""
        closed = {
            row.batch_key
            for row in waiting
            if row.reason == Reason.BATCH and row.ready_at and row.ready_at <= self._now
        }
        for row in waiting:
            if row.reason == Reason.BATCH and row.batch_key in closed:
                yield row._replace(ready_at=min(row.ready_at or self._now, self._now))
            elif row.due_at <= self._now:
                yield row

    def _plan(self, row: Held) -> plans.Plan | None:
        return self._planned.get(row.event_id) if row.event_id else None

    def _rule(self, row: Held) -> policy.Rule:
        plan = self._plan(row)
        rule = plan.rules[row.channel] if plan else policy.DIGEST_RULE
        # One that was tried may have arrived, so a repeat has to be the same message.
        return rule._replace(may_merge=False) if row.attempts or row.lapses else rule

    def _hold(
        self, row: Held, person: people.Person, allowance: policy.Allowance | None = None
    ) -> Hold | None:
        if (plan := self._plan(row)) and plan.event.is_paused:
            return pausing.until_resumed(self._now)
        zone, ready_at = person.zone(self._tenant), row.ready_at or row.created_at
        return policy.hold(self._rule(row), person.choices, zone, self._now, ready_at, allowance)

    def _group(self, row: Held) -> object:
        if row.reason == Reason.DELAYED or not self._rule(row).may_merge:
            return row.id
        return row.batch_key if row.reason == Reason.BATCH else ""

    def _message(self, rows: list[Held]) -> Message:
        # A morning's digests come by the thousand, and must not hold up other requests.
        if (plan := self._plan(rows[0])) and rows[0].reason in (Reason.DELAYED, Reason.BATCH):
            return Message(rows, plan.event.priority)
        return Message(rows, Priority.BULK)

    def store(self) -> None:
        held_rows.end(self._lapsed)
        held_rows.hold_again(self._held_again)
        held_rows.let_go(self._tenant.pk, self._messages, self._now)

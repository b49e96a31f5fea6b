"""Turns waiting audience chunks into notifications and deliveries, in a fixed number of queries.

A chunk is deleted in the transaction that writes its rows, so a crash loses and repeats nothing.
"""

import logging
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import cache
from itertools import accumulate, repeat
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifications.infra import db
from notifications.infra.wake import Queue, stopping, wake
from notifications.models import AudienceChunk, Reason
from notifications.pipeline import (
    audience,
    conditions,
    crashes,
    holds,
    items,
    nudges,
    people,
    plans,
    replacing,
    rows,
    teams,
    throttle,
)
from notifications.pipeline.audience import FAN_OUT

logger = logging.getLogger(__name__)

MOST_CHUNKS_AT_ONCE = 200
LONGEST_PAUSE = 600
WHILE_PAUSED = timedelta(seconds=2)


class _Waiting(NamedTuple):
    id: int
    size: int
    failures: int
    crashes: int
    due_at: datetime


def drain(queue: Queue) -> None:
    is_first = True
    while not stopping.is_set() and _step(queue, is_first):
        is_first = False


def _step(queue: Queue, is_first: bool) -> bool:
    """Says whether more may be waiting. Whatever arrives later brings its own wake-up."""
    now, most = timezone.now(), 1 if queue == Queue.BULK else MOST_CHUNKS_AT_ONCE
    chunks: list[AudienceChunk] = []

    def work() -> None:
        chunks.extend(_chunks().instances(ids=ids))
        _fan_out(chunks, now)
        if queue == Queue.BULK:
            wake(FAN_OUT, queue, queue.value)  # other workers can take chunks too

    try:
        with transaction.atomic():
            waiting = list(map(_Waiting._make, _due(most).rows(queue=queue.value, now=now)))
            if not waiting:
                return False
            head, ids = waiting[0], _one_load(waiting)
            if is_suspect := crashes.is_suspect(head.crashes, head.due_at, now, is_first=is_first):
                _mark(ids, head.crashes, now)
            else:
                work()
        if is_suspect:
            with transaction.atomic():
                crashes.unmark(_locked(ids), now)
                work()
    except Exception as error:
        if not chunks:
            raise
        logger.exception("Fan-out failed", extra={"event": list({c.event_id for c in chunks})})
        _postpone(chunks, error)
        return True
    return len(waiting) == most or len(waiting) > len(ids)


@cache
def _due(most: int) -> db.Prepared:
    due = AudienceChunk.objects.filter(queue=db.slot("queue"), due_at__lte=db.moment_slot("now"))
    first = due.order_by("due_at").select_for_update(skip_locked=True)[:most]
    return db.Prepared(first.values_list(*_Waiting._fields))


@db.prepared
def _chunks() -> QuerySet[AudienceChunk]:
    return AudienceChunk.objects.filter(id__among=db.slot("ids")).order_by("due_at", "id")


def _one_load(waiting: list[_Waiting]) -> list[int]:
    """Small chunks share a transaction. One that has failed goes alone, to spoil no other."""
    totals = accumulate(db.chunk_size() if w.failures or w.crashes else w.size for w in waiting)
    fitting = sum(total <= db.chunk_size() for total in totals)
    return [each.id for each in waiting[: max(fitting, 1)]]


def _mark(ids: list[int], crashed: int, now: datetime) -> None:
    """A chunk that keeps crashing is stopped, so that all it has left to write is its outcomes."""
    chunks = AudienceChunk.objects.filter(id__among=ids)
    crashes.mark(chunks, crashed, now)
    if crashes.are_too_many(crashed):
        chunks.filter(stop="").update(stop=Reason.CRASHED)
        events = list(chunks.values_list("event", flat=True))
        logger.error("Fan-out keeps crashing, so its people are skipped", extra={"event": events})


def _locked(ids: list[int]) -> QuerySet[AudienceChunk]:
    """In order of id, as cancelling takes them, or the two could deadlock."""
    in_order = AudienceChunk.objects.filter(id__among=ids).select_for_update().order_by("id")
    return AudienceChunk.objects.filter(id__in=in_order.values("id"))


def _postpone(chunks: list[AudienceChunk], error: Exception) -> None:
    for chunk in chunks:
        pause = min(2 ** min(chunk.failures, 10) - 1, LONGEST_PAUSE)
        AudienceChunk.objects.filter(pk=chunk.pk).update(
            failures=chunk.failures + 1,
            crashes=0,
            error=repr(error)[:500],
            due_at=timezone.now() + timedelta(seconds=pause),
        )


def _fan_out(chunks: list[AudienceChunk], now: datetime) -> None:
    planned = plans.load({chunk.event_id for chunk in chunks})
    replacing.lock(planned.values())
    if paused := {c.pk for c in chunks if planned[c.event_id].event.is_paused and not c.stop}:
        due = AudienceChunk.objects.filter(
            event__chunks__id__among=paused, stop="", due_at__lte=now
        )
        free = due.select_for_update(skip_locked=True, of=["self"]).values("id")
        AudienceChunk.objects.filter(id__in=free).update(due_at=now + WHILE_PAUSED)
        chunks = [chunk for chunk in chunks if chunk.pk not in paused]

    for chunk in chunks:
        if chunk.selection:
            audience.resolve(chunk, now)
    if for_teams := [(planned[c.event_id], _stop(c)) for c in chunks if c.for_teams]:
        teams.post(for_teams, now)
    persons = people.load({id_ for chunk in chunks for id_ in chunk.recipient_ids})
    for round_ in _rounds([chunk for chunk in chunks if chunk.recipient_ids], planned):
        batch = [
            items.Item(planned[chunk.event_id], persons[id_], data, stop)
            for chunk, stop in zip(round_, map(_stop, round_), strict=True)
            for id_, data in zip(chunk.recipient_ids, chunk.own_data or repeat(None), strict=False)
            if id_ in persons
        ]
        replacing.stop_outdated(batch)
        conditions.check(batch)
        items.route(batch, now)
        throttle.apply(batch, now)
        replacing.withdraw_older(batch)
        rows.write_notifications(batch, now)
        rows.write_deliveries(holds.place(batch, now), now)
        nudges.schedule(batch, now)
    AudienceChunk.objects.filter(id__among=[chunk.pk for chunk in chunks]).delete()


def _stop(chunk: AudienceChunk) -> Reason | None:
    return Reason(chunk.stop) if chunk.stop else None


def _rounds(
    chunks: list[AudienceChunk], planned: dict[UUID, plans.Plan]
) -> list[list[AudienceChunk]]:
    """Usually one. An event can replace only what is already stored, so it waits a round."""
    rounds = defaultdict(list)
    turns: Counter[str] = Counter()
    for chunk in chunks:
        key = planned[chunk.event_id].event.replace_key
        rounds[turns[key]].append(chunk)
        turns[key] += bool(key)
    return list(rounds.values())

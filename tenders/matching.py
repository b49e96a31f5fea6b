"""Matches new tenders, and only those, to every saved search."""

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from notifications.infra import db
from notifications.infra.errors import Refused
from tenders import catalogue
from tenders.filters import index, meaning, validation
from tenders.models import SavedSearch, Tender, TenderMatch
from tenders.telling import alerts

logger = logging.getLogger(__name__)

TENDERS_AT_ONCE = 10_000
ROWS_PER_RECIPIENT = 5  # of a chunk: a match is cheaper to write than a notification


class Hit(NamedTuple):
    recipient_id: int
    search_id: int
    is_instant: bool
    tender_ids: list[int]


def match(new_ids: list[int]) -> None:
    """A tender stays new until all of its matches are stored, so a crash only repeats work."""
    for ids in db.chunks(new_ids, TENDERS_AT_ONCE):
        delta, now = Tender.objects.filter(id__among=ids), timezone.now()
        record(_hits(index.Index(list(delta.order_by("id").values(*index.COLUMNS))), now), now)
        with transaction.atomic():
            db.lock(catalogue.LOCK)
            delta.update(is_new=False)


def searches() -> list[tuple[int, int, bool, Any]]:
    """Those that run, person by person: recipient, id, whether it is instant, and filters."""
    active = SavedSearch.objects.filter(is_active=True, recipient__is_active=True)
    rows = active.order_by("recipient", "id")
    return list(rows.values_list("recipient", "id", "instant_alert", "filters"))


def record(hits: Iterable[Hit], now: datetime) -> None:
    """Stores matches and sends their alerts. A person's all go in one transaction."""
    chunk: list[Hit] = []
    size, most = 0, db.chunk_size() * ROWS_PER_RECIPIENT
    for _, own in groupby(hits, attrgetter("recipient_id")):
        for hit in own:
            chunk.append(hit)
            size += len(hit.tender_ids)
        if size >= most:
            _record(chunk, now)
            chunk, size = [], 0
    if chunk:
        _record(chunk, now)


def _hits(delta: index.Index, now: datetime) -> Iterator[Hit]:
    for recipient_id, search_id, is_instant, filters in searches():
        try:
            # Saving checks filters, but rows can be written without it.
            if filters.keys() - validation.NAMES:
                raise Refused("filters", "Has a name that is not a filter.")
            found = delta.ids(meaning.condition(filters, now))
        except Exception as error:
            logger.warning("Saved search %s cannot run: %r", search_id, error)
            SavedSearch.objects.filter(pk=search_id).update(problem=repr(error)[:300])
        else:
            if found:
                yield Hit(recipient_id, search_id, is_instant, found)


@transaction.atomic
def _record(hits: list[Hit], now: datetime) -> None:
    db.lock(catalogue.LOCK)
    # One may have been deleted since it was read.
    kept = SavedSearch.objects.filter(id__among=[hit.search_id for hit in hits])
    alive = set(kept.select_for_update(no_key=True).values_list("id", flat=True))
    inserted = db.insert_rows(
        TenderMatch,
        ["search", "tender"],
        [(hit.search_id, id_) for hit in hits if hit.search_id in alive for id_ in hit.tender_ids],
        same={"created_at": now},
        on_conflict="ON CONFLICT DO NOTHING",
        returning="id",
    )
    alerts.send({hit.recipient_id for hit in hits if hit.is_instant}, inserted, now)

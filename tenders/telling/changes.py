"""Each match remembers what its person was told, so everyone hears of a change once."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from notifications.infra import db
from tenders import catalogue
from tenders.models import Tender
from tenders.models.tender import CANCELLED, UNDATED
from tenders.moments import Moment
from tenders.notification_types import TenderChanged
from tenders.telling import matches

TENDERS_AT_ONCE = 20


def send(changed_ids: list[int]) -> None:
    for ids in db.chunks(changed_ids, TENDERS_AT_ONCE):
        refused: set[int] = set()
        while _send_some(ids, refused):
            pass


@transaction.atomic
def _send_some(tender_ids: list[int], refused: set[int]) -> bool:
    """Returns whether there may be more. Those that it adds to `refused` wait for another sweep."""
    db.lock(catalogue.LOCK)
    outdated = catalogue.out_of_date().filter(tender__among=tender_ids)
    untried = outdated.exclude(search__recipient__among=refused)
    people = untried.values_list("search__recipient", flat=True).distinct()
    some = outdated.filter(search__recipient__among=list(people[: db.chunk_size()]))
    rows = list(some.values_list("id", "search__recipient", "tender", "told"))
    tenders = Tender.objects.filter(id__among=tender_ids)
    if not rows:
        tenders.exclude(id__in=outdated.values("tender")).update(has_changed=False)
        return False
    now, cards = timezone.now(), matches.cards(tender_ids)
    current = tenders.only("status", "terms").in_bulk()
    news = {(person, id_) for _, person, id_, told in rows if _is_news(told, current[id_], now)}
    refused |= matches.send(
        (
            person,
            TenderChanged(
                tender_id=str(id_),
                is_cancelled=current[id_].terms == CANCELLED,
                changed_at=now,
                **{name: cards[id_][name] for name in ("title", "deadline", "url")},
            ),
        )
        for person, id_ in sorted(news)
    )
    matches.mark_told([id_ for id_, person, *_ in rows if person not in refused])
    return True


def _is_news(told: str, tender: Tender, now: datetime) -> bool:
    if tender.terms == CANCELLED:
        return True
    if tender.status != Tender.Status.OPEN or tender.terms == UNDATED:
        return False
    deadline = Moment.parse(tender.terms)
    if told in (CANCELLED, UNDATED, ""):
        return deadline.at > now
    before = Moment.parse(told)
    return not deadline.agrees_with(before) and max(deadline.at, before.at) > now
